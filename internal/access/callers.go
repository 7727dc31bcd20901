package access

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// Anon returns the caller who is not signed in.
func (m *Model) Anon() Caller {
	return Caller{Name: "anon", Kind: Anon, Role: firstOr(m.anonRoles, "anon")}
}

// Stranger returns the signed-in caller with no tie to any row.
func (m *Model) Stranger() Caller {
	return Caller{Name: "stranger", Kind: Stranger, Role: firstOr(m.userRoles, "authenticated")}
}

// Outsider returns the caller of a database role who has no tie to any row.
func (m *Model) Outsider(role string) Caller {
	c := pick(m.IsAnon(role), m.Anon(), m.Stranger())
	if c.Role != role {
		c.Name, c.Role = role, role
	}
	return c
}

func firstOr(list []string, fallback string) string {
	if len(list) == 0 {
		return fallback
	}
	return list[0]
}

// Callers lists the callers that a table or view tells apart.
func (m *Model) Callers(table catalog.Name) []Caller { return m.kept.callers(table) }

func (m *Model) findCallers(table catalog.Name) []Caller {
	callers := []Caller{m.Anon(), m.Stranger()}
	for _, role := range m.Roles() {
		callers = lists.AppendNew(callers, m.Outsider(role))
	}
	r := m.catalog.Relation(table)
	if r == nil {
		return callers
	}
	role := m.Stranger().Role
	var admissions []*Admission
	for _, command := range catalog.RowCommands.Each() {
		admissions = append(admissions, m.admissionsOf(r, command, role)...)
	}
	if len(m.Ownership(table).UserColumns) > 0 || slices.ContainsFunc(admissions, func(a *Admission) bool {
		return slices.ContainsFunc(a.Ties, func(p *Proof) bool { return p.Own })
	}) {
		callers = append(callers, Caller{Name: "self", Kind: Self, Role: role})
	}
	callers = append(callers, m.members(table, admissions)...)
	for _, a := range admissions {
		for _, standing := range a.Standings {
			callers = lists.AppendNew(callers, lists.Filter(m.holdersOf(standing), func(c Caller) bool {
				return !slices.ContainsFunc(callers, func(have Caller) bool { return have.Table == c.Table && have.Name == c.Name })
			})...)
		}
	}
	return callers
}

func (m *Model) members(table catalog.Name, admissions []*Admission) []Caller {
	role := m.Stranger().Role
	memberships := m.Memberships(table)
	var ties []*Proof
	for _, a := range admissions {
		ties = append(ties, lists.Filter(a.Ties, func(p *Proof) bool { return !p.Own && !p.Secret })...)
	}
	for _, tie := range ties {
		for _, holder := range tie.holders {
			if member := m.Ownership(holder.row.Table.Name).Membership; member != nil {
				memberships = lists.AppendNew(memberships, member)
			}
		}
	}
	var callers []Caller
	for _, member := range memberships {
		for _, value := range member.Roles {
			c := Caller{Name: value, Kind: Member, Role: role, Table: member.Table, Column: member.RoleColumn}
			if c.Column != "" {
				c.Value = value
			}
			if value == "true" || value == "false" {
				c.Name = pick(value == "true", c.Column, "member")
			}
			callers = append(callers, c)
		}
	}
	for _, tie := range ties {
		switch {
		case slices.ContainsFunc(callers, func(c Caller) bool { return joins(c, tie) }):
		case tie.Holder() != nil:
			callers = append(callers, Caller{Name: pick(len(callers) == 0, "member", tie.Holder().Name.Name), Kind: Member, Role: role,
				Table: tie.Holder().Name})
		default:
			callers = append(callers, Caller{Name: "member", Kind: Member, Role: role, Claim: tie.Claim})
		}
	}
	return callers
}

// joins reports whether a member is of the kind that a tie asks for, whatever their role.
func joins(c Caller, tie *Proof) bool {
	return c.Kind == Member && (tie.reads(c.Table) || tie.Holder() == nil && !tie.Secret)
}

// keyTest returns the test that says which role a standing asks for.
func (m *Model) keyTest(standing *Proof) (Test, bool) {
	tests := lists.Filter(standing.Tests, func(t Test) bool { return len(t.Values) > 0 && !m.passesByDefault(t) })
	for _, fits := range []func(Test) bool{
		func(t Test) bool { return NamedLikePrivilege(t.Column) || t.Claim != "" },
		func(t Test) bool { return !namedLikeLifecycle(t.Column) },
	} {
		if i := slices.IndexFunc(tests, fits); i >= 0 {
			return tests[i], true
		}
	}
	return Test{}, false
}

// holdersOf lists the callers who have a standing.
func (m *Model) holdersOf(standing *Proof) []Caller {
	base := Caller{Kind: Global, Role: m.Stranger().Role, Claim: standing.Claim}
	test, found := m.keyTest(standing)
	if !found {
		if base.Name = standing.Claim; standing.Holder() != nil {
			base.Name, base.Table = standing.Holder().Name.Name, standing.Holder().Name
			if o := m.Ownership(base.Table); o.Membership != nil && !o.IsProfile {
				base.Name = "member_elsewhere"
			}
		}
		return pick(base.Name == "", nil, []Caller{base})
	}
	if base.Claim = test.Claim; test.Table != nil {
		base.Table, base.Column = test.Table.Name, test.Column
	}
	var callers []Caller
	for _, value := range test.Values {
		base.Name, base.Value = value, value
		if value == "true" || value == "false" {
			base.Name = pick(value == "true", "", "not_") + cmp.Or(test.Column, lastPart(test.Claim))
		}
		callers = append(callers, base)
	}
	return callers
}

// holds reports whether a test is about the column or claim that makes a caller what they are.
func (c Caller) holds(t Test) bool {
	return c.Value != "" && (t.Table != nil && t.Table.Name == c.Table && t.Column == c.Column || t.Claim != "" && t.Claim == c.Claim)
}

// lowestMember returns the role that self holds: that with the least access
// which may insert into the table, or with the least of all if none may.
func (m *Model) lowestMember(r *catalog.Relation) Caller {
	o := m.Ownership(r.Name)
	var roleless Caller
	if len(o.UserColumns) > 0 && o.UserColumns[0].Indirect {
		roleless.Table = o.UserColumns[0].Table // they have the profile that the row names
	}
	members := lists.Filter(m.Callers(r.Name), func(c Caller) bool { return c.Kind == Member })
	inserting := lists.Filter(members, func(c Caller) bool { return m.Reach(r.Name, catalog.Insert, c).Extent != None })
	switch self := (Caller{Kind: Self}); {
	case o.Membership != nil && !o.IsProfile: // whoever adds a member is somebody else
	case m.OthersAddRows(r.Name):
		if slices.ContainsFunc(m.admissionsOf(r, catalog.Select, m.Stranger().Role), func(a *Admission) bool { return m.partOf(a, self, roleless).Extent == Own }) {
			return roleless
		}
	case len(inserting) > 0:
		members = inserting
	}
	if len(members) == 0 {
		return roleless
	}
	weight := func(c Caller) (total int) {
		for _, command := range catalog.RowCommands.Each() {
			total += int(m.Reach(r.Name, command, c).Extent)
		}
		return total
	}
	return slices.MinFunc(members, func(a, b Caller) int { return cmp.Compare(weight(a), weight(b)) })
}
