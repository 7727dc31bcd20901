package sqleval

import (
	"math"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

func (s *scope) eval(expr *pg.Node) value {
	v := s.compute(expr)
	if exhausted := s.env.Spend(1 + v.Weight()); exhausted != nil {
		return sqlvalue.Of(exhausted)
	}
	return v
}

func (s *scope) evalAll(exprs []*pg.Node) []value {
	values := make([]value, len(exprs))
	for i, expr := range exprs {
		values[i] = s.eval(expr)
	}
	return values
}

func (s *scope) compute(expr *pg.Node) value {
	if exhausted := s.env.Spend(0); exhausted != nil {
		return sqlvalue.Of(exhausted)
	}
	switch e := sqlast.Unwrap(expr).(type) {
	case *pg.A_Const:
		return constant(expr)
	case *pg.ColumnRef:
		return s.resolve(sqlast.Strings(e.Fields))
	case *pg.ParamRef:
		return s.resolve([]string{"$" + strconv.Itoa(int(e.Number))})
	case *pg.TypeCast:
		return s.env.Cast(s.eval(e.Arg), e.TypeName)
	case *pg.CollateClause:
		return s.eval(e.Arg)
	case *pg.NamedArgExpr:
		return s.eval(e.Arg)
	case *pg.A_Expr:
		return s.operation(e)
	case *pg.BoolExpr:
		return s.logic(e)
	case *pg.NullTest:
		return nullTest(s.eval(e.Arg), e.Nulltesttype == pg.NullTestType_IS_NULL)
	case *pg.BooleanTest:
		return booleanTest(s.eval(e.Arg), e.Booltesttype)
	case *pg.CaseExpr:
		return s.choose(e)
	case *pg.CoalesceExpr:
		return s.coalesce(e.Args)
	case *pg.MinMaxExpr:
		return extreme(s.evalAll(e.Args), e.Op == pg.MinMaxOp_IS_GREATEST)
	case *pg.A_ArrayExpr:
		return array(s.evalAll(e.Elements))
	case *pg.RowExpr:
		return row(s.evalAll(e.Args))
	case *pg.A_Indirection:
		return s.indirection(e)
	case *pg.SubLink:
		return s.subquery(e)
	case *pg.FuncCall:
		return s.call(e)
	case *pg.SQLValueFunction:
		return s.env.Call(Call{Schema: "pg_catalog", Name: sqlast.ExprName(expr)}).Scalar()
	}
	return unsupported("an expression")
}

func constant(expr *pg.Node) value {
	text, isLiteral := sqlast.Literal(expr)
	switch c := expr.GetAConst().Val.(type) {
	case *pg.A_Const_Ival:
		return sqlvalue.Of(int(c.Ival.GetIval()))
	case *pg.A_Const_Boolval:
		return sqlvalue.Of(c.Boolval.GetBoolval())
	case *pg.A_Const_Fval: // also an integer of more than 32 bits
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return sqlvalue.Of(n)
		}
		return sqlvalue.Cast(sqlvalue.Of(text), "numeric")
	}
	if !isLiteral {
		return value{}
	}
	return sqlvalue.Of(text)
}

func array(elements []value) value {
	if doubt := sqlvalue.DoubtOf(elements); doubt.AtLeast(sqlvalue.Failed) {
		return sqlvalue.Of(doubt)
	}
	return sqlvalue.Of(sqlvalue.Array(elements))
}

func row(values []value) value {
	names := make([]string, len(values))
	for i := range names {
		names[i] = "f" + strconv.Itoa(i+1)
	}
	return sqlvalue.Of(sqlvalue.Record{Names: names, Values: values})
}

func (s *scope) operation(e *pg.A_Expr) value {
	_, operator := sqlast.SplitName(e.Name)
	if e.Lexpr == nil {
		if operator != "-" && operator != "+" {
			return unsupported("the operator " + operator)
		}
		return sqlvalue.Operate(operator, sqlvalue.Of(0), s.eval(e.Rexpr))
	}
	left := s.eval(e.Lexpr)
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		return quantify(operator, left, s.evalAll(e.Rexpr.GetList().GetItems()), operator == "<>")
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		right := s.eval(e.Rexpr)
		if right.Datum == nil {
			return right
		}
		return quantify(operator, left, sqlvalue.Flatten(right), e.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL).With(right.Cause)
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return sqlvalue.Distinct(left, s.eval(e.Rexpr))
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return sqlvalue.Not(sqlvalue.Distinct(left, s.eval(e.Rexpr)))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		equal := sqlvalue.Operate("=", left, s.eval(e.Rexpr))
		if equal.IsTrue() {
			left = value{}
		}
		return left.With(equal.Cause)
	case pg.A_Expr_Kind_AEXPR_BETWEEN:
		return between(left, s.evalAll(e.Rexpr.GetList().GetItems()))
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return sqlvalue.Not(between(left, s.evalAll(e.Rexpr.GetList().GetItems())))
	}
	right := s.eval(e.Rexpr)
	s.env.Spend(sqlvalue.CompileWork(operator, left, right))
	return sqlvalue.Operate(operator, left, right)
}

// quantify is ANY, or ALL.
func quantify(operator string, left value, list []value, all bool) value {
	term := func(i int) value { return sqlvalue.Operate(operator, left, list[i]) }
	if all {
		return sqlvalue.All(len(list), term)
	}
	return sqlvalue.Any(len(list), term)
}

