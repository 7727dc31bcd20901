package access

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// inAnyTenant is the condition of a row that a stranger can add to a tenant in their own name.
const inAnyTenant = "the tenant is anybody's"

// Refusal returns why every caller with a database role is refused a command, if they are.
func (m *Model) Refusal(table catalog.Name, command catalog.Privilege, role string) Refusal {
	return m.kept.refusal(request{table, command, Caller{Role: role}})
}

func (m *Model) findRefusal(table catalog.Name, command catalog.Privilege, role string) Refusal {
	r := m.catalog.Relation(table)
	switch {
	case r == nil || r.Origin == catalog.FromElsewhere:
		return NotRefused
	case !m.usesSchema(role, table.Schema):
		return NoSchemaUsage
	case m.Privileges(r, role)&command == 0:
		return NoGrant
	}
	if cycle := m.Recursion(r, command, role); cycle != nil && !cycle.Avoidable {
		return Recursion
	}
	if r.IsTable() && len(m.Admissions(r, command, role)) == 0 {
		return NoPolicy
	}
	return NotRefused
}

// Reach returns the rows of a table or view that a caller gets with one command.
func (m *Model) Reach(table catalog.Name, command catalog.Privilege, c Caller) Reach {
	return m.kept.reach(request{table, command, c})
}

func (m *Model) findReach(table catalog.Name, command catalog.Privilege, c Caller) Reach {
	r := m.catalog.Relation(table)
	if r == nil || r.Origin == catalog.FromElsewhere && !r.RLS {
		return Reach{Extent: Unknown, Parts: []Part{{Extent: Unknown, Condition: "no migration creates the table"}}}
	}
	if refusal := m.Refusal(table, command, c.Role); refusal != NotRefused {
		return Reach{Refusal: refusal}
	}
	return m.reachBy(r, command, c, m.admissionsOf(r, command, c.Role))
}

func (m *Model) admissionsOf(r *catalog.Relation, command catalog.Privilege, role string) []*Admission {
	if r.Query != nil {
		return m.viewAdmissions(r, command, role)
	}
	return m.Admissions(r, command, role)
}

func (m *Model) reachBy(r *catalog.Relation, command catalog.Privilege, c Caller, admissions []*Admission) Reach {
	holder := c
	if c.Kind == Self {
		holder = m.lowestMember(r)
	} else if m.isTenantRoleInToken(r, c) {
		holder.Kind = Member
	}
	var reach Reach
	for _, a := range admissions {
		part := m.partOf(a, c, holder)
		if command == catalog.Insert && c.Kind == Stranger && part.Extent == None && m.entersAnyTenant(r, a) {
			part = Part{Extent: Own, Condition: inAnyTenant}
		}
		if part.Policy = a.Policy; part.Extent != None {
			reach.Parts, reach.Extent = lists.AppendNew(reach.Parts, part), max(reach.Extent, part.Extent)
		}
	}
	return reach
}

// isTenantRoleInToken reports whether a caller's role is a claim that a table tests together
// with the claim that names the tenant. Whoever has it is then a member too.
func (m *Model) isTenantRoleInToken(r *catalog.Relation, c Caller) bool {
	return c.Kind == Global && c.Claim != "" && slices.ContainsFunc(m.admissionsOf(r, catalog.Select, c.Role), func(a *Admission) bool {
		return len(a.Standings) > 0 && slices.ContainsFunc(a.Ties, func(p *Proof) bool { return p.Claim != "" && !p.Own }) &&
			m.partOf(a, c, c).Extent == Tenant
	})
}

// entersAnyTenant reports whether a new row need only be in the caller's name, though it has a tenant.
func (m *Model) entersAnyTenant(r *catalog.Relation, a *Admission) bool {
	tenants := m.Ownership(r.Name).TenantColumns
	return len(tenants) > 0 && len(a.Standings) == 0 && a.Unknown == "" &&
		!slices.ContainsFunc(a.Ties, func(p *Proof) bool { return !p.Direct() }) &&
		m.chooses(r, Write{Command: catalog.Insert, Role: m.Stranger().Role, Check: a}, tenants[0].Column) != nil
}

