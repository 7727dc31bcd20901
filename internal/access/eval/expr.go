package eval

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (e *Evaluator) text(sql string, s *scope) value {
	node := e.trees.expr(sql)
	if node == nil {
		return unknown("an expression that does not parse")
	}
	return e.expr(node, s)
}

func (e *Evaluator) condition(node *pg.Node, s *scope) truth {
	if node == nil {
		return always
	}
	return e.truthOf(e.expr(node, s))
}

func (e *Evaluator) exprs(nodes []*pg.Node, s *scope) []value {
	values := make([]value, len(nodes))
	for i, node := range nodes {
		values[i] = e.expr(node, s)
	}
	return values
}

func (e *Evaluator) expr(node *pg.Node, s *scope) value {
	if e.exhausted() {
		return unknown(tooLong)
	}
	switch n := sqlast.Unwrap(node).(type) {
	case *pg.A_Const:
		if text, ok := sqlast.Literal(node); ok {
			return logic.Const(text)
		}
		return null
	case *pg.ColumnRef:
		return e.resolve(sqlast.Strings(n.GetFields()), s)
	case *pg.ParamRef:
		return e.resolve([]string{"$" + strconv.Itoa(int(n.GetNumber()))}, s)
	case *pg.TypeCast:
		return e.cast(e.expr(n.GetArg(), s), n.GetTypeName())
	case *pg.CollateClause:
		return e.expr(n.GetArg(), s)
	case *pg.BoolExpr:
		return e.connective(n, s)
	case *pg.A_Expr:
		return e.operation(n, s)
	case *pg.NullTest:
		return negateIf(n.GetNulltesttype() == pg.NullTestType_IS_NOT_NULL, e.isNull(e.expr(n.GetArg(), s)))
	case *pg.BooleanTest:
		return e.booleanTest(n, s)
	case *pg.CaseExpr:
		return e.cases(n, s)
	case *pg.CoalesceExpr:
		return e.coalesce(e.exprs(n.GetArgs(), s))
	case *pg.MinMaxExpr:
		return e.strict("greatest or least", e.exprs(n.GetArgs(), s))
	case *pg.A_ArrayExpr:
		return arrayOf(e.exprs(n.GetElements(), s)...)
	case *pg.RowExpr:
		return recordOf("", nil, e.exprs(n.GetArgs(), s))
	case *pg.A_Indirection:
		return e.indirection(n, s)
	case *pg.SubLink:
		return e.subquery(n, s)
	case *pg.FuncCall:
		return e.call(n, s)
	case *pg.SQLValueFunction:
		return e.keyword(n, s)
	}
	return unknown("an unsupported kind of expression")
}

// cast changes only how a constant is spelled: comparisons are by text.
func (e *Evaluator) cast(v value, to *pg.TypeName) value {
	_, name := sqlast.SplitName(to.GetNames())
	if !slices.Contains([]string{"bool", "json", "jsonb"}, name) && len(to.GetArrayBounds()) == 0 {
		return v
	}
	return e.transform(v, func(v value) value {
		t, ok := v.(*logic.Term)
		switch {
		case !ok || t.Kind != logic.Constant:
			return v
		case len(to.GetArrayBounds()) > 0:
			return e.elements(t, "")
		case name == "bool":
			return logic.Const(strconv.FormatBool(spellsTrue(t.Text)))
		}
		return logic.Const(strings.Trim(t.Text, `"`))
	})
}

func (e *Evaluator) connective(n *pg.BoolExpr, s *scope) truth {
	if n.GetBoolop() == pg.BoolExprType_NOT_EXPR {
		return e.condition(n.GetArgs()[0], s).not()
	}
	// OR is the negation of the AND of negations. One flat list keeps formulas shallow.
	isOr := n.GetBoolop() == pg.BoolExprType_OR_EXPR
	var yes, no, notYes, notNo []*logic.Formula
	for _, arg := range n.GetArgs() {
		t := negateIf(isOr, e.condition(arg, s))
		if t == never {
			return boolean(isOr)
		}
		yes, no, notYes, notNo = append(yes, t.yes), append(no, t.no), append(notYes, t.notYes), append(notNo, t.notNo)
	}
	return negateIf(isOr, truth{logic.And(yes...), logic.Or(no...), logic.Or(notYes...), logic.And(notNo...)})
}

func (e *Evaluator) booleanTest(n *pg.BooleanTest, s *scope) truth {
	t := e.condition(n.GetArg(), s)
	switch n.GetBooltesttype() {
	case pg.BoolTestType_IS_TRUE:
		return t.isTrue()
	case pg.BoolTestType_IS_NOT_TRUE:
		return t.isTrue().not()
	case pg.BoolTestType_IS_FALSE:
		return t.not().isTrue()
	case pg.BoolTestType_IS_NOT_FALSE:
		return t.not().isTrue().not()
	}
	return negateIf(n.GetBooltesttype() == pg.BoolTestType_IS_NOT_UNKNOWN, e.isNull(t))
}

func (e *Evaluator) cases(n *pg.CaseExpr, s *scope) value {
	var subject, result value = nil, null
	if n.GetArg() != nil {
		subject = e.expr(n.GetArg(), s)
	}
	if n.GetDefresult() != nil {
		result = e.expr(n.GetDefresult(), s)
	}
	for _, node := range slices.Backward(n.GetArgs()) {
		when := node.GetCaseWhen()
		condition := e.expr(when.GetExpr(), s)
		if subject != nil {
			condition = e.compare("=", subject, condition)
		}
		if t := e.truthOf(condition); t != never {
			result = choose(t, e.expr(when.GetResult(), s), result)
		}
	}
	return result
}

