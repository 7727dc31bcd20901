package sqlequal

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (s *scope) exprs(nodes []*pg.Node) []*term {
	terms := make([]*term, len(nodes))
	for i, n := range nodes {
		terms[i] = s.expr(n)
	}
	return terms
}

func (s *scope) expr(n *pg.Node) *term {
	switch e := sqlast.Unwrap(n).(type) {
	case nil:
		return node(opNull) // as a CASE with no ELSE, and a query with no LIMIT, have it
	case *pg.A_Const:
		return constant(n)
	case *pg.ColumnRef:
		return s.resolve(sqlast.SplitName(e.Fields))
	case *pg.ParamRef:
		return s.parameter(int(e.Number))
	case *pg.TypeCast:
		return s.cast(s.expr(e.Arg), e.TypeName)
	case *pg.BoolExpr:
		return s.boolean(e)
	case *pg.A_Expr:
		return s.operation(e)
	case *pg.FuncCall:
		return s.call(e)
	case *pg.SubLink:
		return s.subquery(e)
	case *pg.NullTest:
		return nullTest(s.expr(e.Arg), e.Nulltesttype == pg.NullTestType_IS_NULL)
	case *pg.BooleanTest:
		return node(e.Booltesttype.String(), s.expr(e.Arg))
	case *pg.A_ArrayExpr:
		return node(opArray, s.exprs(e.Elements)...)
	case *pg.RowExpr:
		return node("row", s.exprs(e.Args)...)
	case *pg.CoalesceExpr:
		return choice("coalesce", s.exprs(e.Args))
	case *pg.MinMaxExpr:
		return choice(e.Op.String(), s.exprs(e.Args))
	case *pg.CaseExpr:
		return node("case", append(s.exprs(e.Args), s.expr(e.Arg), s.expr(e.Defresult))...)
	case *pg.CaseWhen:
		return node("when", s.expr(e.Expr), s.expr(e.Result))
	case *pg.A_Indirection:
		return node("element", append(s.exprs(e.Indirection), s.expr(e.Arg))...)
	case *pg.A_Indices:
		return node(fmt.Sprint("index ", e.IsSlice), s.expr(e.Lidx), s.expr(e.Uidx))
	case *pg.NamedArgExpr:
		return node("argument "+e.Name, s.expr(e.Arg))
	case *pg.SQLValueFunction:
		return node(e.Op.String())
	case *pg.SortBy:
		return sortKey(e, s.expr(e.Node))
	case *pg.List:
		return node("list", s.exprs(e.Items)...)
	default:
		return s.verbatim(e)
	}
}

// verbatim copies a kind of node whose reprinting we have not studied.
func (s *scope) verbatim(bare any) *term {
	value := reflect.ValueOf(bare).Elem()
	t := &term{op: value.Type().Name(), unsure: true}
	for i := range value.NumField() {
		if info := value.Type().Field(i); !info.IsExported() || strings.HasSuffix(info.Name, "Location") {
			continue
		}
		switch field := value.Field(i).Interface().(type) {
		case *pg.Node:
			t.args = append(t.args, s.expr(field))
		case []*pg.Node:
			t.args = append(t.args, node("list", s.exprs(field)...))
		default:
			if value.Field(i).Kind() != reflect.Pointer {
				t.op += fmt.Sprint(" ", field)
			} else if !value.Field(i).IsNil() {
				t.args = append(t.args, s.verbatim(field))
			}
		}
	}
	return t
}

func constant(n *pg.Node) *term {
	text, ok := sqlast.Literal(n)
	switch c := n.GetAConst(); {
	case c.Isnull:
		return node(opNull)
	case !ok:
		return opaque()
	case c.GetBoolval() != nil:
		return literal(text, "boolean")
	case c.GetSval() == nil:
		return literal(text, "numeric")
	}
	return literal(text, "")
}

// parameter resolves $n, which Postgres prints by name.
func (s *scope) parameter(number int) *term {
	for s.outer != nil {
		s = s.outer
	}
	if len(s.sources) == 0 || number < 1 || number > len(s.sources[0].columns) || s.sources[0].columns[number-1].name == "" {
		return node(fmt.Sprint("$", number))
	}
	return s.sources[0].column(s.sources[0].columns[number-1].name)
}

// choice is an operation whose value is that of one of its arguments.
func choice(op string, args []*term) *term {
	t := node(op, args...)
	if i := slices.IndexFunc(args, func(arg *term) bool { return arg.op != opLiteral && arg.op != opNull }); i >= 0 {
		t.typ = args[i].typ
	}
	return t
}

