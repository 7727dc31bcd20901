package rules

import (
	"embed"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
)

//go:embed pages/*.md
var pages embed.FS

// Doc returns the rule's page, whose first paragraph is its summary.
func (r *Rule) Doc() finding.RuleDoc {
	data, _ := pages.ReadFile("pages/" + string(r.ID) + ".md") // a test demands a page of every rule
	page := strings.ReplaceAll(string(data), "\r\n", "\n")
	_, body, _ := strings.Cut(page, "\n\n")
	summary, _, _ := strings.Cut(body, "\n\n")
	return finding.RuleDoc{ID: r.ID, Severity: r.Severity, Summary: strings.Join(strings.Fields(summary), " "), Page: page}
}
