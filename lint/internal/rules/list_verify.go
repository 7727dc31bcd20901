package rules

import "github.com/rlsvet/rlsvet/internal/finding"

// The verify command reports these, from what it observes on a real Postgres.
var verifyRules = []*Rule{
	{ID: finding.IsolationBroken, Severity: finding.Error},
	{ID: finding.OperationBroken, Severity: finding.Error},
	{ID: finding.DataChanged, Severity: finding.Error},
}
