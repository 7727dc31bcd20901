package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// powers lists what a person was seen to do to other people's rows and a stranger was not.
func (r *run) powers(p *synth.Person) []cell {
	powers, known := r.ranks[p]
	if known {
		return slices.Clone(powers)
	}
	for _, t := range r.tables {
		for _, command := range commands {
			o := r.cells[cell{t, command, p}]
			if o != nil && (command != catalog.Insert || !personal(t)) && len(beyond(o, r.cell(t, command, r.Stranger), command)) > 0 {
				powers = append(powers, cell{t, command, nil})
			}
		}
	}
	r.ranks[p] = powers
	return slices.Clone(powers)
}

// beyond lists the rows that one outcome reached and another did not.
func beyond(o, other *outcome, command catalog.Privilege) []*synth.Row {
	// Writes stop at the first private row that they reach, and drafts are each caller's own.
	if command != catalog.Select && other.allowed() && (!other.onlyPublished() || o.onlyPublished()) {
		return nil
	}
	return lists.Filter(o.reached, func(row *synth.Row) bool { return !slices.Contains(other.reached, row) })
}

// ranked lists side A's members that bear on a table, those who can do least first.
func (r *run) ranked(t *synth.Table) []*synth.Person {
	return r.byPower(slices.DeleteFunc(r.insiders(t), r.isStaff))
}

func (r *run) byPower(members []*synth.Person) []*synth.Person {
	rank := map[*synth.Person]int{}
	for _, p := range members {
		rank[p] = len(r.powers(p))
	}
	slices.SortStableFunc(members, func(a, b *synth.Person) int { return rank[a] - rank[b] })
	return members
}

func (r *run) isStaff(p *synth.Person) bool { return p.Privileged && !r.tenantRoles[p.Caller.Name] }

// findTenantRoles finds the role claims that somewhere give more than
// membership does, but only to the holder whose token names the row's tenant.
func (r *run) findTenantRoles() {
	members := r.Cast(synth.A).Members
	for _, there := range r.globals(synth.B, nil) {
		twins := r.globals(synth.A, nil)
		here := twins[slices.IndexFunc(twins, func(p *synth.Person) bool { return p.Caller == there.Caller })]
		for _, power := range r.powers(here) {
			common := !slices.ContainsFunc(members, func(p *synth.Person) bool { return !r.cell(power.table, power.command, p).allowed() })
			if !common && r.cell(power.table, power.command, there).refused() {
				r.tenantRoles[there.Caller.Name] = true
			}
		}
	}
}

const fewestStaffTables = 5

// looksStaffOnly reports whether the app opens its tables to every signed-in user, and keeps none apart.
func (r *run) looksStaffOnly() bool {
	open := 0
	for _, t := range r.tables {
		switch stranger := r.cell(t, catalog.Select, r.Stranger); {
		case stranger.allowed() && t.RLS && !r.cell(t, catalog.Select, r.Anon).allowed():
			open++
		case stranger.refused() && !t.Ownership.IsProfile && t.Owned() && len(t.Policies) > 0 && r.cell(t, catalog.Select, r.Cast(synth.A).Founder).allowed():
			return false
		}
	}
	return open >= fewestStaffTables
}
