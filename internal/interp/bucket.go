package interp

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqleval"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// buckets is the one table whose rows the catalog holds.
func (s *Session) buckets() *table {
	t := &table{Columns: []string{"id", "name", "public"}, Others: dataOf("storage.buckets").As(sqlvalue.Unknown)}
	all := s.host.Catalog().Buckets
	for _, id := range slices.Sorted(maps.Keys(all)) {
		t.Add(presence{}, sqlvalue.Of(id), sqlvalue.Of(id), sqlvalue.Of(all[id].Public))
	}
	return t
}

// withValues replaces the expressions of a statement whose values are known, since the host has no variables.
func (s *Session) withValues(sql string) string {
	tree, err := sqlast.ParseStatement(sql)
	if err != nil || len(s.frame.variables) == 0 {
		return sql
	}
	s.fold(tree)
	if folded, err := sqlast.Deparse(tree); err == nil {
		return folded
	}
	return sql
}

func (s *Session) fold(child any) {
	if node, isWrapped := child.(*pg.Node); isWrapped {
		switch child = sqlast.Unwrap(node); child.(type) {
		case nil:
			return
		case *pg.ColumnRef, *pg.ParamRef, *pg.A_Expr, *pg.CaseExpr, *pg.CoalesceExpr, *pg.A_Indirection, *pg.FuncCall:
			if v := sqleval.Expr(env{s}, node); !v.IsUnknown() {
				node.Node = &pg.Node_AConst{AConst: constant(v)}
				return
			}
		}
	}
	sqlast.EachChild(child, s.fold)
}

func constant(v value) *pg.A_Const {
	switch d := v.Datum.(type) {
	case nil:
		return &pg.A_Const{Isnull: true}
	case bool:
		return &pg.A_Const{Val: &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: d}}}
	}
	return &pg.A_Const{Val: &pg.A_Const_Sval{Sval: &pg.String{Sval: v.Text()}}}
}