// partOf returns what an admission gives a caller, who has the role that holder has.
func (m *Model) partOf(a *Admission, c, holder Caller) Part {
	conditions := slices.Clone(a.Filters)
	named := false // whether the admission asks for the caller's very role
	for _, proof := range a.proofs() {
		for _, t := range proof.Tests {
			switch {
			case !holder.holds(t) || t.class == nil:
				conditions = append(conditions, t)
			case !t.Allows(holder.Value):
				return Part{}
			default:
				named = true
			}
		}
	}
	if !m.meetsStandings(a, holder, named) {
		return Part{}
	}
	for _, standing := range a.Standings {
		if table := standing.Holder(); table != nil && len(standing.Tests) == 0 && !standing.reads(holder.Table) {
			conditions = append(conditions, Test{Text: "the caller is in " + table.Name.String()})
		}
	}
	extent := extentOf(a, c, holder)
	switch {
	case extent == None:
		return Part{}
	case a.Unknown != "" && extent == All:
		return Part{Extent: Unknown, Condition: a.Unknown}
	case a.Unknown != "":
		conditions = append(conditions, Test{Text: a.Unknown + " allows"})
	}
	filters := a.Filters
	for _, inner := range a.excluded {
		switch kept := m.partOf(inner, c, holder); {
		case kept.Extent == None, kept.Extent == Own && extent != Own && c.Kind != Self,
			kept.Extent == Tenant && c.Kind == Global && extent == All:
		case kept.Condition == "":
			return Part{}
		default:
			filters = append(slices.Clip(filters), Test{Text: "(" + kept.Condition + ") is not true"})
			conditions = append(conditions, filters[len(filters)-1])
		}
	}
	if slices.ContainsFunc(a.Ties, func(p *Proof) bool { return p.Secret }) {
		conditions = append(conditions, Test{Text: "the caller knows its secret"})
	}
	if extent == All && len(filters) > 0 {
		extent = Matching
	}
	var by []string
	throughParent := slices.ContainsFunc(a.Ties, func(p *Proof) bool { return p.Own && !p.Direct() })
	for _, tie := range a.Ties {
		by = lists.AppendNew(by, tie.Columns...)
	}
	slices.Sort(by)
	return Part{Extent: extent, Condition: Conditions(conditions), By: strings.Join(by, ", "), throughParent: throughParent}
}

// meetsStandings reports whether a caller holds one of the standings that an admission asks for.
func (m *Model) meetsStandings(a *Admission, c Caller, named bool) bool {
	if len(a.Standings) == 0 {
		return true
	}
	return slices.ContainsFunc(a.Standings, func(standing *Proof) bool {
		test, keyed := m.keyTest(standing)
		if keyed {
			return named && c.holds(test)
		}
		return standing.reads(c.Table) || standing.Claim != "" && standing.Claim == c.Claim
	})
}

func extentOf(a *Admission, c, holder Caller) Extent {
	if len(a.Ties) == 0 {
		return All
	}
	shared := lists.Filter(a.Ties, func(p *Proof) bool { return !p.Own })
	// Somebody who needs a global role besides is taken to have the tie.
	privileged := c.Kind == Global && len(a.Standings) > 0
	switch {
	case c.Kind == Anon || c.Kind == Stranger:
		return None
	case len(shared) > 0 && !privileged && !slices.ContainsFunc(shared, func(p *Proof) bool { return joins(holder, p) }):
		return None
	case len(shared) < len(a.Ties) || c.Kind == Self:
		return Own
	}
	return Tenant
}

// Includes reports whether every row of another part is known to be among this one's.
func (p Part) Includes(other Part) bool {
	wider := p.Extent == All || p.Extent == Matching && other.Extent != All && other.Extent != Unknown ||
		p.Extent == other.Extent && isSubset(p.By, other.By, ", ") ||
		p.Extent == Tenant && other.Extent == Own && isSubset(p.By, other.By, ", ")
	return wider && isSubset(p.Condition, other.Condition, " and ")
}

func isSubset(some, all, separator string) bool {
	have := strings.Split(all, separator)
	return some == "" || !slices.ContainsFunc(strings.Split(some, separator), func(item string) bool {
		return !slices.Contains(have, item)
	})
}

// Widest returns the parts that no other part makes redundant, widest first.
func (r Reach) Widest() []Part {
	parts := lists.Filter(r.Parts, func(p Part) bool {
		return !slices.ContainsFunc(r.Parts, func(other Part) bool {
			return other.Includes(p) && !p.Includes(other)
		})
	})
	slices.SortStableFunc(parts, func(a, b Part) int {
		if a.Extent != b.Extent {
			return int(b.Extent) - int(a.Extent)
		}
		return strings.Compare(a.Condition, b.Condition)
	})
	return parts
}
