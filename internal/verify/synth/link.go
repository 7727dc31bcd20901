package synth

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// A LinkKind says what a link refers to.
type LinkKind int

// The kinds of link.
const (
	// ToShared refers to a row that is nobody's, such as a plan or a country.
	ToShared LinkKind = iota
	ToUser
	// ToScope refers to a tenant, or to a row that a user or a tenant owns.
	ToScope
)

// A Link is a foreign key, or a column that serves as one.
type Link struct {
	Kind                LinkKind
	Columns, RefColumns []string
	// Parent is nil when the value comes from the caller's token alone.
	Parent *Table
	// Grants says that a policy admits the user whom the column names.
	Grants bool

	table    *Table
	enforced bool
	// main is the column that tells the link from the others that share its columns.
	main int
}

// Column returns the link's own column. Any others of a composite key repeat the tenant.
func (l *Link) Column() string { return l.Columns[l.main] }

// Authorship reports whether a user column is named for who made the row.
func (l *Link) Authorship() bool {
	return l.Kind == ToUser && authorColumn.in(l.Column()) && !laterColumn.in(l.Column())
}

// Assignable reports whether a user column is named for somebody other than who made the row.
func (l *Link) Assignable() bool {
	return laterColumn.in(l.Column()) || subjectColumn.in(l.Column()) && !l.Authorship()
}

// IsTenant reports whether the access model takes the link for the row's tenant or owning parent.
func (l *Link) IsTenant() bool {
	own := l.table.Ownership
	names := func(other access.Link) bool { return slices.Contains(l.Columns, other.Column) }
	return slices.ContainsFunc(own.TenantColumns, names) || own.Parent != nil && names(*own.Parent) ||
		own.Membership != nil && names(own.Membership.Tenant)
}

// Required reports whether the link cannot be null.
func (l *Link) Required() bool {
	return !slices.ContainsFunc(l.Columns, func(name string) bool { return !l.table.column(name).notNull })
}

// Naming returns what a user column holds when it names p, if it can.
func (l *Link) Naming(p *Person) (Value, bool) {
	if p == nil {
		return Null, false
	}
	if l.Parent == nil {
		return p.identity(l.table.column(l.Column())), true
	}
	if row := p.rows[l.Parent]; row != nil {
		return row.Values[l.RefColumns[l.main]], true
	}
	return Null, false
}

func (w *World) planLinks(t *Table) {
	for _, c := range t.Constraints {
		if c.Kind == catalog.ForeignKey && (w.tables[c.References] == nil || !w.tables[c.References].IsPartition) {
			w.addLink(t, c.Columns, c.References, c.RefColumns, true)
		}
	}
	own := t.Ownership
	implied := slices.Clone(own.TenantColumns)
	for _, user := range own.UserColumns {
		implied = append(implied, user.Link)
	}
	if own.Parent != nil {
		implied = append(implied, *own.Parent)
	}
	if own.Membership != nil {
		implied = append(implied, own.Membership.Tenant, access.Link{Column: own.Membership.UserColumn})
	}
	for _, l := range implied {
		if c := t.column(l.Column); c != nil && c.link == nil && c.kind.dimensions == 0 {
			w.addLink(t, []string{l.Column}, l.Table, []string{l.RefColumn}, false)
		}
	}
	for _, c := range t.columns {
		if parent := w.namedBy(t, c); parent != nil {
			w.addLink(t, []string{c.Name}, parent.Name, parent.primaryKey, false)
		}
	}
}

// namedBy finds the table that a column such as project_id means, though it has no foreign key.
func (w *World) namedBy(t *Table, c *column) *Table {
	stem, isKey := strings.CutSuffix(Snake(c.Name), "_id")
	if !isKey || c.link != nil {
		return nil
	}
	for _, name := range []string{stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies", stem} {
		parent := w.tables[catalog.Name{Schema: t.Name.Schema, Name: name}]
		if parent != nil && parent != t && len(parent.primaryKey) == 1 && parent.column(parent.primaryKey[0]).Type == c.Type {
			return parent
		}
	}
	return nil
}