func between(v value, bounds []value) value {
	return sqlvalue.All(len(bounds), func(i int) value { return sqlvalue.Operate([]string{">=", "<="}[i], v, bounds[i]) })
}

func (s *scope) logic(e *pg.BoolExpr) value {
	term := func(i int) value { return s.eval(e.Args[i]) }
	switch e.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return sqlvalue.All(len(e.Args), term)
	case pg.BoolExprType_OR_EXPR:
		return sqlvalue.Any(len(e.Args), term)
	}
	return sqlvalue.Not(term(0))
}

// nullTest holds for a record only if it holds for every field.
func nullTest(v value, wantNull bool) value {
	if record, ok := v.Datum.(sqlvalue.Record); ok {
		return sqlvalue.All(len(record.Values), func(i int) value { return nullTest(record.Values[i], wantNull) }).With(v.Cause)
	}
	return sqlvalue.Of(v.IsNull() == wantNull).With(v.NullDoubt())
}

func booleanTest(v value, test pg.BoolTestType) value {
	name := test.String()
	holds := v.IsNull()
	if !strings.HasSuffix(name, "UNKNOWN") {
		holds = !v.IsNull() && v.IsTrue() == strings.HasSuffix(name, "TRUE")
	}
	return sqlvalue.Of(holds != strings.Contains(name, "NOT")).With(v.Cause)
}

func (s *scope) choose(e *pg.CaseExpr) value {
	var subject value
	if e.Arg != nil {
		subject = s.eval(e.Arg)
	}
	var doubt *sqlvalue.Cause
	for _, node := range e.Args {
		when := node.GetCaseWhen()
		condition := s.eval(when.Expr)
		if e.Arg != nil {
			condition = sqlvalue.Operate("=", subject, condition)
		}
		if doubt = sqlvalue.Worst(doubt, condition.Cause); condition.IsUnknown() {
			return sqlvalue.Of(doubt)
		}
		if condition.IsTrue() {
			return s.eval(when.Result).With(doubt)
		}
	}
	if e.Defresult == nil {
		return value{Cause: doubt}
	}
	return s.eval(e.Defresult).With(doubt)
}

func (s *scope) coalesce(arguments []*pg.Node) value {
	var v value
	for _, argument := range arguments {
		if v = s.eval(argument).With(v.Cause); !v.IsNull() {
			break
		}
	}
	return v
}

func extreme(values []value, greatest bool) value {
	doubt := sqlvalue.DoubtOf(values)
	switch values = slices.DeleteFunc(values, value.IsNull); {
	case len(values) == 0:
		return value{Cause: doubt}
	case greatest:
		return slices.MaxFunc(values, sqlvalue.Compare).With(doubt)
	}
	return slices.MinFunc(values, sqlvalue.Compare).With(doubt)
}

// vectors are the catalog columns whose subscripts start at 0.
var vectors = []string{"indkey", "proargtypes"}

func (s *scope) indirection(e *pg.A_Indirection) value {
	v := s.eval(e.Arg)
	bound := func(expr *pg.Node, otherwise int) value {
		if expr == nil {
			return sqlvalue.Of(otherwise)
		}
		if e.Arg.GetColumnRef() != nil && slices.Contains(vectors, sqlast.ExprName(e.Arg)) {
			return sqlvalue.Operate("+", s.eval(expr), sqlvalue.Of(1))
		}
		return s.eval(expr)
	}
	for _, step := range e.Indirection {
		switch index := step.GetAIndices(); {
		case index == nil:
			v = v.Field(sqlast.Strings([]*pg.Node{step})[0])
		case index.IsSlice:
			v = sqlvalue.Slice(v, bound(index.Lidx, 1), bound(index.Uidx, math.MaxInt32))
		default:
			v = sqlvalue.Subscript(v, bound(index.Uidx, 1))
		}
	}
	return v
}

func (s *scope) subquery(link *pg.SubLink) value {
	rows := s.query(link.Subselect)
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return rows.Exists()
	case pg.SubLinkType_EXPR_SUBLINK:
		if count := rows.Count(); count.Cause == nil && len(rows.Rows) > 1 {
			return sqlvalue.Of(sqlvalue.Failure("21000", "more than one row returned by a subquery used as an expression"))
		}
		return rows.Scalar()
	case pg.SubLinkType_ARRAY_SUBLINK:
		return rows.Column()
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return s.compareWithRows(link, rows)
	}
	return unsupported("a subquery")
}

func (s *scope) compareWithRows(link *pg.SubLink, rows *table) value {
	operator := "="
	if len(link.OperName) > 0 {
		_, operator = sqlast.SplitName(link.OperName)
	}
	left, all := s.eval(link.Testexpr), link.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	// ALL holds when no row is a counterexample.
	found := sqlvalue.Any(len(rows.Rows), func(i int) value {
		right := rows.Cell(i, 0)
		if len(rows.Columns) > 1 {
			right = row(rows.Row(i))
		}
		holds := sqlvalue.Operate(operator, left, right)
		if all {
			holds = sqlvalue.Not(holds)
		}
		terms := []value{sqlvalue.Of(!rows.Rows[i].Absent).With(rows.Rows[i].Cause), holds}
		return sqlvalue.All(len(terms), func(term int) value { return terms[term] })
	})
	if all {
		return sqlvalue.Not(found)
	}
	return found
}
