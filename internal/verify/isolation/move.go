package isolation

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// editors lists one request for each caller of side A who may be able to update a row, the least trusted first.
func (r *run) editors(t *synth.Table) []request {
	var editors []request
	if s := r.self(t); s != nil && len(s.rows) > 0 && !r.isStaff(s.person) {
		row := s.rows[0]
		if o := r.selfCell(t, s, catalog.Update); o.allowed() {
			row = o.reached[0]
		}
		own := r.request(t, s.person, []*synth.Row{row})
		if s.drafts {
			own = own.after(storing(row))
		}
		editors = append(editors, own)
	}
	for _, p := range r.ranked(t) {
		if own := p.Row(t); own != nil && (len(editors) == 0 || editors[0].as != p) {
			editors = append(editors, r.request(t, p, []*synth.Row{own}))
		}
		if o := r.cell(t, catalog.Update, p); o.allowed() {
			editors = append(editors, r.request(t, p, o.reached[:1]))
		} else if o.err != nil && len(o.tried) > 0 {
			editors = append(editors, r.request(t, p, o.tried[:1])) // only the new row was refused
		}
	}
	// The other party to a row, such as a message's recipient, may be able to update it too.
	partner := r.Cast(synth.A).Partner
	if row := t.RowsOf(synth.A)[0]; row.User != partner && row.Names(partner) && personal(t) {
		editors = append(editors, r.request(t, partner, []*synth.Row{row}))
	}
	return slices.DeleteFunc(editors, func(q request) bool { return !q.may(catalog.Update, "") })
}

// set changes some columns of the request's row, and sees whether one more row has those values.
func (q request) set(values map[string]synth.Value) *outcome {
	o := q.change(values, q.counted(values, slices.Sorted(maps.Keys(values))...))
	q.reportError(q.table.Relation, catalog.Update, q.as, o)
	return o
}

// tryMoving changes whose a row is: its owner, and its tenant.
func (r *run) tryMoving(t *synth.Table) {
	if r.failed(t, OutsiderReaches, catalog.Update) {
		r.Facts[Fact{t.Name.String(), Forgeable, catalog.Update}] = Shown
		return
	}
	for _, q := range r.editors(t) {
		for _, l := range identityLinks(t) {
			q.tryReassigning(l)
		}
		q.tryLeavingTenant()
	}
	r.tryTaking(t)
}

func (q request) tryReassigning(l *synth.Link) {
	t, row := q.table, q.rows[0]
	current := slices.IndexFunc(q.People, func(p *synth.Person) bool {
		value, ok := l.Naming(p)
		return ok && value.Same(row.Values[l.Column()])
	})
	var holder *synth.Person
	if current >= 0 {
		holder = q.People[current]
	}
	other, _ := q.victim(l, holder, q.as)
	heirs := []*synth.Person{other, q.as}
	if l == t.Owner && t.Ownership.Membership != nil {
		if q.cell(t, catalog.Insert, q.as).allowed() && !t.Ownership.IsProfile {
			return // they may add whom they like
		}
		heirs = []*synth.Person{q.Newcomer}
	}
	for _, heir := range heirs {
		value, ok := l.Naming(heir)
		if !ok || heir == holder {
			continue
		}
		o := q.set(map[string]synth.Value{l.Column(): value})
		f := Failure{
			Claim: Forgeable, Object: t.Name, Commands: catalog.Update, Detail: l.Column() + " update", Severity: finding.Warning,
			Message: fmt.Sprintf("{who} can change whose a row of %s is: nothing keeps %s as it was", t.Name, l.Column()),
			Help:    "grant update on the other columns only, or refuse the change in a trigger",
			Fold:    "tables let an update change who a row is said to be from",
		}
		if o.allowed() && q.reliedOn(l, holder) {
			f.Severity, f.Fold = finding.Error, ""
		}
		if q.forbid(q.soften(f, q.as), q.as, "change "+l.Column()+" to "+heir.Name, o); o.allowed() {
			return
		}
	}
}

// reliedOn reports whether the project shows that a user column must be true: it
// grants access by it, declares the table's access, or checks the column on insert.
func (q request) reliedOn(l *synth.Link, holder *synth.Person) bool {
	t := q.table
	onInsert := q.Facts[Fact{t.Name.String(), Forgeable, catalog.Insert}]
	checked := onInsert == Disproved || onInsert == Unclear
	switch {
	case l != t.Owner:
		return t.Ownership.Membership == nil && (l.Grants || q.declared(t.Name) && checked)
	case !l.Authorship() && holder != q.as && onInsert == Shown && !q.failed(t, Forgeable, catalog.Insert):
		return false // they may add a row about anybody
	case !l.Authorship() && holder != q.as && !plainUser.MatchString(synth.Snake(l.Column())) && !l.Grants:
		return false
	}
	return l.Grants || q.declared(t.Name) || checked && q.insertsWork(t)
}

func (r *run) insertsWork(t *synth.Table) bool {
	return slices.ContainsFunc(r.inserters(t), func(p *synth.Person) bool { return r.cell(t, catalog.Insert, p).allowed() })
}

// placeIn returns the values that put a row of a table under a side's parents, by all of some links.
func (r *run) placeIn(t *synth.Table, side synth.Side, links ...*synth.Link) map[string]synth.Value {
	values := map[string]synth.Value{}
	rows := t.RowsOf(side)
	if len(rows) == 0 {
		return values
	}
	for _, l := range links {
		for _, column := range l.Columns {
			if value := rows[0].Values[column]; !value.Null && (t.Owner == nil || column != t.Owner.Column()) {
				values[column] = value
			}
		}
	}
	return values
}

