// Package rules holds the checks, one file each. A rule is a question put to
// the models of one project; it reads no file and changes nothing.
package rules

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// A Rule is one check. Its documentation is pages/ID.md.
type Rule struct {
	ID finding.RuleID
	// Severity is the worst that the rule reports, and the default of its findings.
	Severity finding.Severity
	// ReliesOn names what a skipped statement would have to change in a finding's
	// object for the finding to be wrong. Such a finding drops to a warning.
	ReliesOn catalog.Aspect
	// Once marks a rule about the repository, which runs with one project only.
	Once bool
	// Run is nil for a rule that another command or the engine reports.
	Run func(*Pass)
}

// All lists the rules in the order in which they run.
func All() []*Rule {
	return slices.Concat(policyRules, functionRules, tableRules, migrationRules, routeRules, referenceRules, verifyRules, liveRules, agentRules, runRules)
}

// AlwaysRuns reports whether every check applies a rule, so that the lack of a
// finding means something.
func AlwaysRuns(id finding.RuleID) bool {
	return id != finding.MigrationEdited && slices.ContainsFunc(All(), func(r *Rule) bool { return r.ID == id && r.Run != nil })
}
