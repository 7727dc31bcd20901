package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const mostDrafts = 5

// outsiders lists the callers who have no tie to side A.
func (r *run) outsiders(t *synth.Table) []*synth.Person {
	people := []*synth.Person{r.Anon, r.Stranger}
	if r.Anon.Caller.Role == "" {
		people = people[1:]
	}
	other := r.Cast(synth.B)
	for _, p := range slices.Concat(other.Members, []*synth.Person{other.Founder, other.Author}) {
		if t == nil && !p.Privileged || t != nil && !p.TrustedOn(t) && r.bearsOn(p, t) {
			people = append(people, p)
		}
	}
	for _, p := range r.globals(synth.B, t) {
		if r.tenantRoles[p.Caller.Name] {
			people = append(people, p)
		}
	}
	return people
}

// insiders lists the holders of roles in side A, and of global ones.
func (r *run) insiders(t *synth.Table) []*synth.Person {
	members := slices.DeleteFunc(slices.Clone(r.Cast(synth.A).Members), func(p *synth.Person) bool { return !r.bearsOn(p, t) })
	return slices.Concat(members, r.globals(synth.A, t), r.globals(synth.Neither, t))
}

func (r *run) globals(side synth.Side, t *synth.Table) []*synth.Person {
	return slices.DeleteFunc(slices.Clone(r.People), func(p *synth.Person) bool {
		return p.Side != side || p.Caller.Kind != access.Global || t != nil && !r.bearsOn(p, t)
	})
}

// bearsOn reports whether a person's role can make a difference on a table.
func (r *run) bearsOn(p *synth.Person, t *synth.Table) bool {
	source := r.Table(p.Caller.Table)
	return source == nil || source == t || p.Caller.Claim != "" || t.PolicySource.Mentions(source.Name.Name) || source.Tenant() != nil && slices.Contains(t.Lineage(), source.Tenant()) ||
		slices.ContainsFunc(r.Model.Callers(t.Name), func(c access.Caller) bool { return c.Table == source.Name }) ||
		slices.ContainsFunc(r.Model.Expectations(t.Name), func(e access.Expectation) bool { return e.Caller == p.Caller.Name })
}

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

type draftKey struct {
	table  *synth.Table
	person *synth.Person
}

// draftsFor returns new rows for side A in a person's own name. What a member
// adds to a membership table is a newcomer.
func (r *run) draftsFor(t *synth.Table, p *synth.Person) []*synth.Row {
	if drafts, made := r.drafts[draftKey{t, p}]; made {
		return drafts
	}
	spec := synth.Spec{Side: synth.A, User: p, Maker: p}
	switch m := t.Ownership.Membership; {
	case p == r.Anon && t.Owner != nil && !t.Owner.Required():
		spec.User, spec.Maker, spec.Pins = nil, nil, map[string]synth.Value{t.Owner.Column(): synth.Null}
	case p == r.Anon:
		spec.User, spec.Maker = r.Cast(synth.A).Author, nil
	case m != nil && t.Ownership.IsProfile:
		spec.Side = p.Side
	case m != nil && p.Side == synth.A:
		spec.User = r.Newcomer
	}
	r.drafts[draftKey{t, p}] = r.draftVariants(t, spec)
	return r.drafts[draftKey{t, p}]
}

// draftVariants drafts a plain row, and those that differ in ways that a policy may ask for.
func (r *run) draftVariants(t *synth.Table, plain synth.Spec) []*synth.Row {
	plain.Minimal = true
	specs := []synth.Spec{plain}
	for _, variant := range t.Variants(plain.Side) {
		if variant.Parent != nil || slices.ContainsFunc(variant.Traits, func(trait synth.Trait) bool { return tests(t, trait) }) {
			spec := plain
			spec.Parent, spec.Traits = variant.Parent, variant.Traits
			specs = append(specs, spec)
		}
	}
	specs = specs[:min(len(specs), mostDrafts)]
	if slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool { return !c.NotNull && t.InsertSource.Mentions(c.Name) }) || hasTrigger(t, catalog.Insert) {
		plain.Minimal = false
		specs = append(specs, plain)
	}
	var drafts []*synth.Row
	for _, spec := range specs {
		if draft, err := r.Draft(t, spec); err == nil {
			drafts = append(drafts, draft)
		}
	}
	return drafts
}

func tests(t *synth.Table, trait synth.Trait) bool {
	for column := range trait.Values {
		if t.InsertSource.Mentions(column) {
			return trait.Kind != synth.Ended
		}
	}
	return false
}

// personal reports whether a table's rows belong to a user and to nothing else.
func personal(t *synth.Table) bool {
	return t.Owner != nil && (len(t.Scopes()) == 0 || t.Ownership.IsProfile && t.Ownership.Membership != nil)
}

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
	return slices.DeleteFunc(slices.Clone(o.reached), func(row *synth.Row) bool { return slices.Contains(other.reached, row) })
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
