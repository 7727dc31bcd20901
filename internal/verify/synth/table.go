package synth

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var usersName = catalog.Name{Schema: "auth", Name: "users"}

// A Table is a table, what its columns mean, and the rows in it.
type Table struct {
	*catalog.Relation
	Ownership access.Ownership
	Links     []*Link
	// IsTenant says that other tables have it as their tenant, even if it has no members or owner.
	IsTenant bool
	// Owner is the user column that says whose a row is, or nil.
	Owner *Link
	Rows  []*Row
	// Problem says why the table has no rows.
	Problem string
	// Unvalidated says that a trigger refused our rows, so they went in without it.
	Unvalidated bool
	// PolicySource is what the table's policies say, and InsertSource what those for an insert do.
	PolicySource, InsertSource *Source

	columns    []*column
	primaryKey []string
	joint      []condition // the checks on several columns
	variants   []Trait
	// privileged marks a table in which a row may make its user an administrator.
	privileged bool
	// varied asks for a row in every state, whether or not it bears on access.
	varied bool
	// seeded are the rows that the migrations left.
	seeded  []*Row
	state   fillState
	serial  int
	changes []Change
}

// SQL returns the table's quoted name.
func (t *Table) SQL() string { return sqlast.Quoted(t.Name) }

// RowsOf lists the rows of one side.
func (t *Table) RowsOf(side Side) []*Row {
	return lists.Filter(t.Rows, func(r *Row) bool { return r.Side == side })
}

// Owned reports whether the table's rows are some user's or tenant's.
func (t *Table) Owned() bool { return t.Ownership.Owned() || t.IsTenant }

// Scopes lists the links to the rows that a row belongs to.
func (t *Table) Scopes() []*Link {
	return lists.Filter(t.Links, func(l *Link) bool { return l.Kind == ToScope && l.Parent != t })
}

// Lineage lists the table and those that its rows belong to, nearest first.
func (t *Table) Lineage() []*Table {
	lineage := []*Table{t}
	for i := 0; i < len(lineage); i++ {
		for _, l := range lineage[i].Scopes() {
			if l.Parent != nil {
				lineage = lists.AppendNew(lineage, l.Parent)
			}
		}
	}
	return lineage
}

// IsLink reports whether a column refers to a user or to another row.
func (t *Table) IsLink(name string) bool { return t.column(name) != nil && t.column(name).link != nil }

func (t *Table) column(name string) *column {
	for _, c := range t.columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// perUser reports whether the table has one row for each user, or for each member.
func (t *Table) perUser() bool {
	return t.Owner != nil && (t.Ownership.Membership != nil || t.Ownership.IsProfile && len(t.Ownership.Members) == 0)
}

func (w *World) planTables(varied bool) {
	var views, policies []string
	for _, r := range w.Catalog.SortedRelations() {
		switch {
		case r.Name == usersName && w.Project.Supabase:
			w.users = w.planTable(r)
		case r.Origin != catalog.FromProject:
		case r.IsTable():
			w.Tables = append(w.Tables, w.planTable(r))
		case r.Query != nil:
			views = append(views, r.Query.SQL)
		}
		policies = append(policies, policySQL(r.Policies...)...)
	}
	for _, f := range w.Catalog.SortedFunctions() {
		if f.Origin == catalog.FromProject && f.SecurityDefiner && f.Volatility != "volatile" {
			views = append(views, f.Body)
		}
	}
	w.code.policies = w.Read(policies...)
	readers := w.Read(slices.Concat(views, policies)...)
	for _, t := range w.Tables {
		w.planLinks(t)
	}
	w.classifyLinks()
	for _, t := range w.Tables {
		w.planChecks(t)
		t.varied = varied
		t.planVariants(readers)
		w.readSeeded(t)
	}
}

func (w *World) planTable(r *catalog.Relation) *Table {
	t := &Table{Relation: r, PolicySource: w.Read(policySQL(r.Policies...)...)}
	t.InsertSource = w.Read(policySQL(lists.Filter(r.Policies, func(p *catalog.Policy) bool { return p.Commands&catalog.Insert != 0 })...)...)
	if r.Origin == catalog.FromProject {
		t.Ownership = w.Model.Ownership(r.Name)
	}
	for _, c := range r.Columns {
		if c.Generated == nil {
			t.columns = append(t.columns, w.planColumn(t, c))
		}
	}
	for _, c := range r.Constraints {
		if c.Kind == catalog.PrimaryKey && !slices.ContainsFunc(c.Columns, func(name string) bool { return t.column(name) == nil }) {
			t.primaryKey = c.Columns
		}
	}
	w.tables[r.Name] = t
	return t
}

// UniqueColumns returns the columns of a unique index or an exclusion
// constraint, which for a partitioned table is that of a partition.
func (w *World) UniqueColumns(table catalog.Name, index string) []string {
	t := w.tables[table]
	if t == nil {
		return nil
	}
	for _, i := range t.Indexes {
		if i.Name == index {
			return t.indexed(i)
		}
	}
	return nil
}

func (t *Table) indexed(index *catalog.Index) []string {
	var names []string
	for _, c := range t.columns {
		within := func(e *catalog.Expr) bool { return e != nil && strings.Contains(e.SQL, c.Name) }
		if slices.Contains(index.Columns, c.Name) || slices.ContainsFunc(index.Expressions, within) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (t *Table) inUniqueKey(name string) bool {
	return slices.ContainsFunc(t.Indexes, func(i *catalog.Index) bool { return i.Unique && slices.Contains(t.indexed(i), name) })
}

// IsArbitrary reports whether the column with that number gets a value that is neither a key nor one of its known states.
func (t *Table) IsArbitrary(number int) bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool {
		return c.Number == number && c.link == nil && c.plain == nil && !slices.Contains(t.primaryKey, c.Name)
	})
}

// Ordinary lists the columns whose values we make up.
func (t *Table) Ordinary() []string {
	var names []string
	for _, c := range t.columns {
		if c.link == nil && !slices.Contains(t.primaryKey, c.Name) && !touchedColumn.in(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}