func (e *Evaluator) coalesce(values []value) value {
	var result value = null
	for _, v := range slices.Backward(values) {
		rest := result
		result = e.transform(v, func(v value) value {
			if t, isTruth := v.(truth); isTruth && isConstant(rest, "false") {
				return t.isTrue()
			}
			if rest == null {
				return v
			}
			return choose(e.isNull(v).not(), v, rest)
		})
	}
	return result
}

func isConstant(v value, text string) bool {
	t, ok := v.(*logic.Term)
	return ok && t.Kind == logic.Constant && t.Text == text
}

func (e *Evaluator) operation(n *pg.A_Expr, s *scope) value {
	operator := operatorName(n.GetName())
	if n.GetLexpr() == nil {
		return e.strict(operator, []value{e.expr(n.GetRexpr(), s)})
	}
	left := e.expr(n.GetLexpr(), s)
	if list := n.GetRexpr().GetList(); list != nil {
		items := e.exprs(list.GetItems(), s)
		if n.GetKind() == pg.A_Expr_Kind_AEXPR_IN {
			return e.quantified(operator, left, arrayOf(items...), operator == "<>")
		}
		between := e.compare(">=", left, items[0]).and(e.compare("<=", left, items[len(items)-1]))
		return negateIf(strings.HasPrefix(operator, "NOT"), between)
	}
	right := e.expr(n.GetRexpr(), s)
	switch n.GetKind() {
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return e.quantified(operator, left, right, n.GetKind() == pg.A_Expr_Kind_AEXPR_OP_ALL)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return negateIf(n.GetKind() == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT, e.distinct(left, right))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		if isConstant(right, "") {
			// The idiom for a setting that is unset. An empty string matches nothing either.
			return e.transform(left, func(v value) value { return choose(boolean(isConstant(v, "")), null, v) })
		}
		return choose(e.compare("=", left, right), null, left)
	}
	return e.operate(operator, left, right)
}

func (e *Evaluator) operate(operator string, left, right value) value {
	switch operator {
	case "=", "<>", "<", ">", "<=", ">=":
		return e.compare(operator, left, right)
	case "->", "->>":
		return e.member(left, right)
	case "#>", "#>>":
		for _, key := range e.elements(right, "").rows {
			left = e.member(left, key.first())
		}
		return left
	case "<@":
		return e.operate("@>", right, left)
	case "?", "?|", "?&", "@>", "&&":
		return e.containment(operator, left, right)
	case "||":
		return e.concatenate(left, right)
	case "~~", "~~*":
		if isConstant(right, "%") {
			return e.compare("=", left, left)
		}
	case "!~~", "!~~*", "!~", "!~*":
		return e.truthOf(e.operate(operator[1:], left, right)).not()
	}
	return e.strict(operator, []value{left, right})
}

// containment reads the operators that look for members of an array or of JSON.
func (e *Evaluator) containment(operator string, left, right value) value {
	if operator == "?" {
		return e.quantified("=", right, left, false)
	}
	return e.transform(right, func(right value) value {
		wanted, listed := right.(*set)
		if t, isTerm := right.(*logic.Term); isTerm && !strings.Contains(t.Text, ":") {
			wanted, listed = arrayLiteral(t)
		}
		inLeft := func(item value) truth { return e.quantified("=", item, left, false) }
		switch {
		case operator == "&&" || operator == "?|":
			return e.some(e.elements(right, ""), inLeft)
		case listed:
			return e.some(wanted, func(item value) truth { return inLeft(item).not() }).not()
		}
		return e.strict(operator, []value{left, right})
	})
}

func (e *Evaluator) concatenate(left, right value) value {
	return e.transform(left, func(left value) value {
		if array, ok := left.(*set); ok {
			more := arrayOf(right)
			if _, isTerm := right.(*logic.Term); !isTerm {
				more = e.elements(right, "")
			}
			return &set{rows: slices.Concat(array.rows, more.rows)}
		}
		return e.strict("||", []value{left, right})
	})
}

func (e *Evaluator) indirection(n *pg.A_Indirection, s *scope) value {
	v := e.expr(n.GetArg(), s)
	for _, step := range n.GetIndirection() {
		if index := step.GetAIndices(); index != nil {
			v = e.member(v, e.expr(index.GetUidx(), s))
		} else {
			v = e.member(v, logic.Const(step.GetString_().GetSval()))
		}
	}
	return v
}

// member is a field of a record, a key of JSON or an element of an array.
func (e *Evaluator) member(of, key value) value {
	return e.transform(of, func(of value) value {
		return e.withTerms([]value{key}, func(keys []*logic.Term) value {
			switch of := of.(type) {
			case *source:
				if keys[0].Kind == logic.Constant {
					return of.column(keys[0].Text)
				}
			case *set:
				return of.scalar()
			case *logic.Term:
				if part := e.requestPart(of, keys[0]); part != nil {
					return part
				}
				return partial("->", of, keys[0])
			}
			return e.strict("->", []value{of, keys[0]})
		})
	})
}

func (e *Evaluator) subquery(n *pg.SubLink, s *scope) value {
	result := e.query(n.GetSubselect().GetSelectStmt(), s)
	switch n.GetSubLinkType() {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return exists(result.any())
	case pg.SubLinkType_ARRAY_SUBLINK:
		return result
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		operator := "="
		if len(n.GetOperName()) > 0 {
			operator = operatorName(n.GetOperName())
		}
		return e.quantified(operator, e.expr(n.GetTestexpr(), s), result, n.GetSubLinkType() == pg.SubLinkType_ALL_SUBLINK)
	}
	return result.scalar()
}
