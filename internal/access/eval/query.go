package eval

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// maxRows bounds the alternatives that unions give one query.
const maxRows = 64

var aggregates = []string{
	"count", "sum", "avg", "min", "max", "array_agg", "json_agg", "jsonb_agg", "string_agg", "bool_or", "bool_and", "every",
	"json_object_agg", "jsonb_object_agg",
}

func unknownSet(what string) *set {
	return &set{rows: []row{{logic.State(logic.Undecided(what)), []value{unknown(what)}}}}
}

func (e *Evaluator) query(q *pg.SelectStmt, outer *scope) *set {
	if q == nil {
		return unknownSet("a statement that is not a query")
	}
	return e.queryBody(q, e.withCTEs(q.GetWithClause(), outer))
}

// queryBody evaluates a query whose WITH clause is in scope already.
func (e *Evaluator) queryBody(q *pg.SelectStmt, outer *scope) *set {
	switch {
	case e.exhausted():
		return unknownSet(tooLong)
	case q.GetOp() == pg.SetOperation_SETOP_UNION:
		left, right := e.query(q.GetLarg(), outer), e.query(q.GetRarg(), outer)
		return &set{names: left.names, rows: slices.Concat(left.rows, right.rows)}
	case q.GetLarg() != nil:
		left, right := e.query(q.GetLarg(), outer), e.query(q.GetRarg(), outer)
		kept := &set{names: left.names}
		for _, r := range left.rows {
			inRight := e.quantified("=", r.first(), right, false).isTrue()
			kept.rows = append(kept.rows, row{logic.And(r.when, negateIf(q.GetOp() == pg.SetOperation_SETOP_EXCEPT, inRight).yes), r.values})
		}
		return kept
	case len(q.GetValuesLists()) > 0:
		values := &set{}
		for _, list := range q.GetValuesLists() {
			values.rows = append(values.rows, row{logic.True, e.exprs(list.GetList().GetItems(), outer)})
		}
		return values
	}
	return e.selection(q, outer)
}

func (e *Evaluator) withCTEs(with *pg.WithClause, outer *scope) *scope {
	for _, node := range with.GetCtes() {
		cte, defining := node.GetCommonTableExpr(), outer
		q := cte.GetCtequery().GetSelectStmt()
		rowsOf := func(q *pg.SelectStmt, s *scope) *set {
			result := e.query(q, s)
			return &set{names: aliasNames(&pg.Alias{Colnames: cte.GetAliascolnames()}, result.names), rows: result.rows}
		}
		naming := func(rows func() *set) *scope {
			return &scope{frame: defining.frame, parent: defining, ctes: map[string]func() *set{cte.GetCtename(): rows}}
		}
		inner := defining
		if with.GetRecursive() && q.GetLarg() != nil {
			// One round shows what the recursion asks of the caller; more only go further.
			inner = naming(func() *set { return rowsOf(q.GetLarg(), defining) })
		}
		outer = naming(func() *set { return rowsOf(q, inner) })
	}
	return outer
}

func (e *Evaluator) selection(q *pg.SelectStmt, outer *scope) *set {
	joined := []joining{{when: logic.True}}
	for _, item := range q.GetFromClause() {
		joined = e.extend(joined, item, outer)
	}
	whole := len(q.GetGroupClause()) == 0 && aggregatesRows(q.GetTargetList())
	result := &set{}
	for _, j := range joined {
		s := j.scope(outer)
		when := logic.And(j.when, e.condition(q.GetWhereClause(), s).yes)
		if whole && len(joined) == 1 {
			// An aggregate with no GROUP BY gives one row, even of none.
			s.grouped, when = when, logic.True
		} else if when == logic.False && result.names != nil {
			continue
		}
		when = logic.And(when, e.condition(q.GetHavingClause(), s).yes)
		var rows []row
		result.names, rows = e.targets(q.GetTargetList(), s)
		result.rows = append(result.rows, (&set{rows: rows}).under(when)...)
	}
	return result
}

func aggregatesRows(targets []*pg.Node) bool {
	found := false
	sqlast.Walk(targets, func(node any) bool {
		if call, ok := node.(*pg.FuncCall); ok && isAggregate(call) {
			found = true
		}
		_, nested := node.(*pg.SubLink)
		return !nested && !found
	})
	return found
}

func isAggregate(call *pg.FuncCall) bool {
	_, name := sqlast.SplitName(call.GetFuncname())
	return call.GetOver() == nil && slices.Contains(aggregates, name)
}

func (e *Evaluator) aggregate(name string, call *pg.FuncCall, s *scope) value {
	var arg value = trueTerm
	if len(call.GetArgs()) > 0 {
		arg = e.expr(call.GetArgs()[len(call.GetArgs())-1], s)
		if name == "string_agg" {
			arg = e.expr(call.GetArgs()[0], s)
		}
	}
	over := logic.And(cmp.Or(s.grouped, logic.True), e.condition(call.GetAggFilter(), s).yes)
	switch name {
	case "count":
		return count{over}
	case "bool_or":
		return exists(logic.And(over, e.truthOf(arg).yes))
	case "bool_and", "every":
		return choose(exists(over), exists(logic.And(over, e.truthOf(arg).no)).not(), null)
	case "min", "max":
		return choose(exists(over), arg, null)
	case "sum", "avg":
		return choose(exists(over), e.strict(logic.Total, []value{arg}), null)
	}
	return &set{rows: []row{{over, []value{arg}}}}
}

// targets returns several rows when a target is a function that returns a set.
func (e *Evaluator) targets(targets []*pg.Node, s *scope) ([]string, []row) {
	var names []string
	rows := []row{{when: logic.True}}
	add := func(name string, options *set) {
		if names = append(names, name); len(rows) == 1 && len(options.rows) == 1 {
			rows[0] = row{logic.And(rows[0].when, options.rows[0].when), append(rows[0].values, options.rows[0].first())}
			return
		}
		var longer []row
		for _, r := range rows {
			for _, option := range options.rows[:min(len(options.rows), maxRows)] {
				longer = append(longer, row{logic.And(r.when, option.when), append(slices.Clip(r.values), option.first())})
			}
		}
		if rows = longer; len(rows) > maxRows || len(options.rows) > maxRows {
			rows = unknownSet(tooLong).rows
		}
	}
	for _, node := range targets {
		target := node.GetResTarget()
		if table, name := sqlast.SplitName(target.GetVal().GetColumnRef().GetFields()); name == "*" {
			for _, from := range s.starred(table) {
				for _, column := range from.names {
					add(column, arrayOf(from.column(column)))
				}
			}
		} else if v := e.expr(target.GetVal(), s); e.returnsSet(sqlast.Uncast(target.GetVal()).GetFuncCall(), s) {
			add(sqlast.TargetName(target), e.elements(v, ""))
		} else {
			add(sqlast.TargetName(target), arrayOf(v))
		}
	}
	return names, rows
}

func (s *scope) starred(table string) []*source {
	return slices.DeleteFunc(slices.Clone(s.sources), func(from *source) bool { return table != "" && from.alias != table })
}
