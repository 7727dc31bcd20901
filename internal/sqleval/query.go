package sqleval

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// An output is a row of a result, before DISTINCT, ORDER BY and LIMIT.
type output struct {
	presence sqlvalue.Presence
	values   []value
	sortKeys []value
	// key is what DISTINCT compares.
	key string
}

func (s *scope) query(node *pg.Node) *table {
	if node.GetSelectStmt() == nil {
		return sqlvalue.Phantom(sqlvalue.Unsupported("a statement that changes data"))
	}
	return s.inner().run(node.GetSelectStmt())
}

func (s *scope) run(query *pg.SelectStmt) *table {
	if exhausted := s.env.Spend(10); exhausted != nil {
		return sqlvalue.Phantom(exhausted)
	}
	for _, node := range query.WithClause.GetCtes() {
		s.define(node.GetCommonTableExpr(), query.WithClause.Recursive)
	}
	result := &table{}
	var rows []output
	switch {
	case query.Larg != nil:
		rows = s.combine(query, result)
	case len(query.ValuesLists) > 0:
		rows = s.values(query, result)
	default:
		rows = s.project(query, result)
	}
	sortRows(rows, query.SortClause)
	if len(query.DistinctClause) > 0 {
		rows = distinct(rows)
	}
	s.current = tuple{}
	for _, each := range s.limit(rows, query) {
		result.Add(each.presence, each.values...)
	}
	if exhausted := s.env.Spend(len(rows)); exhausted != nil {
		return sqlvalue.Phantom(exhausted, result.Columns...)
	}
	return result
}

// define evaluates one query of WITH.
func (s *scope) define(common *pg.CommonTableExpr, recursive bool) {
	if s.common == nil {
		s.common = map[string]*table{}
	}
	body := common.Ctequery.GetSelectStmt()
	recursive = recursive && body.GetLarg() != nil &&
		slices.ContainsFunc(sqlast.Find[*pg.RangeVar](body.Rarg), func(r *pg.RangeVar) bool { return r.Relname == common.Ctename })
	if !recursive {
		result := s.query(common.Ctequery)
		result.Columns = rename(result.Columns, common.Aliascolnames)
		s.common[common.Ctename] = result
		return
	}
	round := s.inner().run(body.Larg)
	result := &table{Columns: rename(round.Columns, common.Aliascolnames)}
	seen := map[string]bool{}
	for len(round.Rows) > 0 && s.env.Spend(1) == nil {
		fresh := &table{Columns: result.Columns}
		for i, presence := range round.Rows {
			// A row that only might be there would otherwise breed for ever.
			if key := sqlvalue.Key(round.Row(i)...); !seen[key] || body.All && presence.Cause == nil {
				seen[key] = true
				fresh.Add(presence, round.Row(i)...)
				result.Add(presence, round.Row(i)...)
			}
		}
		s.common[common.Ctename] = fresh
		round = s.inner().run(body.Rarg)
	}
	s.common[common.Ctename] = result
}

func (s *scope) values(query *pg.SelectStmt, result *table) []output {
	for i := range query.ValuesLists[0].GetList().GetItems() {
		result.Columns = append(result.Columns, "column"+strconv.Itoa(i+1))
	}
	rows := make([]output, len(query.ValuesLists))
	for i, list := range query.ValuesLists {
		rows[i] = s.finish(query, result.Columns, sqlvalue.Presence{}, s.evalAll(list.GetList().GetItems()))
	}
	return rows
}

// combine evaluates UNION, INTERSECT and EXCEPT.
func (s *scope) combine(query *pg.SelectStmt, result *table) []output {
	left, right := s.inner().run(query.Larg), s.inner().run(query.Rarg)
	result.Columns, result.Others = left.Columns, left.Others
	outputs := func(t *table) []output {
		rows := make([]output, len(t.Rows))
		for i, presence := range t.Rows {
			rows[i] = s.finish(query, result.Columns, presence, t.Row(i))
			rows[i].key = sqlvalue.Key(rows[i].values...)
		}
		return rows
	}
	rows := outputs(left)
	if query.Op == pg.SetOperation_SETOP_UNION {
		rows = append(rows, outputs(right)...)
	} else {
		rows = keepIf(rows, outputs(right), query.Op == pg.SetOperation_SETOP_INTERSECT)
	}
	if query.All {
		return rows
	}
	return distinct(rows)
}

