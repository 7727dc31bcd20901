package sqlast

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// TargetName returns the name that Postgres gives an output column.
func TargetName(target *pg.ResTarget) string {
	return cmp.Or(target.GetName(), ExprName(target.GetVal()), "?column?")
}

// ExprName returns the name that Postgres derives from an expression, or "".
func ExprName(expr *pg.Node) string {
	name, _ := exprName(expr)
	return name
}

// exprName follows FigureColname. A weak name gives way to that of a cast around it.
func exprName(expr *pg.Node) (name string, strong bool) {
	switch e := Unwrap(expr).(type) {
	case *pg.ColumnRef:
		return lastField(e.Fields), true
	case *pg.A_Indirection:
		if field := lastField(e.Indirection); field != "" {
			return field, true
		}
		return exprName(e.Arg)
	case *pg.FuncCall:
		return lastField(e.Funcname), true
	case *pg.CollateClause:
		return exprName(e.Arg)
	case *pg.TypeCast:
		if name, strong := exprName(e.Arg); strong {
			return name, true
		}
		return lastField(e.TypeName.GetNames()), false
	case *pg.CaseExpr:
		if name, strong := exprName(e.Defresult); strong {
			return name, true
		}
		return "case", false
	case *pg.SubLink:
		name = subLinkName(e)
	default:
		name = constructName(e)
	}
	return name, name != ""
}

func subLinkName(link *pg.SubLink) string {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		query := link.Subselect.GetSelectStmt()
		for query.GetLarg() != nil {
			query = query.Larg
		}
		if targets := query.GetTargetList(); len(targets) > 0 {
			return TargetName(targets[0].GetResTarget())
		}
	}
	return ""
}

// constructName names the constructs that look like function calls.
func constructName(node any) string {
	switch e := node.(type) {
	case *pg.A_Expr:
		if e.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif"
		}
	case *pg.A_ArrayExpr:
		return "array"
	case *pg.RowExpr:
		return "row"
	case *pg.CoalesceExpr:
		return "coalesce"
	case *pg.GroupingFunc:
		return "grouping"
	case *pg.MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(e.Op.String(), "IS_"))
	case *pg.SQLValueFunction:
		return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(e.Op.String(), "SVFOP_"), "_N"))
	case *pg.JsonFuncExpr:
		return strings.ToLower(strings.TrimSuffix(e.Op.String(), "_OP"))
	case *pg.JsonObjectConstructor:
		return "json_object"
	case *pg.JsonArrayConstructor, *pg.JsonArrayQueryConstructor:
		return "json_array"
	case *pg.JsonObjectAgg:
		return "json_objectagg"
	case *pg.JsonArrayAgg:
		return "json_arrayagg"
	}
	return ""
}

func lastField(fields []*pg.Node) string {
	name := ""
	for _, field := range fields {
		name = cmp.Or(field.GetString_().GetSval(), name)
	}
	return name
}
