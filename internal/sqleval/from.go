package sqleval

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

func (s *scope) rowsOf(item *pg.Node, lateral bool) *table {
	switch n := sqlast.Unwrap(item).(type) {
	case *pg.RangeVar:
		return s.relation(n)
	case *pg.RangeSubselect:
		if lateral {
			return s.query(n.Subquery)
		}
		return (&scope{env: s.env, outer: s.outer, common: s.common}).query(n.Subquery)
	case *pg.RangeFunction:
		if call := onlyCall(n); call != nil {
			return shape(s.invoke(call), n)
		}
	}
	return sqlvalue.Phantom(sqlvalue.Unsupported("this kind of FROM"))
}

func onlyCall(function *pg.RangeFunction) *pg.FuncCall {
	if len(function.GetFunctions()) != 1 {
		return nil
	}
	return function.Functions[0].GetList().GetItems()[0].GetFuncCall()
}

// shape applies a column definition list and WITH ORDINALITY to a function's rows.
func shape(rows *table, function *pg.RangeFunction) *table {
	shaped := &table{Columns: slices.Clone(rows.Columns), Others: rows.Others}
	if len(function.Coldeflist) > 0 {
		shaped.Columns = nil
		for _, definition := range function.Coldeflist {
			shaped.Columns = append(shaped.Columns, definition.GetColumnDef().GetColname())
		}
	}
	for i, presence := range rows.Rows {
		values := rows.Row(i)
		if len(function.Coldeflist) > 0 && len(values) == 1 {
			values = sqlvalue.Populate(values[0], shaped.Columns)
		}
		if function.Ordinality {
			values = append(values, sqlvalue.Of(i+1).With(presence.Cause))
		}
		shaped.Add(presence, values...)
	}
	if function.Ordinality {
		shaped.Columns = append(shaped.Columns, "ordinality")
	}
	return shaped
}

// describe names an item of FROM and its columns.
func describe(item *pg.Node, t *table) source {
	described := source{columns: slices.Clone(t.Columns), others: t.Others}
	var alias *pg.Alias
	switch n := sqlast.Unwrap(item).(type) {
	case *pg.RangeVar:
		alias, described.name = n.Alias, n.Relname
	case *pg.RangeSubselect:
		alias = n.Alias
	case *pg.RangeFunction:
		alias, described.scalar = n.Alias, len(t.Columns) == 1
		_, described.name = sqlast.SplitName(onlyCall(n).GetFuncname())
	}
	described.name = cmp.Or(alias.GetAliasname(), described.name)
	for i, name := range described.columns {
		described.columns[i] = cmp.Or(name, described.name)
	}
	described.columns = rename(described.columns, alias.GetColnames())
	return described
}

// rename gives the first columns other names.
func rename(columns []string, names []*pg.Node) []string {
	return append(sqlast.Strings(names), columns[min(len(names), len(columns)):]...)
}
