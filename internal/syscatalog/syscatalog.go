// Package syscatalog shows a catalog as PostgreSQL would: through the tables of
// pg_catalog and information_schema, the reg* types and the inquiry functions.
//
// It has the tables and columns that migrations ask about. Any other column is
// unknown, and any other table is guessed to be empty. PostgreSQL's own
// relations and functions are not listed.
package syscatalog

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type value = sqlvalue.Value

// A Session is the connection that looks at the catalog.
type Session interface {
	Catalog() *catalog.Catalog
	SearchPath() []string
	Role() string
}

// A System answers for one session. Call Changed after each change to the catalog.
type System struct {
	session Session
	// The objects that have no ID get their OIDs here, on first sight.
	oids map[oidKey]int64
	keys []oidKey
	derived
}

// derived is what holds only until the next change.
type derived struct {
	tables    map[string]*sqlvalue.Table
	relations []*catalog.Relation
	objects   map[catalog.ID]any
}

// New returns the system catalogs of a session.
func New(session Session) *System {
	return &System{session: session, oids: map[oidKey]int64{}}
}

// Changed drops what was worked out from the catalog.
func (s *System) Changed() { s.derived = derived{} }

func (s *System) catalog() *catalog.Catalog { return s.session.Catalog() }

// Table returns a table of pg_catalog or information_schema.
func (s *System) Table(schema, name string) *sqlvalue.Table {
	if schema == "information_schema" {
		name = schema + "." + name
	}
	if s.tables == nil {
		s.tables = map[string]*sqlvalue.Table{}
	}
	if s.tables[name] == nil {
		s.tables[name] = s.build(name)
	}
	return s.tables[name]
}

func (s *System) build(name string) *sqlvalue.Table {
	for _, family := range []func(string) *sqlvalue.Table{
		s.relationTable, s.columnTable, s.constraintTable, s.attachedTable, s.functionTable, s.typeTable, s.globalTable, s.grantTable,
	} {
		if t := family(name); t != nil {
			t.Others = sqlvalue.Unsupported("a column of " + name)
			return t
		}
	}
	return sqlvalue.Phantom(sqlvalue.Unsupported(name).As(sqlvalue.Guessed))
}

// A column computes one cell: anything that sqlvalue.Of takes.
type column[T any] struct {
	name string
	of   func(T) any
}

func fixed[T any](name string, datum any) column[T] {
	return column[T]{name, func(T) any { return datum }}
}

// tabulate makes a table whose cells are computed when they are read.
func tabulate[T any](rows []T, columns []column[T]) *sqlvalue.Table {
	t := &sqlvalue.Table{Rows: make([]sqlvalue.Presence, len(rows))}
	for _, c := range columns {
		t.Columns = append(t.Columns, c.name)
	}
	t.Compute = func(row, column int) value { return sqlvalue.Of(columns[column].of(rows[row])) }
	return t
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !wanted(each) })
}

// A part is something that belongs to a relation.
type part[T any] struct {
	table *catalog.Relation
	it    T
}

func partsOf[T any](s *System, list func(*catalog.Relation) []T) []part[T] {
	var parts []part[T]
	for _, r := range s.allRelations() {
		for _, each := range list(r) {
			parts = append(parts, part[T]{r, each})
		}
	}
	return parts
}

// located adds the columns that name a part's relation.
func located[T any](schema, table string, columns []column[part[T]]) []column[part[T]] {
	return append([]column[part[T]]{
		{schema, func(p part[T]) any { return p.table.Name.Schema }},
		{table, func(p part[T]) any { return p.table.Name.Name }},
	}, columns...)
}

// allRelations lists the relations in the order of their creation, as a scan would.
func (s *System) allRelations() []*catalog.Relation {
	if s.relations == nil {
		for _, r := range s.catalog().Relations {
			s.relations = append(s.relations, r)
		}
		slices.SortFunc(s.relations, func(a, b *catalog.Relation) int { return int(a.ID) - int(b.ID) })
	}
	return s.relations
}

func yesNo(truth bool) string {
	if truth {
		return "YES"
	}
	return "NO"
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func listOrNull(texts []string) any {
	if len(texts) == 0 {
		return nil
	}
	return texts
}

// DatabaseName is that of every Supabase database.
const DatabaseName = "postgres"
