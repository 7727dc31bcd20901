// Package rules holds the checks, one file each. A rule is a question put to
// the models of one project; it reads no file and changes nothing.
package rules

import (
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
	// Once marks a rule about the repository, whose findings belong to no project.
	Once bool
	// Run is nil for a rule that another command or the engine reports.
	Run func(*Pass)
}
