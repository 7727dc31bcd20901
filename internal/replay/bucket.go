package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var bucketTable = catalog.Name{Schema: "storage", Name: "buckets"}

func (r *replayer) writeBuckets(node *pg.Node, table *catalog.Relation) {
	understood := false
	switch s := sqlast.Unwrap(node).(type) {
	case *pg.InsertStmt:
		understood = r.insertBuckets(s, table)
	case *pg.UpdateStmt:
		understood = r.updateBuckets(s)
	case *pg.DeleteStmt:
		var chosen []*catalog.Bucket
		chosen, understood = r.bucketsWhere(s.WhereClause)
		for _, bucket := range chosen {
			erase(r, r.Catalog.Buckets, bucket.ID)
		}
	}
	if !understood {
		r.gap(r.at, "which storage buckets this statement changes, or whether they are public, could not be worked out")
	}
}

func constant(node *pg.Node) (string, bool) { return sqlast.Literal(sqlast.Uncast(node)) }

// insertedRows lists the expressions of VALUES, or of a SELECT from nothing.
func insertedRows(query *pg.SelectStmt) (rows [][]*pg.Node) {
	switch {
	case query == nil:
	case query.Larg != nil:
		if left, right := insertedRows(query.Larg), insertedRows(query.Rarg); left != nil && right != nil {
			rows = slices.Concat(left, right)
		}
	case query.ValuesLists != nil:
		for _, list := range query.ValuesLists {
			rows = append(rows, list.GetList().GetItems())
		}
	case query.FromClause == nil:
		rows = [][]*pg.Node{nil}
		for _, target := range query.TargetList {
			rows[0] = append(rows[0], target.GetResTarget().Val)
		}
	}
	return rows
}

func (r *replayer) insertBuckets(s *pg.InsertStmt, table *catalog.Relation) (understood bool) {
	valueOf := func(row []*pg.Node, name string) *pg.Node {
		i := slices.IndexFunc(s.Cols, func(column *pg.Node) bool { return column.GetResTarget().Name == name })
		if s.Cols == nil {
			i = slices.Index(table.Columns, table.Column(name))
		}
		if i < 0 || i >= len(row) || row[i].GetSetToDefault() != nil || row[i].GetAConst().GetIsnull() {
			return pg.MakeAConstStrNode("", -1)
		}
		return row[i]
	}
	query := s.SelectStmt.GetSelectStmt()
	rows := insertedRows(query)
	for _, row := range rows {
		id, knowsID := constant(valueOf(row, "id"))
		public, knowsPublic := constant(valueOf(row, "public"))
		if !knowsID || !knowsPublic {
			return false
		}
		old := r.Catalog.Buckets[id]
		switch update := assigned(s.OnConflictClause.GetTargetList(), "public"); {
		case old == nil:
			put(r, r.Catalog.Buckets, id, &catalog.Bucket{ID: id, Public: isTrue(public), SetAt: r.at})
		case update.GetColumnRef() != nil:
			if qualifier, _ := sqlast.SplitName(update.GetColumnRef().Fields); qualifier == "excluded" {
				r.setPublic(old, public)
			}
		case update != nil:
			if public, knowsPublic = constant(update); !knowsPublic {
				return false
			}
			r.setPublic(old, public)
		case r.strict && s.OnConflictClause == nil && query.ValuesLists != nil:
			refuseDuplicate(global("bucket", id), old.SetAt, uniqueViolation, `duplicate key value violates unique constraint "buckets_pkey"`)
		}
	}
	return rows != nil
}

func assigned(targets []*pg.Node, column string) *pg.Node {
	for _, target := range targets {
		if target.GetResTarget().Name == column {
			return target.GetResTarget().Val
		}
	}
	return nil
}

func (r *replayer) setPublic(bucket *catalog.Bucket, public string) {
	set(r, bucket, catalog.Bucket{ID: bucket.ID, Public: isTrue(public), SetAt: r.at})
}

func (r *replayer) updateBuckets(s *pg.UpdateStmt) (understood bool) {
	value := assigned(s.TargetList, "public")
	if value == nil {
		return true
	}
	public, known := constant(value)
	chosen, understood := r.bucketsWhere(s.WhereClause)
	if !known {
		return false
	}
	for _, bucket := range chosen {
		put(r, r.Catalog.Buckets, bucket.ID, bucket)
		r.setPublic(bucket, public)
	}
	return understood
}

// bucketsWhere evaluates a condition on id or name, which are the same by
// convention. A bucket that it names but no migration made is taken to exist.
func (r *replayer) bucketsWhere(condition *pg.Node) (chosen []*catalog.Bucket, understood bool) {
	if condition == nil {
		return lists.ByKey(r.Catalog.Buckets), true
	}
	if logic := condition.GetBoolExpr(); logic != nil && logic.Boolop != pg.BoolExprType_NOT_EXPR {
		// Beside the name, AND mostly asks only whether there is anything to change.
		isOr := logic.Boolop == pg.BoolExprType_OR_EXPR
		for _, term := range logic.Args {
			more, ok := r.bucketsWhere(term)
			if ok != isOr {
				return more, ok
			}
			chosen = append(chosen, more...)
		}
		return chosen, isOr
	}
	test := condition.GetAExpr()
	_, column := sqlast.SplitName(test.GetLexpr().GetColumnRef().GetFields())
	if _, operator := sqlast.SplitName(test.GetName()); operator != "=" || column != "id" && column != "name" {
		return nil, false
	}
	values := append(test.Rexpr.GetList().GetItems(), sqlast.Uncast(test.Rexpr).GetAArrayExpr().GetElements()...)
	if test.Kind == pg.A_Expr_Kind_AEXPR_OP {
		values = []*pg.Node{test.Rexpr}
	}
	for _, value := range values {
		id, known := constant(value)
		if !known {
			return nil, false
		}
		bucket := r.Catalog.Buckets[id]
		if bucket == nil {
			bucket = &catalog.Bucket{ID: id}
		}
		chosen = append(chosen, bucket)
	}
	return chosen, values != nil
}
