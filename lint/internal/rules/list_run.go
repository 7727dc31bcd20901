package rules

import "github.com/rlsvet/rlsvet/internal/finding"

var runRules = []*Rule{
	migrationSkipped,
	migrationEdited,
	schemaUnknown,
	{ID: finding.IgnoreInvalid, Severity: finding.Warning},
	{ID: finding.IgnoreUnused, Severity: finding.Warning},
}
