package synth

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A Spec says which row to make.
type Spec struct {
	// Side is the tenant that the row belongs to.
	Side Side
	// User goes in the owner column, and Maker in any other that says who made the row.
	User, Maker *Person
	// Parent takes the place of the side's plain row in its table.
	Parent *Row
	Traits []Trait
	// Pins are values that the row must have.
	Pins map[string]Value
	// Minimal leaves out all that it can, as an application would.
	Minimal bool
	// Loose also leaves out the parents that the row can do without.
	Loose bool
}

// A promise is the key of a row that a cycle of foreign keys needs before it exists.
type promise struct {
	table  *Table
	side   Side
	user   *Person
	column string
}

// A deferredLink is a nullable foreign key that waits for its table to be filled.
type deferredLink struct {
	row  *Row
	link *Link
	spec Spec
}

// A binding is a row whose links are being chosen.
type binding struct {
	recipe
	spec    Spec
	parent  *Row
	taken   []*Row // the rows that earlier links refer to
	waiting []*Link
	// unchecked says that a link refers to a promise.
	unchecked bool
}

// Draft makes up a row without storing it. It fails if a row that it must refer to is missing.
func (w *World) Draft(t *Table, spec Spec) (*Row, error) {
	b, err := w.bind(t, spec)
	if err != nil {
		return nil, err
	}
	return w.finish(t, b), nil
}

func (w *World) finish(t *Table, b *binding) *Row {
	row := &Row{Table: t, Side: b.spec.Side, User: b.spec.User, Parent: b.parent, Traits: b.spec.Traits, needed: map[string]bool{}}
	if b.spec.Parent != nil {
		row.Traits = slices.Concat(b.spec.Parent.Traits, row.Traits)
	}
	row.Values = w.compose(t, b.recipe)
	for _, l := range t.Links {
		if _, bound := b.values[l.Column()]; l.Parent == t && !bound {
			row.Values[l.Column()] = row.Values[l.RefColumns[l.main]]
		}
	}
	for _, c := range t.columns {
		_, settled := b.values[c.Name]
		// A default that a policy tests is named, since the plain row may not have it.
		differs := c.plain != nil && c.preset != nil && !c.preset.Same(row.Values[c.Name])
		row.needed[c.Name] = settled || differs || c.Default == nil && c.Identity == "" || t.inJointCheck(c.Name) && c.preset != nil
	}
	row.key = t.keyFor(row.Values, func(string) bool { return true })
	return row
}

// keyFor picks the columns that find a row, among those that stable accepts.
func (t *Table) keyFor(values map[string]Value, stable func(column string) bool) []string {
	usable := func(name string) bool { return t.column(name) != nil && stable(name) && !values[name].Null }
	keys := [][]string{t.primaryKey}
	for _, index := range t.Indexes {
		if index.Unique && index.Where == nil {
			keys = append(keys, index.Columns)
		}
	}
	for _, key := range keys {
		if len(key) > 0 && !slices.ContainsFunc(key, func(name string) bool { return !usable(name) }) {
			return key
		}
	}
	var key []string
	for _, c := range t.columns {
		comparable := c.kind.isText() || c.kind.isNumber() && c.kind.base != "real" || c.kind.base == "uuid" || len(c.choices) > 0
		if usable(c.Name) && (c.link != nil || comparable && c.kind.dimensions == 0) {
			key = append(key, c.Name)
		}
	}
	return key
}

