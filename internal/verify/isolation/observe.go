package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

type cell struct {
	table   *synth.Table
	command catalog.Privilege
	person  *synth.Person
}

type settlement struct {
	table   *synth.Table
	command catalog.Privilege
	role    string
}

func (r *run) observe(t *synth.Table) {
	for _, p := range slices.Concat(r.outsiders(t), r.insiders(t)) {
		for _, command := range commands {
			r.cell(t, command, p)
		}
	}
}

// cell returns what a person can do to side A's rows that do not name them.
func (r *run) cell(t *synth.Table, command catalog.Privilege, p *synth.Person) *outcome {
	if o := r.cells[cell{t, command, p}]; o != nil {
		return o
	}
	// Postgres looks at grants, and expands policies, before it knows who is asking.
	shared := settlement{t, command, p.Caller.Role}
	o := r.settled[shared]
	if o == nil {
		o = r.request(t, p, r.targets(t, command, p)).do(command)
		if o.verdict == failed && o.recursed() || o.verdict == refused && !r.couldPass(t, command, p) {
			r.settled[shared] = o
		}
	}
	r.cells[cell{t, command, p}] = o
	return o
}

// couldPass reports whether a caller's database role has the grant, and a policy that might admit them.
func (r *run) couldPass(t *synth.Table, command catalog.Privilege, p *synth.Person) bool {
	role := p.Caller.Role
	return role != "" && r.holds(p, t.Relation, command, "") && (!t.RLS || r.Catalog.ActsAs(role, t.Relation.Owner) || r.Catalog.Roles[role].BypassRLS ||
		slices.ContainsFunc(t.Policies, func(policy *catalog.Policy) bool { return policy.Permissive && r.Model.Applies(policy, role, command) }))
}

// targets returns the rows that a person's request aims at.
func (r *run) targets(t *synth.Table, command catalog.Privilege, p *synth.Person) []*synth.Row {
	if command == catalog.Insert {
		return r.draftsFor(t, p)
	}
	cast := r.Cast(synth.A)
	rows := slices.DeleteFunc(t.RowsOf(synth.A), func(row *synth.Row) bool { return row.User == p && t.Owner != nil })
	if t.Ownership.Membership == nil && !t.Ownership.IsProfile {
		return rows
	}
	// Everybody has a row here. Those of a few ordinary people stand for the rest.
	few := slices.DeleteFunc(slices.Clone(rows), func(row *synth.Row) bool {
		return row.User != cast.Author && len(row.Traits) == 0 && (row.User == nil || !slices.Contains(cast.Members, row.User) || t.Ownership.Membership == nil)
	})
	if len(few) == 0 {
		return rows
	}
	return few
}

// personal reports whether a table's rows belong to a user and to nothing else.
func personal(t *synth.Table) bool {
	return t.Owner != nil && (len(t.Scopes()) == 0 || t.Ownership.IsProfile && t.Ownership.Membership != nil)
}
