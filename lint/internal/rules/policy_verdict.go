package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A policyCase is one policy that is in force, put before the policy rules.
type policyCase struct {
	*Pass
	table  *catalog.Relation
	policy *catalog.Policy
}

// policyJudges are in order of precedence: one cause gives one finding.
var policyJudges = []struct {
	rule  finding.RuleID
	judge func(*policyCase) *finding.Finding
}{
	{finding.PolicyRecursion, judgeRecursion},
	{finding.PolicyUserMetadata, judgeUserMetadata},
	{finding.PolicyUncorrelated, judgeUncorrelated},
	{finding.StoragePolicyOpen, judgeStorage},
	{finding.PolicyAlwaysTrue, judgeAlwaysTrue},
	{finding.PolicyAnonAccess, judgeAnonAccess},
	{finding.PolicySelfEscalation, judgeSelfEscalation},
	{finding.PolicyAnyUser, judgeAnyUser},
	{finding.PolicyForgedOwner, judgeForgedOwner},
}

// policyVerdicts holds the one finding that each policy of a table gets, if any.
type policyVerdicts struct {
	findings map[*catalog.Policy]*finding.Finding
	gaps     []finding.Gap
}

func policyRule(id finding.RuleID, run func(*Pass)) *Rule {
	return &Rule{ID: id, Severity: finding.Error, ReliesOn: catalog.AspectPolicies, Run: run}
}

// reportVerdicts reports the findings that fell to the running rule.
func reportVerdicts(p *Pass) {
	for _, f := range shared(p, allVerdicts) {
		if f.Rule == p.rule.ID {
			p.Report(*f)
		}
	}
}

type policyFindings []*finding.Finding

func allVerdicts(p *Pass) (all policyFindings) {
	for _, table := range p.Access.Relations() {
		verdicts := perTable(p, table, judgePolicies)
		for _, policy := range table.Policies {
			if f := verdicts.findings[policy]; f != nil {
				all = append(all, f)
			}
		}
		for _, gap := range verdicts.gaps {
			p.Gap(gap)
		}
	}
	return all
}

// casesOn lists the policies that are in force on a table.
func casesOn(p *Pass, table *catalog.Relation) (cases []*policyCase) {
	if access.HasRLS(table) && p.Access.Serves(table) {
		for _, policy := range table.Policies {
			cases = append(cases, &policyCase{p, table, policy})
		}
	}
	return cases
}

func judgePolicies(p *Pass, table *catalog.Relation) policyVerdicts {
	findings := map[*catalog.Policy]*finding.Finding{}
	for _, c := range casesOn(p, table) {
		if f := c.verdict(); f != nil {
			findings[c.policy] = f
		} else {
			c.recordGap()
		}
	}
	return policyVerdicts{findings, p.gaps}
}

// verdict returns the worst finding, and of those the first.
func (c *policyCase) verdict() *finding.Finding {
	var best *finding.Finding
	for _, j := range policyJudges {
		f := j.judge(c)
		if f == nil {
			continue
		}
		f.Rule = j.rule
		switch {
		case best == nil:
			best = f
		case f.Severity <= best.Severity:
		case best.Rule == finding.PolicyAlwaysTrue:
			// The later rule shows what the TRUE allows, which is still the cause.
			f.Rule, f.Fold = best.Rule, alwaysTrueFold(f.Severity)
			best = f
		default:
			best = f
		}
		if best.Severity == finding.Error {
			break
		}
	}
	if best != nil && !c.table.RLS && (best.Severity == finding.Error || best.Severity == finding.Note && best.Reach == finding.ReachAllRows) {
		best.Severity = min(best.Severity, finding.Warning)
		best.Message += " (no migration creates the table, so its columns and grants are not known)"
	}
	if best != nil && best.Severity == finding.Error && best.Rule != finding.PolicyRecursion && c.failsAnyway(best) {
		best.Severity = finding.Warning
		best.Message += " (once the recursion that now fails these commands is mended)"
	}
	if best != nil && best.Severity > finding.Note {
		best.Related = slices.Concat(best.Related, c.failedFixes())
	}
	return best
}