// keepIf keeps the rows that are among others, or those that are not.
func keepIf(rows, others []output, among bool) []output {
	var doubt *sqlvalue.Cause
	keys := map[string]bool{}
	for _, other := range others {
		keys[other.key] = keys[other.key] || !other.presence.Absent
		doubt = sqlvalue.Worst(doubt, other.presence.Cause)
	}
	var kept []output
	for _, each := range rows {
		var may bool
		if each.presence, may = each.presence.If(sqlvalue.Of(keys[each.key] == among).With(doubt)); may {
			kept = append(kept, each)
		}
	}
	return kept
}

// finish works out what a row is sorted and told apart by.
func (s *scope) finish(query *pg.SelectStmt, columns []string, presence sqlvalue.Presence, values []value) output {
	key := func(expr *pg.Node) value {
		if column := outputColumn(expr, columns); column >= 0 && column < len(values) {
			return values[column]
		}
		return s.eval(expr)
	}
	finished := output{presence: presence, values: values}
	for _, order := range query.SortClause {
		finished.sortKeys = append(finished.sortKeys, key(order.GetSortBy().GetNode()))
	}
	for _, expr := range query.DistinctClause {
		if expr.GetNode() == nil { // DISTINCT without ON
			finished.key = sqlvalue.Key(values...)
		} else {
			finished.key += sqlvalue.Key(key(expr))
		}
	}
	return finished
}

// outputColumn returns the column that a position or a bare name means, or -1.
func outputColumn(expr *pg.Node, columns []string) int {
	if position := expr.GetAConst().GetIval(); position != nil {
		return int(position.Ival) - 1
	}
	if path := sqlast.Strings(expr.GetColumnRef().GetFields()); len(path) == 1 {
		return slices.Index(columns, path[0])
	}
	return -1
}

func sortRows(rows []output, clause []*pg.Node) {
	if len(clause) == 0 {
		return
	}
	slices.SortStableFunc(rows, func(a, b output) int {
		for i, node := range clause {
			by := node.GetSortBy()
			order := sqlvalue.Compare(a.sortKeys[i], b.sortKeys[i])
			reversed := by.SortbyDir == pg.SortByDir_SORTBY_DESC
			if (a.sortKeys[i].Datum == nil || b.sortKeys[i].Datum == nil) && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
				reversed = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST
			}
			if reversed {
				order = -order
			}
			if order != 0 {
				return order
			}
		}
		return 0
	})
}

// distinct keeps the first of equal rows, as sure as the surest of them.
func distinct(rows []output) []output {
	var kept []output
	positions := map[string]int{}
	for _, each := range rows {
		if at, seen := positions[each.key]; seen {
			kept[at].presence = kept[at].presence.Or(each.presence)
		} else {
			positions[each.key], kept = len(kept), append(kept, each)
		}
	}
	return kept
}

func (s *scope) limit(rows []output, query *pg.SelectStmt) []output {
	if query.LimitCount == nil && query.LimitOffset == nil {
		return rows
	}
	var doubt *sqlvalue.Cause
	bound := func(expr *pg.Node, otherwise int) int64 {
		if expr != nil {
			v := s.eval(expr)
			doubt = sqlvalue.Worst(doubt, v.Cause)
			if n, ok := v.Int(); ok {
				return n
			}
		}
		return int64(otherwise)
	}
	skip, count := bound(query.LimitOffset, 0), bound(query.LimitCount, len(rows))
	var kept []output
	var position int64
	for _, each := range rows {
		// Whether a row is within the limit depends on the rows before it.
		presence, may := each.presence.If(sqlvalue.Of(position >= skip && position-skip < count).With(doubt))
		if doubt = sqlvalue.Worst(doubt, each.presence.Cause); !each.presence.Absent {
			position++
		}
		if may {
			each.presence = presence
			kept = append(kept, each)
		}
	}
	return kept
}