func (w *World) addLink(t *Table, columns []string, parent catalog.Name, refColumns []string, enforced bool) {
	if slices.ContainsFunc(columns, func(name string) bool { return t.column(name) == nil }) {
		return
	}
	if r := w.Catalog.Relations[parent]; enforced && r != nil && w.tables[parent] == nil && r.IsTable() {
		w.planPlatformTable(r)
	}
	l := &Link{Columns: columns, RefColumns: refColumns, Parent: w.tables[parent], table: t, enforced: enforced}
	if !enforced && l.Parent != nil && (l.Parent == t || l.Parent.column(refColumns[0]) == nil) {
		l.Parent = nil
	}
	for _, name := range columns {
		if c := t.column(name); c.link == nil || len(c.link.Columns) > len(columns) {
			c.link = l
		}
	}
	t.Links = append(t.Links, l)
}

// planPlatformTable plans a table such as storage.objects, which gets rows only because the project's refer to it.
func (w *World) planPlatformTable(r *catalog.Relation) {
	t := w.planTable(r)
	w.planLinks(t)
	for _, l := range t.Links {
		w.classify(l)
	}
	w.planChecks(t)
	w.readSeeded(t)
}

func (w *World) classifyLinks() {
	for _, t := range w.Tables {
		for _, l := range t.Links {
			if w.classify(l); l.Kind == ToScope && l.Parent != nil && !l.Parent.Ownership.Owned() {
				l.Parent.IsTenant = true
			}
		}
		if t.chooseOwner(); t.Owner == nil {
			t.Ownership.Membership = nil // we could put nobody in it
		}
	}
	for _, t := range w.Tables {
		for _, l := range t.Links {
			if l.Kind == ToShared && l.Parent != nil && l.Parent.Owned() {
				l.Kind = ToScope
			}
		}
		// Composite keys go first, so that the single ones agree with them, and the tenant before its rows.
		slices.SortStableFunc(t.Links, func(a, b *Link) int { return a.order() - b.order() })
	}
}

func (l *Link) order() int {
	switch {
	case l.Kind == ToScope && l.IsTenant() && len(l.Columns) == 1:
		return 0
	case l == l.table.Owner && len(l.Columns) == 1:
		return 1
	case l.Kind == ToScope:
		return 2
	}
	return 3
}

func (w *World) classify(l *Link) {
	own := l.table.Ownership
	for i, name := range l.Columns {
		isTenant := slices.ContainsFunc(own.TenantColumns, func(tenant access.Link) bool { return tenant.Column == name })
		if l.table.column(name).link == l && (!isTenant || l.main == 0 && i == 0) {
			l.main = i
		}
	}
	user := slices.IndexFunc(own.UserColumns, func(c access.UserColumn) bool { return c.Column == l.Column() })
	member := own.Membership != nil && own.Membership.UserColumn == l.Column()
	personal := l.Parent == nil || l.Parent == w.users || l.Parent.Ownership.Membership != nil ||
		l.Parent.Ownership.IsProfile && len(l.Parent.Ownership.Members) == 0
	switch {
	case l.Parent != nil && l.Parent == w.users, (user >= 0 || member) && personal:
		l.Kind, l.Grants = ToUser, member || user >= 0 && own.UserColumns[user].Grants
	case l.IsTenant() || user >= 0:
		l.Kind = ToScope
	}
}

func (t *Table) chooseOwner() {
	var candidates []*Link
	add := func(name string) {
		if c := t.column(name); c != nil && c.link != nil && c.link.Kind == ToUser {
			candidates = append(candidates, c.link)
		}
	}
	if m := t.Ownership.Membership; m != nil {
		if add(m.UserColumn); len(candidates) > 0 {
			t.Owner = candidates[0]
			return
		}
	}
	for _, c := range t.Ownership.UserColumns {
		add(c.Column)
	}
	if i := slices.IndexFunc(candidates, func(l *Link) bool { return !l.Assignable() }); len(candidates) > 0 {
		t.Owner = candidates[max(i, 0)]
	}
}

// tenantValue is what a tenant column holds when no table lists the tenants.
func tenantValue(c *column, side Side) Value {
	if c.kind.isNumber() {
		return Text(strconv.Itoa(7000 + int(side)))
	}
	if c.kind.length > 0 && c.kind.length < uuidLength {
		return Text("tenant-" + side.String())
	}
	return Text(uuidFor("tenant " + side.String()))
}