// recordGap says so when it is not known whether a policy admits strangers.
func (c *policyCase) recordGap() {
	for _, g := range c.grants() {
		if g.Unknown != "" && len(g.Ties)+len(g.Standings) == 0 {
			c.Gap(finding.Gap{At: c.place(g.clause),
				Reason: fmt.Sprintf("cannot tell whom policy %q on %s admits: it depends on %s", c.policy.Name, c.table.Name, g.Unknown)})
			return
		}
	}
}

// A grant is one way in which the policy lets a role use a command.
type grant struct {
	*access.Admission
	role    string
	command catalog.Privilege
	clause  access.Clause
}

// grants lists what the policy admits, for the roles with no user first.
func (c *policyCase) grants() []grant {
	var all []grant
	for _, role := range c.Access.Roles() {
		for _, command := range c.policy.Commands.Each() {
			if len(c.Access.Admissions(c.table, command, role)) == 0 {
				continue
			}
			clause := access.ClauseFor(command)
			for _, a := range c.Access.Effective(c.table, c.policy, clause, command, role) {
				all = append(all, grant{a, role, command, clause})
			}
		}
	}
	return all
}

// place returns the statement that last set a clause.
func (c *policyCase) place(clause access.Clause) source.Span {
	if expr := cmp.Or(clause.Of(c.policy), c.policy.WithCheck); expr != nil && expr.SetAt.IsValid() {
		return expr.SetAt
	}
	return c.policy.CreatedAt
}

// quote names the policy and its clause: policy "read" has USING (true).
func (c *policyCase) quote(clause access.Clause) string {
	keyword, expr := "USING", clause.Of(c.policy)
	if expr == nil || expr == c.policy.WithCheck {
		keyword, expr = "WITH CHECK", c.policy.WithCheck
	}
	if expr == nil {
		return fmt.Sprintf("policy %q has no condition", c.policy.Name)
	}
	return fmt.Sprintf("policy %q has %s (%s)", c.policy.Name, keyword, shortSQL(expr.Text))
}

// finding starts a finding about the grants, which sits on the first one's clause.
func (c *policyCase) finding(severity finding.Severity, grants ...grant) *finding.Finding {
	f := &finding.Finding{
		Severity: severity, At: c.place(grants[0].clause), Reach: finding.ReachSomeRows,
		Identity: finding.Identity{Object: c.table.Name.String(), Policy: c.policy.Name},
	}
	var commands catalog.Privilege
	for _, g := range grants {
		if commands |= g.command; !slices.Contains(f.Callers, g.role) {
			f.Callers = append(f.Callers, g.role)
		}
		if g.Admission != nil && g.Total() {
			f.Reach = finding.ReachAllRows
		}
	}
	f.Commands = commands.Names()
	return f
}

// suggestScope adds the remedy of limiting the policy to the rows' owners.
func (c *policyCase) suggestScope(f *finding.Finding) {
	if s := c.Access.SuggestInstead(c.table.Name, c.policy); s.SQL == "" {
		f.Help = s.Why + ": limit the policy to staff, or drop it and let the server use the service role"
	} else {
		f.Help, f.SuggestedSQL = "limit the policy to the rows that belong to the caller", s.SQL
	}
}

// failedFixes finds the DROP POLICY that may have been meant for this policy, and missed.
func (c *policyCase) failedFixes() []finding.Place {
	var places []finding.Place
	for _, drop := range c.Catalog.MissedDrops {
		recreated := slices.ContainsFunc(c.table.Policies, func(p *catalog.Policy) bool { return p.Name == drop.Policy })
		if drop.Table == c.table.ID && !recreated && drop.At.File != c.policy.CreatedAt.File &&
			runsAfter(c.Pass, drop.At, c.policy.CreatedAt) {
			places = []finding.Place{{At: drop.At, Message: fmt.Sprintf("this drops %q, which does not exist", drop.Policy)}}
		}
	}
	return places
}
