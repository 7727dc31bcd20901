package sqleval

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// A target gives the value of one output column for the present row.
type target func() value

// project evaluates a plain SELECT, and names the result's columns.
func (s *scope) project(query *pg.SelectStmt, result *table) []output {
	tuples := s.join(query.FromClause, query.WhereClause)
	targets := s.targets(query.TargetList, result)
	sets := callsIn(query.TargetList, func(call *pg.FuncCall) bool { return s.env.ReturnsSet(sqlast.SplitName(call.Funcname)) })
	var rows []output
	emit := func() {
		s.expand(sets, func(presence sqlvalue.Presence) {
			values := make([]value, len(targets))
			for i, each := range targets {
				values[i] = each()
			}
			rows = append(rows, s.finish(query, result.Columns, presence, values))
		})
	}
	if len(query.GroupClause) == 0 && query.HavingClause == nil && len(callsIn(query.TargetList, isAggregate)) == 0 {
		for _, s.current = range tuples {
			emit()
		}
		return rows
	}
	for _, s.group = range s.groups(tuples, query.GroupClause, result.Columns, targets) {
		if s.current = (tuple{}); len(query.GroupClause) > 0 {
			s.current = s.group[0]
			for _, member := range s.group {
				s.current.presence = s.current.presence.Or(member.presence)
			}
		}
		for _, s.current = range s.filter([]tuple{s.current}, conjuncts(query.HavingClause)) {
			emit()
		}
	}
	return rows
}

func (s *scope) targets(list []*pg.Node, result *table) []target {
	var targets []target
	for _, node := range list {
		item := node.GetResTarget()
		path := sqlast.Strings(item.Val.GetColumnRef().GetFields())
		if len(path) == 0 || path[len(path)-1] != "*" {
			result.Columns = append(result.Columns, sqlast.TargetName(item))
			targets = append(targets, func() value { return s.eval(item.Val) })
			continue
		}
		qualifier, _ := splitPath(path)
		for i, each := range s.sources {
			if qualifier != "" && qualifier != each.name {
				continue
			}
			result.Columns, result.Others = append(result.Columns, each.columns...), sqlvalue.Worst(result.Others, each.others)
			for column := range each.columns {
				targets = append(targets, func() value { return s.cell(i, column) })
			}
		}
	}
	return targets
}

// groups splits rows by GROUP BY. Without the clause there is one group, even of no rows.
func (s *scope) groups(tuples []tuple, clause []*pg.Node, columns []string, targets []target) [][]tuple {
	if len(clause) == 0 {
		return [][]tuple{tuples}
	}
	var groups [][]tuple
	positions := map[string]int{}
	for _, s.current = range tuples {
		key := ""
		for _, expr := range clause {
			// Here a name is first that of an input column.
			column := outputColumn(expr, columns)
			if ref := expr.GetColumnRef(); ref != nil {
				if _, _, isInput := s.locate(sqlast.Strings(ref.Fields)); isInput {
					column = -1
				}
			}
			if column >= 0 && column < len(targets) {
				key += sqlvalue.Key(targets[column]())
			} else {
				key += sqlvalue.Key(s.eval(expr))
			}
		}
		if _, seen := positions[key]; !seen {
			positions[key], groups = len(groups), append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], s.current)
	}
	return groups
}

// expand calls emit for each row of the set-returning calls, which run in step.
func (s *scope) expand(calls []*pg.FuncCall, emit func(sqlvalue.Presence)) {
	base := s.current.presence
	if len(calls) == 0 {
		emit(base)
		return
	}
	s.expanded = nil
	tables := make([]*table, len(calls))
	for i, call := range calls {
		tables[i] = s.invoke(call)
	}
	longest := slices.MaxFunc(tables, func(a, b *table) int { return len(a.Rows) - len(b.Rows) })
	for position, presence := range longest.Rows {
		s.expanded = map[*pg.FuncCall]value{}
		for i, t := range tables {
			switch {
			case position >= len(t.Rows):
				s.expanded[calls[i]] = value{}
			case len(t.Columns) > 1:
				s.expanded[calls[i]] = sqlvalue.Of(sqlvalue.Record{Names: t.Columns, Values: t.Row(position)})
			default:
				s.expanded[calls[i]] = t.Cell(position, 0)
			}
		}
		s.current.presence = base.And(presence)
		emit(s.current.presence)
	}
}
