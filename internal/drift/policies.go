package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlequal"
)

func (c *comparer) policies(t pair[*catalog.Relation], table subject) {
	for _, p := range match(t.want.Policies, t.have.Policies, policyKey) {
		s := table
		s.Policy, s.at = either(p).Name, nowhere
		s.label = fmt.Sprintf("policy %q on %s", s.Policy, s.Object)
		if p.want != nil {
			s.at = p.want.CreatedAt
		}
		switch {
		case p.want == nil && t.want.Origin == catalog.FromElsewhere:
		case p.want == nil:
			c.report(s, difference{aspect: catalog.AspectPolicies, detail: "extra", text: onlyLive + ", as " + describePolicy(p.have),
				openness: widerIf(p.have.Permissive && !c.absorbed(c.bind(c.have, t.have, p.have), c.want, t.want))})
		case p.have == nil:
			c.report(s, difference{aspect: catalog.AspectPolicies, detail: "missing", text: missing, fold: "policies are missing from the live database",
				openness: widerIf(!p.want.Permissive && !c.absorbed(c.bind(c.want, t.want, p.want), c.have, t.have))})
		default:
			c.policy(t, s, p)
		}
	}
}

func describePolicy(p *catalog.Policy) string {
	text := fmt.Sprintf("%s for %s to %s", permissiveness(p), p.Commands, strings.Join(p.Roles, ", "))
	if p.Using != nil {
		text += " using " + quote(p.Using)
	}
	if p.WithCheck != nil {
		text += " with check " + quote(p.WithCheck)
	}
	return text
}

func permissiveness(p *catalog.Policy) string {
	if p.Permissive {
		return "permissive"
	}
	return "restrictive"
}

// checkOf returns the clause that new rows must pass. Without WITH CHECK that is USING.
func checkOf(p *catalog.Policy) *catalog.Expr {
	if p.Commands&(catalog.Insert|catalog.Update) == 0 {
		return nil
	}
	return cmp.Or(p.WithCheck, p.Using)
}

func (c *comparer) policy(t pair[*catalog.Relation], s subject, p pair[*catalog.Policy]) {
	var changes []string
	if p.want.Permissive != p.have.Permissive {
		changes = append(changes, versus("mode", permissiveness(p.have), permissiveness(p.want)))
	}
	if p.want.Commands != p.have.Commands {
		changes = append(changes, versus("commands", p.have.Commands, p.want.Commands))
	}
	if !slices.Equal(p.want.Roles, p.have.Roles) {
		changes = append(changes, versus("roles", strings.Join(p.have.Roles, ", "), strings.Join(p.want.Roles, ", ")))
	}
	if c.differs(s, "USING clause", c.compareExprs(t, p.want.Using, p.have.Using)) {
		changes = append(changes, versus("USING", quote(p.have.Using), quote(p.want.Using)))
	}
	hasCheck := p.want.WithCheck != nil || p.have.WithCheck != nil
	if hasCheck && c.differs(s, "WITH CHECK clause", c.compareExprs(t, checkOf(p.want), checkOf(p.have))) {
		changes = append(changes, versus("WITH CHECK", quote(p.have.WithCheck), quote(p.want.WithCheck)))
	}
	if len(changes) == 0 {
		return
	}
	d := difference{aspect: catalog.AspectPolicies, detail: "definition", text: strings.Join(changes, "; it ")}
	if clause := cmp.Or(p.want.Using, p.want.WithCheck); clause != nil {
		d.at = clause.SetAt
	}
	if d.openness = c.policyOpenness(c.bind(c.want, t.want, p.want), c.bind(c.have, t.have, p.have)); d.openness == undecided {
		d = d.because(c.widerReach(t.have.Name, func(via *catalog.Policy) bool { return via == p.have || via == p.want || !p.have.Permissive }))
	}
	c.report(s, d)
}

// A boundPolicy is a policy with the meaning of its clauses.
type boundPolicy struct {
	*catalog.Policy
	using, check sqlequal.Meaning
}

func (c *comparer) bind(of side, table *catalog.Relation, p *catalog.Policy) boundPolicy {
	meaning := func(clause *catalog.Expr) sqlequal.Meaning {
		// A missing clause admits nothing if the policy is permissive, and forbids nothing if not.
		sql := fmt.Sprint(!p.Permissive)
		if clause != nil {
			sql = clause.SQL
		}
		return sqlequal.Expr(of.Catalog, table, sql)
	}
	return boundPolicy{p, meaning(p.Using), meaning(checkOf(p))}
}

// bindsAllOf reports whether a applies to every role and command that b does.
func (c *comparer) bindsAllOf(a, b boundPolicy) bool {
	return b.Commands&^a.Commands == 0 && !slices.ContainsFunc(b.Roles, func(role string) bool {
		return !c.bypassesRLS(role) && !slices.ContainsFunc(a.Roles, func(other string) bool { return c.have.Catalog.ActsAs(role, other) })
	})
}

func (c *comparer) bypassesRLS(role string) bool {
	r := c.have.Catalog.Roles[role]
	return r != nil && (r.BypassRLS || r.Superuser)
}

// atMost reports whether a surely lets through no more than b. Both are permissive, or neither is.
func (c *comparer) atMost(a, b boundPolicy) bool {
	shared := a.Commands & b.Commands
	clauses := (shared == catalog.Insert || sqlequal.Implies(a.using, b.using)) &&
		(shared&(catalog.Insert|catalog.Update) == 0 || sqlequal.Implies(a.check, b.check))
	if a.Permissive {
		return clauses && c.bindsAllOf(b, a)
	}
	return clauses && c.bindsAllOf(a, b)
}

// absorbed reports whether a policy would change nothing on the other side's table, as after a rename.
func (c *comparer) absorbed(p boundPolicy, of side, table *catalog.Relation) bool {
	nothing := c.bind(of, table, &catalog.Policy{Permissive: p.Permissive, Commands: p.Commands, Roles: p.Roles})
	others := []boundPolicy{nothing}
	for _, other := range table.Policies {
		if other.Permissive == p.Permissive {
			others = append(others, c.bind(of, table, other))
		}
	}
	return !slices.ContainsFunc(p.Roles, func(role string) bool { return !c.bypassesRLS(role) }) ||
		slices.ContainsFunc(others, func(other boundPolicy) bool {
			return p.Permissive && c.atMost(p, other) || !p.Permissive && c.atMost(other, p)
		})
}

func (c *comparer) policyOpenness(want, have boundPolicy) openness {
	switch {
	case want.Permissive != have.Permissive:
		return widerIf(have.Permissive)
	case c.atMost(have, want):
		return notWider
	case c.atMost(want, have), have.Permissive && !c.bindsAllOf(want, have), !have.Permissive && !c.bindsAllOf(have, want):
		return wider
	}
	return undecided
}
