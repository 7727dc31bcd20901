package report

import (
	"cmp"
	"fmt"
	"io"

	"github.com/rlsvet/rlsvet/internal/finding"
)

type codeQualityIssue struct {
	Description string              `json:"description"`
	CheckName   finding.RuleID      `json:"check_name"`
	Fingerprint string              `json:"fingerprint"`
	Severity    string              `json:"severity"`
	Location    codeQualityLocation `json:"location"`
}

type codeQualityLocation struct {
	Path  string         `json:"path"`
	Lines map[string]int `json:"lines"`
}

var codeQualitySeverity = map[finding.Severity]string{finding.Error: "critical", finding.Warning: "minor", finding.Note: "info"}

// GitLab writes a Code Quality report.
func GitLab(w io.Writer, r *finding.Report) error {
	issues := []codeQualityIssue{}
	seen := map[string]int{}
	for _, f := range Locate(r, ".").Findings {
		fingerprint := f.Fingerprint
		if seen[f.Fingerprint]++; seen[f.Fingerprint] > 1 { // GitLab shows equal ones as one
			fingerprint += fmt.Sprintf("-%d", seen[f.Fingerprint])
		}
		issues = append(issues, codeQualityIssue{
			Description: f.Message, CheckName: f.Rule, Fingerprint: fingerprint, Severity: codeQualitySeverity[f.Severity],
			Location: codeQualityLocation{cmp.Or(f.File, "database"), map[string]int{"begin": max(f.Line, 1)}},
		})
	}
	return JSON(w, issues)
}
