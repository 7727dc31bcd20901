package rules

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
)

// The rules are listed by what they read, which decides when their findings can
// come from the cache, and then in the order in which they run.
var (
	schemaRules = slices.Concat(policyRules, functionRules, tableRules, migrationRules)
	codeRules   = []*Rule{serviceKeyInClient, boundaryViolation}
	// joinedRules read both the schema and the code.
	joinedRules = slices.Concat(routeRules, []*Rule{
		unknownTable, unknownColumn, unknownRPC, queryDenied, typesStale, migrationSkipped, migrationEdited, schemaUnknown,
	})
	repositoryRules = agentRules
	// otherRules are reported by another command, or by the engine.
	otherRules = slices.Concat(verifyRules, liveRules, []*Rule{
		{ID: finding.IgnoreInvalid, Severity: finding.Warning},
		{ID: finding.IgnoreUnused, Severity: finding.Warning},
	})
)

// All lists every rule.
func All() []*Rule {
	return slices.Concat(schemaRules, codeRules, joinedRules, repositoryRules, otherRules)
}

// AlwaysRuns reports whether every check applies a rule, so that the lack of a
// finding means something.
func AlwaysRuns(id finding.RuleID) bool {
	return id != finding.MigrationEdited && !slices.ContainsFunc(otherRules, func(r *Rule) bool { return r.ID == id })
}
