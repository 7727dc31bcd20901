package interp

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqleval"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// data is what the file has put into tables, for the migrations that drive their
// DDL from a list of rows. Only a temporary table is known to hold nothing else.
type data struct {
	rows map[catalog.ID][]storedRow
	// columns are those of the tables that copy a system catalog, which the host cannot list.
	columns map[catalog.ID][]*catalog.Column
	// pending has the writes that nothing has needed yet, by the table's name.
	pending map[string][]string
	// unsure marks the tables that were changed in a way that is not followed, and
	// tainted says that any may have been.
	unsure  map[catalog.ID]bool
	tainted bool
}

type storedRow struct {
	presence
	cells map[string]value
}

func newData() data {
	return data{
		rows: map[catalog.ID][]storedRow{}, columns: map[catalog.ID][]*catalog.Column{}, pending: map[string][]string{}, unsure: map[catalog.ID]bool{},
	}
}

func dataOf(table string) *cause { return &cause{Level: sqlvalue.Guessed, Why: "the rows of " + table} }

// writtenTable returns the table that a statement writes, with its schema if that is given.
func writtenTable(sql string) (name catalog.Name) {
	const longestHead = 300
	w := readWords(sql[:min(len(sql), longestHead)])
	if w.start("update", "truncate", "copy") {
		w = w[1:]
	} else {
		w = w.after("into", "from", "table")
	}
	if names := w.names(); len(names) > 0 {
		name = nameOf(names[0])
	}
	return name
}

// nameOf takes the last two parts of a dotted name.
func nameOf(parts []string) (name catalog.Name) {
	for _, part := range parts {
		name = catalog.Name{Schema: name.Name, Name: part}
	}
	return name
}

// Write takes an INSERT, UPDATE, DELETE, MERGE, TRUNCATE, COPY or CREATE TABLE AS
// that the host has checked, for its rows and for the DDL that it sets off.
func (s *Session) Write(sql string, at source.Span) error {
	table := writtenTable(sql)
	calls := len(sql) <= longestRun && s.callsDefinition(sql)
	if !calls {
		s.note(table.Name, sql)
	}
	if !calls && len(s.definingTriggers(table)) == 0 {
		return nil
	}
	return s.enter(at, func() {
		if calls {
			s.keep(table.Name, sql)
		}
		s.walkTriggers(table)
	}, sql)
}

// longestRun is the size of the longest write that is run before anything needs its rows.
const longestRun = 8 << 10

// note puts a write off until code in the same file reads the table, unless it copies a part of the catalog.
func (s *Session) note(table, sql string) {
	if len(sql) > longestRun || s.active == 0 && !strings.Contains(sql, "pg_") && !strings.Contains(sql, "information_schema") {
		s.data.pending[table] = append(s.data.pending[table], sql)
		return
	}
	s.system.Changed()
	s.keep(table, sql)
}

// keep applies a write, after those that are pending.
func (s *Session) keep(table, sql string) {
	s.settle(table)
	tree := s.parse(sql)
	if tree.GetInsertStmt() == nil && tree.GetCreateTableAsStmt() == nil && s.callsDefinition(sql) {
		s.gap("the functions that the statement calls can change the schema, and were not run because that depends on " + dataOf(table).Why)
	}
	s.store(tree)
}

// settle applies the pending writes to a table.
func (s *Session) settle(name string) {
	pending := s.data.pending[name]
	delete(s.data.pending, name)
	// They ran earlier, so how sure it is that their reader runs is beside the point.
	defer func(present state) { s.frame, s.path = present.frame, present.path }(s.state)
	s.frame, s.path = &frame{depth: s.frame.depth}, presence{}
	for _, sql := range pending {
		s.store(s.parse(sql))
	}
}

// write runs a statement that changes data, and returns the rows that it is guessed to touch.
func (s *Session) write(sql string) *table {
	written := writtenTable(sql)
	name := written.Name
	if query := s.parse(sql).GetSelectStmt(); query != nil {
		for _, common := range query.WithClause.GetCtes() {
			inner := common.GetCommonTableExpr().GetCtequery()
			if text, err := sqlast.Deparse(inner); err == nil && inner.GetSelectStmt() == nil {
				s.write(text)
			}
		}
	} else if name == "buckets" {
		s.command(s.withValues(sql))
	} else {
		s.keep(name, sql)
		s.walkTriggers(written)
	}
	touched := sqlvalue.Phantom(dataOf(name))
	if insert := s.parse(sql).GetInsertStmt(); len(insert.GetSelectStmt().GetSelectStmt().GetValuesLists()) > 0 {
		touched.Rows[0].Absent = false
	}
	return touched
}

