package synth

import (
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/lists"
)

type fillState int

const (
	empty fillState = iota
	filling
	filled
)

func (w *World) fillAll() {
	// Profiles go first: triggers on other tables mostly expect them.
	for _, t := range w.Tables {
		if t.perUser() && t.Ownership.IsProfile {
			w.fill(t)
		}
	}
	for _, t := range w.Tables {
		w.fill(t)
	}
}

// fill adds a table's rows, after those that they refer to.
func (w *World) fill(t *Table) {
	if t.state != empty {
		return
	}
	t.state = filling
	for _, l := range t.Links {
		late := t.Ownership.IsProfile && l.Kind == ToScope
		if l.Parent != nil && (l.Required() && l.enforced || !late && !l.Parent.blocked(map[*Table]bool{})) {
			w.fill(l.Parent)
		}
	}
	w.populate(t)
	t.state = filled
	w.settle(t)
	// Members come before the tenant's other rows, whose triggers may look for them.
	for _, m := range t.Ownership.Members {
		if members := w.tables[m.Table]; members != nil && !members.blocked(map[*Table]bool{}) {
			w.fill(members)
		}
	}
}

// blocked reports whether a table has to wait for one that is being filled.
func (t *Table) blocked(seen map[*Table]bool) bool {
	if t.state != empty || seen[t] {
		return t.state == filling
	}
	seen[t] = true
	return slices.ContainsFunc(t.Links, func(l *Link) bool { return l.Parent != nil && l.Required() && l.Parent.blocked(seen) })
}

func (w *World) ownerOf(t *Table, side Side) *Person {
	switch cast := w.casts[side]; {
	case t.privileged:
		return cast.extras[0]
	case len(t.Ownership.Members) > 0:
		return cast.Founder
	default:
		return cast.Author
	}
}

func (w *World) populate(t *Table) {
	// A made-up row in a table of permissions or settings would change what the policies mean.
	if len(t.seeded) > 0 && !t.Owned() && (w.consulted(t) || len(t.Links) > 0) {
		t.adoptSeeded()
		return
	}
	var problem error
	for _, spec := range w.specs(t) {
		if _, err := w.place(t, spec); err != nil && problem == nil {
			problem = err
		}
		if problem != nil && len(t.Rows) == 0 && spec.Side == B {
			break
		}
	}
	if len(t.RowsOf(A)) == 0 {
		t.adoptSeeded()
	}
	if len(t.RowsOf(A)) == 0 && problem != nil {
		t.Problem = problem.Error()
		return
	}
	w.placeVariants(t)
}

// consulted reports whether another table's policies read a table.
func (w *World) consulted(t *Table) bool {
	return slices.ContainsFunc(w.Tables, func(other *Table) bool { return other != t && other.PolicySource.Mentions(t.Name.Name) })
}

func (t *Table) adoptSeeded() {
	if !t.Ownership.Owned() {
		for _, row := range t.seeded[:min(len(t.seeded), 2)] {
			row.Side, t.Rows = A, append(t.Rows, row)
		}
	}
}

// specs lists a table's plain rows, with each side's main one first.
func (w *World) specs(t *Table) []Spec {
	people := []*Person{w.ownerOf(t, A), w.ownerOf(t, B)}
	if t.perUser() && !t.privileged && (t.Ownership.Membership != nil || w.isUserTable(t)) {
		people = lists.AppendNew(people, w.People...)
	}
	for _, p := range w.People {
		if p.Caller.Kind == access.Global && p.Caller.Table == t.Name {
			people = lists.AppendNew(people, p)
		}
	}
	if t.privileged && w.hasOrdinaryRole(t) {
		people = lists.AppendNew(people, w.Stranger)
	}
	var specs []Spec
	for _, p := range people {
		spec := Spec{Side: p.Side, User: p}
		seat := slices.IndexFunc(p.Seats, func(s Seat) bool { return s.Table == t })
		switch m := t.Ownership.Membership; {
		case p.Caller.Kind == access.Global && p.Caller.Table == t.Name:
			spec.Pins = t.Holding(p.Caller.Column, p.Caller.Value)
		case seat >= 0:
			spec.Pins = t.Holding(m.RoleColumn, p.Seats[seat].Role)
		case m != nil && t.Owner != nil && !t.Ownership.IsProfile:
			continue
		}
		specs = append(specs, spec)
	}
	return specs
}

