// Package report shows findings to people and to programs. No secret and no
// control character from a project's files passes through it.
package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Document is a report with lines and columns, in the shape of the JSON output.
type Document struct {
	Version  int       `json:"version"`
	Findings []Finding `json:"findings"`
	Gaps     []Gap     `json:"gaps"`
	Summary  Summary   `json:"summary"`
}

// A Finding is a located finding.Finding.
type Finding struct {
	Rule     finding.RuleID   `json:"rule"`
	Severity finding.Severity `json:"severity"`
	Message  string           `json:"message"`
	Help     string           `json:"help"`
	Location
	Object       string   `json:"object"`
	Policy       string   `json:"policy,omitempty"`
	Project      string   `json:"project,omitempty"`
	Callers      []string `json:"callers,omitempty"`
	Commands     []string `json:"commands,omitempty"`
	EntryPoint   string   `json:"entry_point,omitempty"`
	Method       string   `json:"method,omitempty"`
	SuggestedSQL string   `json:"suggested_sql,omitempty"`
	Fingerprint  string   `json:"fingerprint"`
	Related      []Place  `json:"related"`
	Flow         []Place  `json:"flow,omitempty"`
}

// A Location counts lines and code points from 1. What exists only in a live
// database has none.
type Location struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"` // just past the last character
}

// FileLine returns file:line, or "database" for what is in no file.
func (l Location) FileLine() string {
	if l.File == "" {
		return "database"
	}
	return fmt.Sprintf("%s:%d", l.File, l.Line)
}

// A Place is a location with a remark.
type Place struct {
	Location
	Message string `json:"message"`
}

// A Gap is a located finding.Gap.
type Gap struct {
	Location
	Reason string `json:"reason"`
}

// A Summary says what was checked and what was left out of the list.
type Summary struct {
	Errors       int            `json:"errors"`
	Warnings     int            `json:"warnings"`
	Notes        int            `json:"notes"`
	Ignored      int            `json:"ignored"`
	Baselined    int            `json:"baselined"`
	Known        int            `json:"known"`
	ComparedWith string         `json:"compared_with,omitempty"`
	Checked      finding.Counts `json:"checked"`
	Assumptions  []string       `json:"assumptions,omitempty"`
}

// Locate gives a report its lines and columns, with paths relative to dir.
func Locate(r *finding.Report, dir string) Document {
	doc := Document{Version: 1, Findings: []Finding{}, Gaps: []Gap{}, Summary: Summary{
		Errors: r.Count(finding.Error), Warnings: r.Count(finding.Warning), Notes: r.Count(finding.Note),
		Ignored: r.Ignored, Baselined: r.Baselined, Known: r.Known, ComparedWith: r.ComparedWith, Checked: r.Checked, Assumptions: r.Assumptions,
	}}
	places := func(all []finding.Place) []Place {
		located := []Place{}
		for _, p := range all {
			if p.At.IsValid() {
				located = append(located, Place{At(r.Tree, dir, p.At), Line(p.Message)})
			}
		}
		return located
	}
	for _, f := range r.Findings {
		doc.Findings = append(doc.Findings, Finding{
			Rule: f.Rule, Severity: f.Severity, Message: Line(f.Message), Help: Block(f.Help), Location: At(r.Tree, dir, f.At),
			Object: f.Object, Policy: f.Policy, Project: source.Relative(dir, f.Project), Callers: f.Callers, Commands: f.Commands,
			EntryPoint: f.EntryPoint, Method: f.Method, SuggestedSQL: Block(f.SuggestedSQL), Fingerprint: f.Fingerprint(),
			Related: places(f.Related), Flow: places(f.Flow),
		})
	}
	for _, g := range r.Gaps {
		doc.Gaps = append(doc.Gaps, Gap{At(r.Tree, dir, g.At), Line(g.Reason)})
	}
	return doc
}

// At locates a span, with its path relative to dir.
func At(tree *source.Tree, dir string, span source.Span) Location {
	if !span.IsValid() {
		return Location{}
	}
	start, end := tree.Position(span.File, span.Start), tree.Position(span.File, max(span.Start, span.End))
	return Location{source.Relative(dir, span.File), start.Line, start.Column, end.Line, end.Column}
}

// JSON writes any value as every command's JSON is written.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
