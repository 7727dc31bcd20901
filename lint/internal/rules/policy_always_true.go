package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var policyAlwaysTrue = policyRule(finding.PolicyAlwaysTrue, reportVerdicts)

func judgeAlwaysTrue(c *policyCase) *finding.Finding {
	openings := c.openings(c.isAlwaysTrue)
	if len(openings) == 0 {
		return noteClosedTrue(c)
	}
	cause := ""
	if !strings.EqualFold(strings.Trim(openings[0].clause.Of(c.policy).Text, "() \t\r\n"), "true") {
		cause = ", which is always true"
	}
	if c.Access.IsAnon(openings[0].role) && slices.Contains(c.policy.Roles, catalog.Public) && openings[0].Severity > finding.Note {
		cause += " and applies to every role"
	}
	f := c.describeOpenings(openings, cause)
	f.Fold = alwaysTrueFold(f.Severity)
	return f
}

// noteClosedTrue reports a TRUE that opens no row by itself: one that a
// restrictive policy narrows, or the WITH CHECK of an update.
func noteClosedTrue(c *policyCase) *finding.Finding {
	for _, g := range c.grants() {
		reason := "a restrictive policy narrows it"
		if !c.isAlwaysTrue(g) {
			if g.clause, reason = access.Check, "an update may give a row any values"; g.command != catalog.Update || !c.isAlwaysTrue(g) {
				continue
			}
		}
		if c.table.Name == access.StorageObjects {
			return nil
		}
		f := c.finding(finding.Note, g)
		f.Message = fmt.Sprintf("On %s, %s: %s", c.table.Name, c.quote(g.clause), reason)
		f.Fold = alwaysTrueFold(f.Severity)
		return f
	}
	return nil
}

func alwaysTrueFold(severity finding.Severity) string {
	if severity == finding.Note {
		return "policies are always true, which looks intended"
	}
	return "policies are always true"
}
