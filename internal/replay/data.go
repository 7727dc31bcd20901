package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

func (r *replayer) query(s *pg.SelectStmt) {
	first := s
	for first.Larg != nil {
		first = first.Larg
	}
	switch {
	case first.IntoClause == nil:
		r.ranCode(r.code.Query(r.text, r.at))
	case r.garbled:
		r.gap(r.at, "this SELECT INTO was not replayed, because after a syntax error it is probably part of a function's body")
	default:
		r.createFromQuery(first.IntoClause, r.node, false, "SELECT INTO")
	}
}

// write checks the table and the columns that a statement writes. Only the rows
// of storage.buckets are kept.
func (r *replayer) write(node *pg.Node) {
	var columns []*pg.Node
	var table *catalog.Relation
	switch s := sqlast.Unwrap(node).(type) {
	case *pg.InsertStmt:
		table, columns = r.relation(s.Relation), s.Cols
	case *pg.UpdateStmt:
		table, columns = r.relation(s.Relation), s.TargetList
	case *pg.DeleteStmt:
		table = r.relation(s.Relation)
	case *pg.MergeStmt:
		table = r.relation(s.Relation)
	case *pg.TruncateStmt:
		for _, name := range s.Relations {
			table = r.relation(name.GetRangeVar())
		}
	}
	for _, column := range columns {
		r.column(table, column.GetResTarget().Name)
	}
	if r.strict {
		// An exception handler may be waiting for a table or column that is only read.
		r.assumeNames(withoutVariables(sqlbind.Bind(sqlbind.Env{Catalog: r.Catalog, SearchPath: r.searchPath()}, node)))
	}
	if table.Name == bucketTable {
		r.writeBuckets(node, table)
	}
	r.ranCode(r.code.Write(r.text, r.at))
}

// bulkRows takes a write that was not parsed.
func (r *replayer) bulkRows(sql string, at source.Span) {
	if problem := r.guarded(statement{text: sql, at: at}, false, func() { r.ranCode(r.code.Write(sql, at)) }); problem != nil {
		r.report(*problem)
	}
}

// withoutVariables leaves out the names that may be those of PL/pgSQL variables.
func withoutVariables(binding *sqlbind.Binding) *sqlbind.Binding {
	binding.Columns = slices.DeleteFunc(binding.Columns, func(ref sqlbind.ColumnRef) bool { return ref.NoTable || ref.Qualifier == "" })
	return binding
}