func (q request) tryLeavingTenant() {
	t := q.table
	values := q.placeIn(t, synth.B, t.Scopes()...)
	if len(values) == 0 || t.Ownership.Membership == nil && q.cell(t, catalog.Insert, q.Stranger).allowed() || !q.sharedWithTenant(t) {
		return
	}
	o := q.set(values)
	// A grant may leave only some of the columns open.
	for _, l := range t.Scopes() {
		if one := q.placeIn(t, synth.B, l); l.IsTenant() && len(one) > 0 && len(one) < len(values) && o.err != nil && q.onlyTenant(l) {
			o.add(q.set(one))
		}
	}
	f := Failure{
		Claim: Movable, Object: t.Name, Commands: catalog.Update,
		Message: fmt.Sprintf("{who} can move a row of %s to a tenant or a parent that is not theirs, by changing %s", t.Name, columnList(values)),
		Help:    "check the new row's tenant in the update policy, or grant update on the other columns only",
	}
	if t.Ownership.Membership != nil {
		f.Message = fmt.Sprintf("{who} can get into another tenant, by changing %s in a row of %s", columnList(values), t.Name)
	}
	q.forbid(q.soften(f, q.as), q.as, "move "+q.rows[0].User.Name+"'s row to another tenant", o)
}

// onlyTenant reports whether a link is all that says which tenant a row is in.
func (q request) onlyTenant(l *synth.Link) bool {
	return !slices.ContainsFunc(q.table.Scopes(), func(other *synth.Link) bool { return other != l && other.IsTenant() })
}

// tryTaking has an outsider make a row their own, which passes a policy that checks only the new row.
func (r *run) tryTaking(t *synth.Table) {
	for _, p := range r.outsiders(t) {
		o := r.cell(t, catalog.Update, p)
		if p == r.Anon || o.verdict != refused || o.err == nil || !r.holds(p, t.Relation, catalog.Update, "") {
			continue
		}
		values := map[string]synth.Value{}
		if p.Side == synth.B {
			values = r.placeIn(t, synth.B, t.Scopes()...)
		}
		if t.Owner != nil {
			if value, ok := t.Owner.Naming(p); ok {
				values[t.Owner.Column()] = value
			}
		}
		if len(values) == 0 {
			continue
		}
		q := r.request(t, p, o.tried[:1])
		taken := q.change(values, q.stored(wholeRow))
		r.note(Fact{t.Name.String(), claimOf(p), catalog.Update}, taken)
		r.forbid(Failure{
			Claim: OutsiderReaches, Object: t.Name, Commands: catalog.Update, Detail: "take",
			Message: fmt.Sprintf("{who} can take other people's rows of %s, by setting %s to their own", t.Name, columnList(values)),
			Help:    "test the stored row in the update policy's USING clause, and not only the new one in WITH CHECK",
		}, p, "take a row", taken)
	}
}

// tryLinking has side B point one column of a row of its own at side A. That
// matters if it opens A's row to them, or puts their row before A's people.
func (r *run) tryLinking(t *synth.Table) {
	if t.Ownership.Membership != nil || r.failed(t, OutsiderReaches, catalog.Insert) || r.cell(t, catalog.Insert, r.Stranger).allowed() && !personal(t) && len(t.Scopes()) > 1 {
		return
	}
	attacker, victim := r.Cast(synth.B).Founder, r.Cast(synth.A).Founder
	for _, l := range t.Scopes() {
		pins := r.placeIn(t, synth.A, l)
		if len(pins) == 0 || len(l.Columns) > 1 || attacker.Privileged || victim.Privileged {
			continue
		}
		draft, err := r.Draft(t, synth.Spec{Side: synth.B, User: attacker, Maker: attacker, Pins: pins, Minimal: true})
		if err != nil {
			continue
		}
		q := r.request(t, attacker, []*synth.Row{draft})
		insert := q.act(draft.RequestSQL(func(column string) bool { return q.may(catalog.Insert, column) }))
		f := Failure{Claim: Movable, Object: t.Name, Commands: catalog.Insert, Detail: l.Column(), Help: "check in the insert policy that the caller may use the row that " + l.Column() + " names"}
		if parent := l.Parent; parent != nil && slices.Contains(r.tables, parent) && parent.PolicySource.Mentions(t.Name.Name) {
			f.Message = fmt.Sprintf("{who} can open other people's rows of %s, by adding a row to %s whose %s names them", parent.Name, t.Name, l.Column())
			look := r.request(parent, attacker, parent.RowsOf(synth.A)[:1]).reading(probe.Look)
			r.forbid(f, attacker, "gain access through "+l.Column(), q.probe(insert, look))
		}
		if len(t.Scopes()) > 1 && !r.failed(t, Movable, catalog.Insert) && !r.cell(t, catalog.Select, r.Stranger).allowed() {
			if f.Message = fmt.Sprintf("{who} can put a row of %s before another tenant's users, by naming their %s", t.Name, l.Column()); !l.IsTenant() {
				f.Severity = finding.Warning
			}
			count := "select count(*) from " + t.SQL()
			r.forbid(f, attacker, "plant a row through "+l.Column(), q.probe(insert, probe.Step{Kind: probe.Look, As: victim, SQL: "select array[(" + count + ")]::text[]", Plain: count}))
		}
	}
}
