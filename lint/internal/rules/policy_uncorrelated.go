package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
)

var policyUncorrelated = policyRule(finding.PolicyUncorrelated, func(p *Pass) {
	// Whether a role is the staff's is one question, however many policies raise it.
	asked := map[string]bool{}
	for _, verdict := range shared(p, allVerdicts) {
		if verdict.Rule != finding.PolicyUncorrelated {
			continue
		}
		f := *verdict
		if holder, _, _ := strings.Cut(f.Message, " can "); strings.HasSuffix(f.Message, access.StaffByHabit) {
			if asked[holder] {
				f.Severity = finding.Note
			}
			asked[holder] = true
		}
		p.Report(f)
	}
})

func judgeUncorrelated(c *policyCase) *finding.Finding {
	loose := func(a *access.Admission) bool { return a.Shadowed != "" || len(a.Standings) > 0 }
	candidates := lists.Filter(c.grants(), func(g grant) bool {
		return slices.ContainsFunc(c.Access.Written(c.table, c.policy, g.clause, g.role), loose)
	})
	if !c.policy.Permissive {
		candidates = restrictiveGrants(c, loose)
	}
	var worst access.Looseness
	var grants []grant
	for _, g := range candidates {
		switch found := c.Access.Uncorrelated(c.table, g.command, g.role, g.Admission); {
		case found.Severity > worst.Severity:
			worst, grants = found, []grant{g}
		case found.Severity != 0 && found.Severity == worst.Severity:
			grants = append(grants, g)
		}
	}
	if len(grants) == 0 {
		return nil
	}
	f, first := c.finding(worst.Severity, grants...), grants[0]
	who := outsider(c.Pass, first.role)
	if worst.Holder != "" {
		who = worst.Holder
	}
	f.Message = fmt.Sprintf("%s can %s rows of %s in every tenant: %s, which does not tie the membership to the row",
		who, access.Verbs(commandsOf(grants)), c.table.Name, c.quote(first.clause))
	f.Fold = "policies test a membership that is not tied to the row"
	c.suggestScope(f)
	if first.Shadowed != "" {
		f.Message = fmt.Sprintf("%s can %s rows of %s in every tenant: in policy %q a name binds to the inner table, so it tests %s",
			who, access.Verbs(commandsOf(grants)), c.table.Name, c.policy.Name, first.Shadowed)
		f.Help = "qualify the outer column with its table, or give a function's parameter a name that no column has"
	}
	if worst.Misses {
		f.Message = fmt.Sprintf("Policy %q on %s never looks at the row: a name binds to the inner table, so it tests %s", c.policy.Name,
			c.table.Name, first.Shadowed)
	}
	if worst.Doubt != "" {
		f.Message += ". " + worst.Doubt
	}
	// The suggestion admits every member, which would widen a policy that asks for a role.
	if slices.ContainsFunc(first.Standings, func(p *access.Proof) bool { return len(p.Tests) > 0 }) {
		f.SuggestedSQL = ""
		if first.Shadowed == "" {
			f.Help = "compare the membership's tenant with the row's; if the role is for your own staff, list it under access.staff_roles in rlsvet.toml"
		}
	}
	return f
}
