package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var policyOverlap = &Rule{ID: finding.PolicyOverlap, Severity: finding.Warning, ReliesOn: catalog.AspectPolicies, Run: eachTable(checkPolicyOverlap)}

func checkPolicyOverlap(p *Pass, table *catalog.Relation) {
	verdicts := perTable(p, table, judgePolicies)
	faulty := func(policy *catalog.Policy) bool {
		return verdicts.findings[policy] != nil && verdicts.findings[policy].Severity > finding.Note
	}
	for _, c := range casesOn(p, table) {
		if verdicts.findings[c.policy] != nil || !c.policy.Permissive {
			continue
		}
		f := finding.Finding{At: c.place(access.Using), Identity: finding.Identity{Object: c.table.Name.String(), Policy: c.policy.Name}}
		other := p.Access.CancelledBy(c.table, c.policy)
		if other != nil {
			f.Message = fmt.Sprintf("Policy %q on %s admits nobody: the restrictive policy %q refuses all that it allows", c.policy.Name,
				c.table.Name, other.Name)
			f.Help, f.Fold = "drop it, or widen the restrictive policy", "policies are cancelled by restrictive ones"
		} else if other = widerPolicy(c); other == nil || faulty(other) {
			continue
		} else {
			describeOverlap(c, other, &f)
		}
		f.Related = []finding.Place{{At: other.CreatedAt, Message: fmt.Sprintf("policy %q", other.Name)}}
		p.Report(f)
	}
}

// widerPolicy returns a policy that admits all that this one does. Of two
// duplicates, only the later has one.
func widerPolicy(c *policyCase) *catalog.Policy {
	at := slices.Index(c.table.Policies, c.policy)
	for i, other := range c.table.Policies {
		if i != at && c.Access.Subsumes(c.table, other, c.policy) && (i < at || !c.Access.Subsumes(c.table, c.policy, other)) {
			return other
		}
	}
	return nil
}

func describeOverlap(c *policyCase, other *catalog.Policy, f *finding.Finding) {
	f.Fold = "policies add nothing to another"
	f.Help = "permissive policies are ORed: drop this one, or narrow the other if this is the limit that you meant"
	f.Message = fmt.Sprintf("Policy %q on %s limits nothing: %q already admits all that it does", c.policy.Name, c.table.Name, other.Name)
	if c.Access.Subsumes(c.table, c.policy, other) {
		f.Message = fmt.Sprintf("Policy %q on %s is a duplicate of %q", c.policy.Name, c.table.Name, other.Name)
		f.Help = "drop one, or a later change to the other will have no effect"
		f.Severity = finding.Note
	} else if spellsOut(c, other) ||
		(c.policy.Commands == catalog.Select || isForAdminsToo(c.policy)) &&
			slices.ContainsFunc(c.grants(), func(g grant) bool { return len(g.Standings) > 0 }) {
		// Spelling out one command of FOR ALL, one branch of an OR, or what staff may do, misleads nobody.
		f.Severity = finding.Note
	}
	f.SuggestedSQL = fmt.Sprintf("drop policy %s on %s;", quotedList([]string{c.policy.Name}), sqlast.Quoted(c.table.Name))
}

// isForAdminsToo tells a policy that lets admins in from one that was meant to keep the others out.
func isForAdminsToo(policy *catalog.Policy) bool {
	return access.GrantsAuthority(policy.Name) && !strings.Contains(strings.ToLower(policy.Name), "only")
}

// spellsOut leaves out a policy that a later migration adds beside a wider one, which may be meant to replace it.
func spellsOut(c *policyCase, wide *catalog.Policy) bool {
	repeats, adds := c.Access.Extends(c.table, wide, c.policy)
	return repeats && (!adds || c.policy.CreatedAt.File == wide.CreatedAt.File || runsAfter(c.Pass, wide.CreatedAt, c.policy.CreatedAt))
}
