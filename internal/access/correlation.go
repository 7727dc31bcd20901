package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// Looseness says that a test of the caller's membership is not tied to the row.
type Looseness struct {
	// Severity is 0 if there is no such test.
	Severity finding.Severity
	// Holder says who passes it: "an admin of any tenant". It is "" if anybody does.
	Holder string
	// Misses says that it compares two columns of one row, and so admits almost nobody.
	Misses bool
	// Doubt is a sentence that says why it may be meant, or "".
	Doubt string
}

// StaffByHabit is the doubt about a role that many policies ask for in no particular tenant.
const StaffByHabit = "Many policies treat the role as your own staff's, so this may be meant"

// Uncorrelated judges whether an admission asks for a place in some tenant
// where it should ask for one in the row's.
func (m *Model) Uncorrelated(r *catalog.Relation, command catalog.Privilege, role string, a *Admission) Looseness {
	if slices.ContainsFunc(a.way.Rows, func(row *logic.Row) bool { return row.Table.ColumnsPartial }) {
		return Looseness{}
	}
	var found Looseness
	for _, standing := range a.Standings {
		switch l := m.looseStanding(r, command, a, standing); {
		case l.Severity > found.Severity:
			found = l
		case l.Severity == 0 && !standing.Inherited() && a.Shadowed == "":
			return Looseness{} // it takes a role of the whole service too
		}
	}
	if a.Shadowed != "" {
		if found.Misses, found.Doubt = a.Misses(), ""; found.Holder == "" && len(a.Standings) > 0 {
			found.Holder = "whoever passes the test for one tenant"
		}
		tied := len(a.Ties) > 0 && (command != catalog.Insert || slices.ContainsFunc(a.Ties, func(p *Proof) bool { return !p.Direct() }))
		found.Severity = pick(found.Misses || tied, finding.Warning, finding.Error)
		if r.Name == StorageObjects && found.Misses && !tied && strings.Contains(a.Shadowed, ".name") {
			found.Severity, found.Doubt = finding.Error, "It refuses the files that it was written for, and opens all to whoever can choose that name"
		} else if found.Misses && !tied {
			found.Doubt = "It refuses the rows that it was written for, and opens all once somebody writes a row that passes"
		}
	}
	open := slices.ContainsFunc(m.Admissions(r, command, role), func(other *Admission) bool {
		return other.Total() && other.Policy != a.Policy
	})
	switch {
	case open && a.Shadowed == "":
		return Looseness{}
	case a.Unknown != "" && found.Severity == finding.Error:
		found.Severity, found.Doubt = finding.Warning, "It also depends on "+a.Unknown
	}
	return found
}

func (m *Model) looseStanding(r *catalog.Relation, command catalog.Privilege, a *Admission, standing *Proof) Looseness {
	at := slices.IndexFunc(standing.holders, func(c cell) bool {
		return !c.row.Inherited && m.Ownership(c.row.Table.Name).Membership != nil
	})
	if at < 0 {
		return m.looseOwnership(r, command, a, standing)
	}
	row := standing.holders[at].row
	member := m.Ownership(row.Table.Name).Membership
	test, keyed := m.keyTest(standing)
	if m.isStaffTest(a, standing, row, member) {
		return Looseness{}
	}
	found := Looseness{Severity: finding.Error, Holder: "a member of one tenant"}
	if keyed && test.Values[0] != "true" {
		found.Holder = "anybody who has " + strings.Join(test.Values, " or ") + " in one tenant"
	}
	column := row.Table.Column(member.Tenant.Column)
	optional := column == nil || !column.NotNull
	sameTenant := slices.Contains(m.Memberships(r.Name), member) || r.Name == member.Table
	switch profile := m.Ownership(member.Table).IsProfile; {
	case profile && (!sameTenant || !keyed && len(standing.Tests) > 0 && a.way.ClassOf(row, member.Tenant.Column) == nil ||
		keyed && !m.usedWithinTenant(test) && optional):
		return Looseness{} // a role on a profile is the whole service's until a policy shows otherwise
	case keyed && !profile && slices.ContainsFunc(a.Ties, func(p *Proof) bool { return p.reads(member.Table) && !p.Inherited() }) &&
		!m.isGlobalByHabit(test):
		found.Severity, found.Doubt = finding.Warning, "That holds for the tenants that they are members of"
	case len(a.Ties) > 0 && (command != catalog.Insert || !sameTenant),
		slices.ContainsFunc(a.Ties, func(p *Proof) bool { return !p.Direct() && !p.Inherited() }):
		return Looseness{}
	case r.Name == StorageObjects && command != catalog.Insert && len(m.wholePrivateBuckets(a)) > 0:
		if len(standing.Tests) > 0 || !slices.ContainsFunc(m.wholePrivateBuckets(a), m.holdsTenantsFiles) {
			found.Severity, found.Doubt = finding.Warning, "The bucket is private, but they may be meant to share it"
		}
	case r.Name.Schema == "realtime" && !keyed && !slices.ContainsFunc(a.Filters, func(t Test) bool { return t.Column == "topic" && t.Values != nil }):
		found.Severity, found.Doubt = finding.Warning, "That covers the private channels of other tenants"
	case !sameTenant && !m.Intent(r.Name).Private && (command == catalog.Select || r.Name == StorageObjects && command == catalog.Insert):
		return Looseness{}
	case !sameTenant:
		found.Severity, found.Doubt = finding.Warning, "The table has no tenant column, so this may be meant"
	case keyed && m.isGlobalByHabit(test):
		found.Severity, found.Doubt = finding.Warning, StaffByHabit
	case profile && keyed, optional && keyed:
		found.Severity, found.Doubt = finding.Warning, "The role may be meant for your own staff, but those who hold it belong to tenants"
	}
	return found
}

