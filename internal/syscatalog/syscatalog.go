// Package syscatalog shows a catalog as PostgreSQL would: through the tables of
// pg_catalog and information_schema, the reg* types and the inquiry functions.
//
// It has the tables and columns that migrations ask about. Any other column is
// unknown, and any other table is guessed to be empty. PostgreSQL's own
// relations and functions are not listed.
package syscatalog

import (
	"cmp"
	"maps"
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
	// Spend counts work, in rows.
	Spend(steps int) *sqlvalue.Cause
}

// A System answers for one session. Call Changed after each change to the catalog.
type System struct {
	session Session
	// The objects that have no ID get their OIDs here, on first sight.
	oids map[oidKey]int64
	keys []oidKey
	// places says where the object with an ID was last seen.
	places    map[catalog.ID]catalog.Name
	headers   map[string]*sqlvalue.Table
	spellings map[spellingKey]value
	derived
}

// derived is what holds only until the next change.
type derived struct {
	tables    map[string]*sqlvalue.Table
	relations []*catalog.Relation
	functions []*catalog.Function
	// lookups counts the tables that were built for one object.
	lookups int
}

// New returns the system catalogs of a session.
func New(session Session) *System {
	return &System{session: session, oids: map[oidKey]int64{}, headers: map[string]*sqlvalue.Table{}, spellings: map[spellingKey]value{}}
}

// Changed drops what was worked out from the catalog.
func (s *System) Changed() { s.derived = derived{} }

func (s *System) catalog() *catalog.Catalog { return s.session.Catalog() }

// Table returns a table of pg_catalog or information_schema, whose rows have yet to be loaded.
func (s *System) Table(schema, name string) *sqlvalue.Table {
	if schema == "information_schema" {
		name = schema + "." + name
	}
	if s.headers[name] == nil {
		empty := s.buildFor(name, derived{relations: []relation{}, functions: []function{}})
		s.headers[name] = &sqlvalue.Table{
			Columns: empty.Columns, Others: empty.Others, Keys: keysOf(name),
			Load: func(known map[string]value) *sqlvalue.Table { return s.load(name, known) },
		}
	}
	return s.headers[name]
}

// keysOf lists the columns that name the relation or the function which a row belongs to.
func keysOf(table string) []string {
	switch table {
	case "pg_class":
		return []string{"oid", "relname"}
	case "pg_proc":
		return []string{"oid", "proname"}
	case "information_schema.constraint_column_usage":
		return nil // its table is the one that is referred to
	}
	return []string{
		"tablename", "table_name", "viewname", "event_object_table", "routine_name",
		"conrelid", "attrelid", "adrelid", "polrelid", "tgrelid", "indrelid", "objid",
	}
}

// maxLookups is how often a table is built for one object before it is built whole.
const maxLookups = 30

// load builds only the rows of one object if it can, since a loop that changes
// the catalog would otherwise rebuild every table on each round.
func (s *System) load(name string, known map[string]value) *sqlvalue.Table {
	if s.tables[name] != nil {
		return s.tables[name]
	}
	for _, key := range keysOf(name) {
		if v, given := known[key]; given && v.Cause == nil && v.Datum != nil && (s.lookups < maxLookups || key == "objid") {
			s.lookups++
			t := s.buildFor(name, s.only(v))
			if key == "objid" && s.objectAt(v) != nil {
				t.Rows = t.Rows[:len(t.Rows)-1] // what a table or a function depends on is known
			}
			return t
		}
	}
	if s.tables == nil {
		s.tables = map[string]*sqlvalue.Table{}
	}
	s.tables[name] = s.build(name)
	s.session.Spend(len(s.tables[name].Rows))
	return s.tables[name]
}

// only returns the objects that have a name or an OID, or whose index or rule has.
func (s *System) only(key value) derived {
	found := derived{relations: []relation{}, functions: []function{}}
	if name, isName := key.Datum.(string); isName {
		for _, r := range s.catalog().Relations {
			if r.Name.Name == name || slices.ContainsFunc(r.Indexes, func(i *catalog.Index) bool { return i.Name == name }) {
				found.relations = append(found.relations, r)
			}
		}
		for schema := range s.catalog().Schemas {
			found.functions = append(found.functions, s.catalog().Functions[catalog.Name{Schema: schema, Name: name}]...)
		}
		s.session.Spend(len(s.catalog().Relations) / 16)
		found.sort()
		return found
	}
	object := s.objectAt(key)
	if rule := s.keyOf("rule", key); rule.owner != 0 {
		object = s.Object(rule.owner)
	}
	switch object := object.(type) {
	case relation:
		found.relations = append(found.relations, object)
	case index:
		found.relations = append(found.relations, object.table)
	case function:
		found.functions = append(found.functions, object)
	}
	return found
}

// sort puts the objects in the order of their creation, as a scan would find them.
func (d derived) sort() {
	slices.SortFunc(d.relations, func(a, b relation) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(d.functions, func(a, b function) int { return cmp.Compare(a.ID, b.ID) })
}

// buildFor builds a table as if the database held only some objects.
func (s *System) buildFor(name string, objects derived) *sqlvalue.Table {
	whole := s.derived
	defer func() { s.derived = whole }()
	s.derived = objects
	return s.build(name)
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

func (s *System) allRelations() []relation {
	if s.relations == nil {
		s.relations = slices.Collect(maps.Values(s.catalog().Relations))
		derived{relations: s.relations}.sort()
	}
	return s.relations
}

func (s *System) allFunctions() []function {
	if s.functions == nil {
		s.functions = slices.Concat(slices.Collect(maps.Values(s.catalog().Functions))...)
		derived{functions: s.functions}.sort()
	}
	return s.functions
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

// databaseName is that of every Supabase database.
const databaseName = "postgres"