func nullTest(arg *term, isNull bool) *term {
	if isNull {
		return node("is null", arg)
	}
	return node("is not null", arg)
}

func (s *scope) boolean(e *pg.BoolExpr) *term {
	switch e.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return junction(opAnd, s.exprs(e.Args)...)
	case pg.BoolExprType_OR_EXPR:
		return junction(opOr, s.exprs(e.Args)...)
	}
	return node(opNot, s.exprs(e.Args)...)
}

func (s *scope) operation(e *pg.A_Expr) *term {
	_, op := sqlast.SplitName(e.Name)
	left, right := s.expr(e.Lexpr), s.expr(e.Rexpr)
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		return forEach(op, left, right.args, op == opEqual)
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		if right = spelledOut(right); right.op == opArray && len(right.args) > 0 {
			return forEach(op, left, right.args, e.Kind == pg.A_Expr_Kind_AEXPR_OP_ANY)
		}
		return node(e.Kind.String()+op, left, right)
	case pg.A_Expr_Kind_AEXPR_BETWEEN:
		return junction(opAnd, operator(">=", left, right.args[0]), operator("<=", left, right.args[1]))
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return junction(opOr, operator("<", left, right.args[0]), operator(">", left, right.args[1]))
	case pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return opaque()
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return distinct(left, right, e.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return choice("nullif", []*term{left, right})
	}
	return operator(op, left, right)
}

// forEach spells out IN, ANY and ALL, since Postgres prints a list in any of three ways.
func forEach(op string, left *term, items []*term, anyOne bool) *term {
	tests := make([]*term, len(items))
	for i, item := range items {
		tests[i] = operator(op, left, item)
	}
	if anyOne {
		return junction(opOr, tests...)
	}
	return junction(opAnd, tests...)
}

func distinct(left, right *term, negated bool) *term {
	if left.op == opNull {
		left, right = right, left
	}
	if right.op == opNull {
		return nullTest(left, negated)
	}
	t := node("is distinct from", left, right)
	if left.op == "row" {
		t = fieldwise(opOr, left, right, func(a, b *term) *term { return distinct(a, b, false) })
	}
	if negated {
		return node(opNot, t)
	}
	return t
}

// fieldwise spells out a comparison of two rows.
func fieldwise(joiner string, left, right *term, test func(a, b *term) *term) *term {
	if right.op != "row" || len(left.args) != len(right.args) {
		return opaque()
	}
	tests := make([]*term, len(left.args))
	for i := range tests {
		tests[i] = test(left.args[i], right.args[i])
	}
	return junction(joiner, tests...)
}

func operator(op string, left, right *term) *term {
	if joiner := map[string]string{opEqual: opAnd, opUnequal: opOr}[op]; joiner != "" && left.op == "row" {
		return fieldwise(joiner, left, right, func(a, b *term) *term { return operator(op, a, b) })
	}
	t := node(op, left, right)
	switch op {
	case ">", ">=":
		return node(strings.Replace(op, ">", "<", 1), right, left)
	case "->>", "#>>":
		t.typ = "text"
	case "->", "#>":
		t.typ = left.typ
	}
	return t
}

func (s *scope) call(e *pg.FuncCall) *term {
	schema, name := sqlast.SplitName(e.Funcname)
	args := s.exprs(e.Args)
	if last := len(args) - 1; e.FuncVariadic && last >= 0 && args[last].op == opArray {
		args = append(args[:last], args[last].args...)
	}
	// A call of a type's name is a cast.
	if len(args) == 1 && slices.Contains([]string{"text", "uuid", "date", "bool", "int4", "int8", "float8"}, name) {
		return s.cast(args[0], &pg.TypeName{Names: e.Funcname})
	}
	t := node(fmt.Sprint("call ", qualify(schema, name), e.AggStar, e.AggDistinct, e.AggWithinGroup), args...)
	if e.AggFilter != nil || len(e.AggOrder) > 0 {
		t.args = append(t.args, node("aggregate", append(s.exprs(e.AggOrder), s.expr(e.AggFilter))...))
	}
	if e.Over != nil {
		t.args = append(t.args, s.verbatim(e.Over))
	}
	t.typ = builtInResults[name]
	if overloads := s.catalog.FindFunctions(schema, name, searchPath); len(overloads) == 1 {
		t.typ = overloads[0].Returns
	}
	return t
}

// searchPath holds the schemas that a name may leave out.
var searchPath = []string{"pg_catalog", "public", "extensions"}

// qualify drops a schema that the other side may not spell out.
func qualify(schema, name string) string {
	if slices.Contains(searchPath, cmp.Or(schema, "public")) {
		return name
	}
	return schema + "." + name
}
