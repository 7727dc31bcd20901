package sqleval

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

func (s *scope) call(call *pg.FuncCall) value {
	if v, ok := s.expanded[call]; ok {
		return v
	}
	switch {
	case call.Over != nil:
		return unsupported("a window function")
	case isAggregate(call):
		return s.aggregate(call)
	}
	rows := s.invoke(call)
	if len(rows.Columns) > 1 {
		return rows.First()
	}
	return rows.Scalar()
}

func (s *scope) invoke(node *pg.FuncCall) *table {
	if exhausted := s.env.Spend(0); exhausted != nil {
		return sqlvalue.Phantom(exhausted)
	}
	call := Call{Arguments: s.evalAll(node.Args), Presence: s.presence()}
	call.Schema, call.Name = sqlast.SplitName(node.Funcname)
	for _, argument := range node.Args {
		call.Names = append(call.Names, argument.GetNamedArgExpr().GetName())
		call.Casts = append(call.Casts, argument.GetTypeCast().GetTypeName())
	}
	if last := len(call.Arguments) - 1; node.FuncVariadic && last >= 0 {
		spread := call.Arguments[last]
		call.Arguments, call.Names = call.Arguments[:last], call.Names[:last]
		for _, element := range sqlvalue.Elements(spread) {
			call.Arguments, call.Names = append(call.Arguments, element.With(spread.Cause)), append(call.Names, "")
		}
		call.Presence.Cause = sqlvalue.Worst(call.Presence.Cause, spread.Cause)
	}
	rows := s.env.Call(call)
	if exhausted := s.env.Spend(16*len(rows.Rows) + sqlvalue.CompileWork(call.Name, call.Arguments...)); exhausted != nil {
		return sqlvalue.Phantom(exhausted)
	}
	return rows
}

func isAggregate(call *pg.FuncCall) bool {
	_, name := sqlast.SplitName(call.Funcname)
	return call.Over == nil && sqlvalue.IsAggregate(name) && (call.AggStar || len(call.Args) > 0)
}

// callsIn lists the calls of one query level that match, leaving out those within them.
func callsIn(exprs []*pg.Node, matches func(*pg.FuncCall) bool) []*pg.FuncCall {
	var calls []*pg.FuncCall
	sqlast.Walk(exprs, func(node any) bool {
		if call, ok := node.(*pg.FuncCall); ok && matches(call) {
			calls = append(calls, call)
			return false
		}
		_, isQuery := node.(*pg.SelectStmt)
		return !isQuery
	})
	return calls
}

func (s *scope) aggregate(call *pg.FuncCall) value {
	member := *s
	member.group = nil
	var doubt *sqlvalue.Cause
	var rows []output
	for _, member.current = range s.group {
		presence, kept := member.current.presence, true
		if call.AggFilter != nil {
			presence, kept = presence.If(member.eval(call.AggFilter))
		}
		if !kept {
			continue
		}
		if doubt = sqlvalue.Worst(doubt, presence.Cause); presence.Absent {
			continue
		}
		each := output{values: member.evalAll(call.Args)}
		if call.AggStar {
			each.values = []value{sqlvalue.Of(1)}
		}
		for _, order := range call.AggOrder {
			each.sortKeys = append(each.sortKeys, member.eval(order.GetSortBy().GetNode()))
		}
		each.key = sqlvalue.Key(each.values...)
		rows = append(rows, each)
	}
	if call.AggDistinct {
		rows = distinct(rows)
		slices.SortStableFunc(rows, func(a, b output) int { return sqlvalue.Compare(a.values[0], b.values[0]) })
	}
	sortRows(rows, call.AggOrder)
	arguments := make([][]value, len(rows))
	for i, each := range rows {
		arguments[i] = each.values
	}
	_, name := sqlast.SplitName(call.Funcname)
	return sqlvalue.Aggregate(name, arguments).With(doubt)
}