// looseOwnership finds a test that the caller owns, or is listed for, some row of the
// table that this one's rows belong to.
func (m *Model) looseOwnership(r *catalog.Relation, command catalog.Privilege, a *Admission, standing *Proof) Looseness {
	holder := standing.Holder()
	if holder == nil || standing.Inherited() || len(a.Ties) > 0 || namedLikeStaffTable(holder.Name.Name) ||
		slices.ContainsFunc(standing.Tests, func(t Test) bool { return !t.Inherited }) {
		return Looseness{}
	}
	if m.Ownership(holder.Name).IsProfile {
		// Having a profile may be what makes them staff, unless reads are kept to the one whom the row names.
		if !slices.ContainsFunc(m.Ownership(r.Name).UserColumns, func(u UserColumn) bool { return u.Table == holder.Name }) ||
			command == catalog.Select || m.ScopingPolicy(r) == nil || slices.ContainsFunc(m.Admissions(r, catalog.Select, m.Stranger().Role),
			func(read *Admission) bool { return len(read.Ties) == 0 }) {
			return Looseness{}
		}
		return Looseness{Severity: finding.Warning, Holder: "anybody with a row in " + holder.Name.String(),
			Doubt: "Each of them can read only their own"}
	}
	for _, c := range r.Columns {
		parent := linkOf(r, c.Name).Table
		if parent == holder.Name {
			return Looseness{Severity: finding.Error, Holder: "the owner of one row of " + holder.Name.String()}
		}
		if parent.Name != "" && !m.Ownership(r.Name).user(c.Name) && slices.ContainsFunc(holder.Columns, func(other *catalog.Column) bool {
			return linkOf(holder, other.Name).Table == parent && pairsAreUnique(holder, other.Name, standing.holders[0].column)
		}) {
			return Looseness{Severity: finding.Error, Holder: "anybody with one row in " + holder.Name.String()}
		}
	}
	return Looseness{}
}

// isStaffTest reports whether a standing picks out the service's own staff: by a
// role with such a name, or by a tenant that is fixed, absent or marked.
func (m *Model) isStaffTest(a *Admission, standing *Proof, row *logic.Row, member *Membership) bool {
	tenant := a.way.ClassOf(row, member.Tenant.Column)
	if tenant != nil && (tenant.Null || tenant.Values != nil || tenant.Any(func(t *logic.Term) bool { return t.Kind == logic.Claim })) {
		return true
	}
	return slices.ContainsFunc(standing.Tests, func(t Test) bool {
		return len(t.Values) > 0 && !slices.ContainsFunc(t.Values, func(v string) bool { return !m.IsStaffRole(v) }) ||
			namedLikeStaff(strings.TrimPrefix(t.Column, "is_")) ||
			t.Table != nil && t.Table.Name == member.Tenant.Table && !namedLikeLifecycle(t.Column) && !t.Inherited
	})
}

// globalFrom is how many tables must ask for a role with no tenant before that looks meant.
const globalFrom = 4

// isGlobalByHabit reports whether policies ask for a role in no particular tenant
// on many tables, and on more if some ask for it in the row's own.
func (m *Model) isGlobalByHabit(test Test) bool {
	return m.kept.habit(joinValues(test.Values))
}

func (m *Model) findHabit(values string) bool {
	tables, withinTenant := 0, false
	for _, r := range m.Relations() {
		seen := m.kept.observations(r)
		if withinTenant = withinTenant || slices.Contains(seen.tying, values); slices.Contains(seen.standing, values) {
			tables++
		}
	}
	return tables >= globalFrom && (!withinTenant || tables >= 2*globalFrom)
}

// usedWithinTenant reports whether some policy asks for the same role in the row's own tenant.
func (m *Model) usedWithinTenant(test Test) bool {
	return test.Table != nil && slices.ContainsFunc(m.reliancesOn(test.Table.Name), func(rel *reliance) bool {
		return rel.test != nil && rel.column == test.Column && len(rel.proof.Columns) > 0 && !rel.proof.Own &&
			slices.ContainsFunc(test.Values, func(v string) bool { return !m.IsStaffRole(v) && slices.Contains(rel.test.Values, v) })
	})
}

// MetadataKey returns the last part of the user_metadata path that an admission rests on.
func (a *Admission) MetadataKey() string { return cmp.Or(lastPart(a.Metadata), a.Metadata) }