// hasOrdinaryRole reports whether a plain row in a table of roles gives nothing, so that anybody may have one.
func (w *World) hasOrdinaryRole(t *Table) bool {
	ordinary := false
	for _, p := range w.People {
		if c := t.column(p.Caller.Column); p.Caller.Table == t.Name {
			if ordinary = c != nil && c.plain != nil && c.plain.Text != p.Caller.Value; !ordinary {
				return false
			}
		}
	}
	return ordinary
}

// isUserTable reports whether everybody needs a row in a table that has at most one for each user.
func (w *World) isUserTable(t *Table) bool {
	return w.consulted(t) || slices.ContainsFunc(w.Tables, func(other *Table) bool {
		return slices.ContainsFunc(other.Links, func(l *Link) bool { return l.Parent == t && l.Kind == ToUser })
	}) || slices.Equal(t.primaryKey, t.Owner.Columns)
}

func (w *World) placeVariants(t *Table) {
	cast := w.casts[A]
	extras := cast.extras
	specs := t.Variants(A)
	if t.varied && !t.perUser() && !t.privileged {
		specs = append(specs, Spec{Side: A, Minimal: true, Loose: true})
	}
	for _, spec := range specs {
		spec.User = w.ownerOf(t, A)
		if t.perUser() || t.Ownership.IsProfile {
			if len(extras) == 0 || !slices.ContainsFunc(spec.Traits, func(trait Trait) bool { return trait.Kind != Other }) {
				continue
			}
			spec.User, extras = extras[0], extras[1:]
		}
		// A variant that clashes with the plain row, or that a check forbids, is simply left out.
		if _, err := w.place(t, spec); err != nil && t.Owner != nil && !t.perUser() && t.inUniqueKey(t.Owner.Column()) {
			spec.User = cast.Partner
			_, _ = w.place(t, spec)
		}
	}
}

// settle sets the nullable foreign keys that were waiting for a table.
func (w *World) settle(parent *Table) {
	pending := w.deferred
	w.deferred = nil
	for _, d := range pending {
		if d.link.Parent != parent {
			w.deferred = append(w.deferred, d)
			continue
		}
		b := &binding{spec: d.spec, recipe: recipe{values: maps.Clone(d.row.Values)}}
		delete(b.values, d.link.Column())
		if values := w.refer(d.link, b, w.personFor(d.link, d.spec)); values != nil {
			w.amend(d.row, values)
		}
	}
}

// adoptSupplied takes the user's rows in the tables that we could not fill, and lets their children try again.
func (w *World) adoptSupplied() {
	for _, t := range w.Tables {
		if t.Problem == "" {
			continue
		}
		for _, row := range w.read(t, "true", mostSeeded) {
			row.Side = A
			for _, l := range t.Links {
				row.inherit(l, w.People)
			}
			t.Rows = append(t.Rows, row)
		}
		if t.Problem = ""; len(t.Rows) == 0 {
			t.state = empty
		}
	}
}

// inherit gives a row the side and the user that one of its links shows.
func (r *Row) inherit(l *Link, people []*Person) {
	value := r.Values[l.Column()]
	if l.Kind == ToScope && value.Same(l.ValueFor(B)) {
		r.Side = B
	}
	for _, p := range people {
		if named, ok := l.Naming(p); ok && l == r.Table.Owner && named.Same(value) {
			if r.User, r.Side = p, p.Side; r.Table.perUser() {
				p.rows[r.Table] = r
			}
		}
	}
}
