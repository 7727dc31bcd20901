package sarif

import (
	"slices"
	"strings"

	gosarif "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/rlsvet/rlsvet/internal/finding"
)

const longestDescription = 1024

// breakages are rules that find a failure or upkeep, not a leak.
var breakages = []finding.RuleID{
	finding.MigrationInvalid, finding.MigrationSkipped, finding.MigrationEdited, finding.PolicyRecursion, finding.PolicyOverlap,
	finding.GrantMissing, finding.OperationBroken, finding.DataChanged, finding.QueryDenied, finding.TypesStale,
	finding.UnknownTable, finding.UnknownColumn, finding.UnknownRPC, finding.SchemaUnknown, finding.IgnoreInvalid, finding.IgnoreUnused,
}

func describeRule(rule finding.RuleDoc) *gosarif.ReportingDescriptor {
	// GitHub reads 7 to 8.9 as high, 4 to 6.9 as medium, and less as low.
	score, precision := "8.0", "high"
	if rule.Severity < finding.Error {
		score, precision = "5.0", "medium"
	}
	if slices.Contains(breakages, rule.ID) {
		score = "2.0"
	}
	properties := gosarif.NewPropertyBag().Add("precision", precision).Add("security-severity", score).AddTag("security")
	return gosarif.NewRule(string(rule.ID)).WithName(string(rule.ID)).
		WithShortDescription(gosarif.NewMultiformatMessageString().WithText(clip(rule.Summary))).
		WithFullDescription(gosarif.NewMultiformatMessageString().WithText(clip(rule.Summary + " " + rationale(rule.Page)))).
		WithHelp(gosarif.NewMultiformatMessageString().WithText(rule.Page).WithMarkdown(rule.Page)).
		WithDefaultConfiguration(gosarif.NewReportingConfiguration().WithLevel(rule.Severity.String())).
		WithProperties(properties)
}

// rationale returns the first paragraph under a page's first heading.
func rationale(page string) string {
	_, section, _ := strings.Cut(page, "\n## Why it matters\n\n")
	paragraph, _, _ := strings.Cut(section, "\n\n")
	return paragraph
}

func clip(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longestDescription {
		runes = append(runes[:longestDescription-1], '…')
	}
	return string(runes)
}
