package rules

import (
	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var policyAnonAccess = policyRule(finding.PolicyAnonAccess, reportVerdicts)

func judgeAnonAccess(c *policyCase) *finding.Finding {
	openings := c.openings(func(g grant) bool { return c.Access.IsAnon(g.role) && !c.isAlwaysTrue(g) })
	cause := ", which passes with no user"
	if len(openings) == 0 {
		// On plain Postgres a request with no user is one that has not set its setting.
		for _, role := range c.Access.Roles() {
			for _, command := range c.policy.Commands.Each() {
				openings = append(openings, unsetOpenings(c, command, role)...)
			}
		}
		cause = ", which passes when the application has not said who the user is"
	}
	if len(openings) > 0 && openings[0].Header != "" {
		cause = ", and the caller chooses the header " + openings[0].Header
	}
	f := c.describeOpenings(openings, cause)
	if f != nil {
		if f.Fold = "policies let callers in with no user"; f.Severity == finding.Note {
			f.Fold = "policies publish some rows"
		}
	}
	return f
}

func unsetOpenings(c *policyCase, command catalog.Privilege, role string) []opening {
	var all []opening
	for _, a := range c.Access.WithoutSettings(c.table, c.policy, command, role) {
		g := grant{a, role, command, access.ClauseFor(command)}
		if harm := c.Access.Weigh(c.table, command, role, a); harm.Severity != 0 && !c.isAlwaysTrue(g) {
			all = append(all, opening{g, harm})
		}
	}
	return all
}