func (w *World) bind(t *Table, spec Spec) (*binding, error) {
	serial := t.serial + 1
	if !w.frozen {
		t.serial++
	}
	b := &binding{spec: spec, recipe: recipe{
		values: map[string]Value{}, optional: map[string]bool{}, skip: map[string]int{}, minimal: spec.Minimal, serial: serial,
	}}
	for _, trait := range spec.Traits {
		maps.Copy(b.values, trait.Values)
	}
	maps.Copy(b.values, spec.Pins)
	for _, c := range t.columns {
		if value, has := w.promised[t.promise(spec, c.Name)]; has {
			b.values[c.Name] = value
		}
		if _, set := b.values[c.Name]; set || c.link != nil || !c.kind.isText() {
			continue
		}
		if c.Name == "email" && t.perUser() && spec.User != nil {
			b.values[c.Name] = Text(spec.User.Email)
		} else if emailColumn.in(c.Name) && inviteName.in(t.Name.Name) && len(t.RowsOf(spec.Side)) == 0 {
			b.values[c.Name] = Text(w.casts[spec.Side].Partner.Email)
		}
	}
	for _, l := range t.Links {
		if err := w.bindLink(l, b); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (t *Table) promise(spec Spec, column string) promise {
	if t.perUser() {
		return promise{table: t, user: spec.User, column: column}
	}
	return promise{table: t, side: spec.Side, column: column}
}

func (w *World) bindLink(l *Link, b *binding) error {
	open := slices.DeleteFunc(slices.Clone(l.Columns), func(name string) bool { _, set := b.values[name]; return set })
	essential := l == l.table.Owner || l.Kind == ToScope && l.Parent != l.table && b.spec.Side != Neither && !b.spec.Loose
	if len(open) == 0 && (len(l.Columns) == 1 || w.frozen) {
		return nil
	}
	person := w.personFor(l, b.spec)
	var values map[string]Value
	switch {
	case !l.Required() && !essential && !l.table.inJointCheck(l.Column()) && (l.Parent == l.table || b.minimal || l.Kind == ToScope || laterColumn.in(l.Column())):
	case l.Parent == nil && l.Kind == ToUser && person != nil:
		values = map[string]Value{l.Column(): person.identity(l.table.column(l.Column()))}
	case l.Parent == nil:
		values = map[string]Value{l.Column(): l.ValueFor(b.spec.Side)}
	default:
		values = w.refer(l, b, person)
	}
	if values == nil && l.Required() {
		if l.Parent == l.table || !l.enforced {
			return nil // the row refers to itself, or to nothing
		}
		return fmt.Errorf("it needs a row in %s, which has none", l.Parent.Name)
	}
	if values == nil && l.Parent != nil && l.Parent != l.table && l.Parent.state != filled && (essential || l.Kind == ToUser) {
		b.waiting = append(b.waiting, l)
	}
	for _, name := range open {
		if value, has := values[name]; has {
			b.values[name], b.optional[name] = value, l != l.table.Owner
		} else if !l.table.column(name).notNull {
			b.values[name] = Null
		}
	}
	return nil
}

func (w *World) personFor(l *Link, spec Spec) *Person {
	cast := w.casts[spec.Side]
	switch {
	case l == l.table.Owner || l.Kind != ToUser || l.table.Owner != nil && l.Column() == l.table.Owner.Column():
		return cmp.Or(spec.User, cast.Author)
	case spec.Maker != nil && (l.Authorship() || laterColumn.in(l.Column())):
		return spec.Maker
	case authorColumn.in(l.Column()) && l.table.Ownership.Membership == nil && (l.table.Owner == nil || !l.table.inJointCheck(l.Column())):
		return cmp.Or(spec.User, cast.Author)
	case authorColumn.in(l.Column()) && spec.User != cast.Founder:
		return cast.Founder
	case spec.User == cast.Partner:
		return cast.Author
	}
	return cast.Partner
}

// refer chooses the row that a link refers to, and returns the link's values, or nil.
func (w *World) refer(l *Link, b *binding, person *Person) map[string]Value {
	pins := map[string]Value{}
	for i, name := range l.Columns {
		if value, set := b.values[name]; set && !value.Null {
			pins[l.RefColumns[i]] = value
		}
	}
	parent := w.parentRow(l, b, person, pins)
	spec := Spec{Side: b.spec.Side, Pins: pins}
	if l.Parent.perUser() {
		spec.User = person
	}
	if parent == nil && !w.frozen && l.Parent != l.table && l.Parent.state == filled && len(l.Parent.Rows) > 0 && (l.Required() || l == l.table.Owner) {
		parent = w.placeParent(l.Parent, spec)
	}
	values := map[string]Value{}
	switch {
	case parent != nil:
		for i, name := range l.Columns {
			values[name] = parent.Values[l.RefColumns[i]]
		}
		if b.taken = append(b.taken, parent); l.Kind == ToScope && (b.parent == nil || parent == b.spec.Parent) {
			b.parent = parent
		}
	case l.Required() && l.Parent != l.table && l.Parent.state == filling:
		for i, name := range l.Columns {
			values[name] = w.promiseKey(l.Parent, spec, l.RefColumns[i])
		}
		b.unchecked = true
	default:
		return nil
	}
	return values
}

func (w *World) parentRow(l *Link, b *binding, person *Person, pins map[string]Value) *Row {
	var candidates []*Row
	switch own := person.Row(l.Parent); {
	case b.spec.Parent != nil && b.spec.Parent.Table == l.Parent && !slices.Contains(b.taken, b.spec.Parent):
		candidates = append([]*Row{b.spec.Parent}, l.Parent.Rows...)
	case own != nil && (l.Kind == ToUser || own.Side == b.spec.Side):
		candidates = []*Row{own}
	case l.Kind == ToUser && (l == l.table.Owner || len(l.Columns) > 1):
		// Another user's row would make the new one theirs.
	case l.Kind == ToShared:
		candidates = slices.Concat(l.Parent.seeded, l.Parent.RowsOf(b.spec.Side), l.Parent.Rows)
	default:
		candidates = l.Parent.RowsOf(b.spec.Side)
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(row *Row) bool {
		return slices.ContainsFunc(l.RefColumns, func(name string) bool {
			pin, pinned := pins[name]
			return row.Values[name].Null || pinned && !pin.Same(row.Values[name])
		})
	})
	// Two links to one table, such as the ends of a transfer, mostly have to differ.
	fresh := slices.IndexFunc(candidates, func(row *Row) bool { return !slices.Contains(b.taken, row) })
	distinct := l.Kind != ToUser && len(pins) < len(l.Columns) && l.table.inJointCheck(l.Column())
	switch {
	case distinct && fresh >= 0:
		return candidates[fresh]
	case len(candidates) == 0 || distinct && !w.frozen && l.Required():
		return nil
	}
	return candidates[0]
}

// placeParent adds a row that only a child needs.
func (w *World) placeParent(t *Table, spec Spec) *Row {
	if spec.User == nil {
		spec.User = w.ownerOf(t, spec.Side)
	}
	if t.privileged {
		spec.User.Privileged, spec.User.staffOf = true, append(spec.User.staffOf, t)
	}
	t.state = filling // stops a cycle from making rows for ever
	defer func() { t.state = filled }()
	row, _ := w.place(t, spec) // the child reports that it has no parent
	return row
}

func (w *World) promiseKey(t *Table, spec Spec, name string) Value {
	key := t.promise(spec, name)
	if _, has := w.promised[key]; !has {
		t.serial++
		if c := t.column(name); c.link != nil && c.link.Kind == ToUser && spec.User != nil {
			w.promised[key] = spec.User.identity(c)
		} else {
			w.promised[key] = w.options(c, recipe{serial: t.serial})[0]
		}
	}
	return w.promised[key]
}