func (s *Session) store(statement *pg.Node) {
	find := func(name *pg.RangeVar) *catalog.Relation {
		return s.host.Catalog().FindRelation(name.GetSchemaname(), name.GetRelname(), s.host.SearchPath())
	}
	var target *catalog.Relation
	var columns []string
	var query *pg.Node
	switch n := sqlast.Unwrap(statement).(type) {
	case *pg.CreateTableAsStmt:
		target, query = find(n.Into.GetRel()), n.Query
	case *pg.InsertStmt:
		if target, query = find(n.Relation), n.SelectStmt; n.WithClause != nil {
			target = nil
		}
		if target != nil && n.OnConflictClause != nil { // the rows are guessed to be new
			s.data.unsure[target.ID] = true
		}
		for _, column := range n.Cols {
			columns = append(columns, column.GetResTarget().GetName())
		}
	}
	if target != nil && query != nil {
		rows := sqleval.Query(env{s}, query)
		if statement.GetCreateTableAsStmt() != nil && target.ColumnsPartial {
			for _, name := range rows.Columns {
				s.data.columns[target.ID] = append(s.data.columns[target.ID], &catalog.Column{Name: name})
			}
		}
		s.insert(target, columns, rows)
		return
	}
	for _, name := range sqlast.Find[*pg.RangeVar](statement) {
		if r := find(name); r != nil {
			s.data.unsure[r.ID] = true
		}
	}
}

func (s *Session) columnsOf(r *catalog.Relation) []*catalog.Column {
	if copied := s.data.columns[r.ID]; copied != nil {
		return copied
	}
	return r.Columns
}

func (s *Session) insert(target *catalog.Relation, columns []string, rows *table) {
	if len(columns) == 0 {
		for _, c := range s.columnsOf(target) {
			columns = append(columns, c.Name)
		}
	}
	for i, p := range rows.Rows {
		stored := storedRow{p.And(s.reached()), map[string]value{}}
		for position, name := range columns[:min(len(columns), len(rows.Columns))] {
			stored.cells[name] = rows.Cell(i, position)
		}
		s.data.rows[target.ID] = append(s.data.rows[target.ID], stored)
	}
}

func (s *Session) contents(r *catalog.Relation) *table {
	if r.Name == (catalog.Name{Schema: "storage", Name: "buckets"}) {
		return s.buckets()
	}
	s.settle(r.Name.Name)
	var doubt *cause
	if r.Name.Schema != "pg_temp" || s.data.unsure[r.ID] || s.data.tainted {
		doubt = dataOf(r.Name.String())
	}
	t := &table{}
	for _, c := range s.columnsOf(r) {
		t.Columns = append(t.Columns, c.Name)
	}
	s.steps -= len(s.data.rows[r.ID]) * len(r.Columns)
	for _, stored := range s.data.rows[r.ID] {
		var row []value
		for _, c := range s.columnsOf(r) {
			row = append(row, s.cell(stored, c))
		}
		t.Add(stored.And(presence{Cause: doubt}), row...)
	}
	if doubt != nil {
		t.AddPhantom(doubt)
	}
	if r.ColumnsPartial {
		t.Others = dataOf(r.Name.String()).As(sqlvalue.Unknown)
	}
	return t
}

func (s *Session) cell(stored storedRow, c *catalog.Column) value {
	v, given := stored.cells[c.Name]
	switch {
	case given:
	case c.Default != nil:
		v = s.eval(&plpgsql.SQL{Text: c.Default.SQL, IsExpression: true})
	case c.Identity != "" || c.Generated != nil:
		v = sqlvalue.Of(sqlvalue.Unsupported("a generated column"))
	}
	if typ := s.typeNamed(c.Type); typ != nil {
		return env{s}.Cast(v, typ)
	}
	return v
}
