package verify

import (
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/verify/isolation"
)

// A Document is the JSON output: that of check, and more.
type Document struct {
	report.Document
	Static   []StaticFinding      `json:"static"`
	Matrix   []isolation.Access   `json:"matrix"`
	Untested []isolation.Untested `json:"untested"`
	Database Database             `json:"database"`
}

// A StaticFinding is a located Static.
type StaticFinding struct {
	report.Finding
	Status Status `json:"status"`
}

// Document gives a result its lines and columns, with paths relative to dir.
func (r *Result) Document(dir string) Document {
	doc := Document{Document: report.Locate(r.Report, dir), Static: []StaticFinding{}, Matrix: lists.OrEmpty(r.Matrix), Untested: lists.OrEmpty(r.Untested), Database: r.Database}
	doc.Database.StandIns, doc.Database.SkippedIndexes = lists.OrEmpty(r.Database.StandIns), lists.OrEmpty(r.Database.SkippedIndexes)
	static := &finding.Report{Tree: r.Report.Tree}
	for _, s := range r.Static {
		static.Findings = append(static.Findings, s.Finding)
	}
	for i, located := range report.Locate(static, dir).Findings {
		doc.Static = append(doc.Static, StaticFinding{located, r.Static[i].Status})
	}
	return doc
}
