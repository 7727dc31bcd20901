package sqlbind

import (
	"cmp"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// query binds a statement that can return rows, and reports whether node is one.
func (b *binder) query(node *pg.Node, outer *scope) (row, bool) {
	switch q := sqlast.Unwrap(node).(type) {
	case *pg.SelectStmt:
		return b.selectQuery(q, outer), true
	case *pg.InsertStmt:
		return b.insert(q, outer), true
	case *pg.UpdateStmt:
		s := b.with(q.WithClause, outer)
		table := b.writtenTable(q.Relation, s)
		b.fromList(q.FromClause, s)
		b.assignments(q.TargetList, table, s)
		b.expr(q.WhereClause, s)
		return b.selectList(q.ReturningList, s), true
	case *pg.DeleteStmt:
		s := b.with(q.WithClause, outer)
		b.writtenTable(q.Relation, s)
		b.fromList(q.UsingClause, s)
		b.expr(q.WhereClause, s)
		return b.selectList(q.ReturningList, s), true
	case *pg.MergeStmt:
		return b.merge(q, outer), true
	}
	return row{partial: true}, false
}

// with starts the scope of a query, with its common table expressions.
func (b *binder) with(clause *pg.WithClause, outer *scope) *scope {
	s := &scope{outer: outer}
	if clause == nil {
		return s
	}
	s.ctes = map[string]row{}
	if clause.Recursive {
		for _, node := range clause.Ctes {
			s.ctes[node.GetCommonTableExpr().Ctename] = row{partial: true}
		}
	}
	for _, node := range clause.Ctes {
		cte := node.GetCommonTableExpr()
		output, _ := b.query(cte.Ctequery, s)
		output.partial = output.partial || cte.SearchClause != nil || cte.CycleClause != nil
		s.ctes[cte.Ctename] = derivedItem("", output, &pg.Alias{Colnames: cte.Aliascolnames}).row
	}
	return s
}

func (b *binder) selectQuery(q *pg.SelectStmt, outer *scope) row {
	s := b.with(q.WithClause, outer)
	var output row
	switch {
	case q.Larg != nil:
		output = b.selectQuery(q.Larg, s)
		for n, f := range b.selectQuery(q.Rarg, s).fields {
			if n < len(output.fields) {
				output.fields[n].typ = commonType(output.fields[n].typ, f.typ)
			}
		}
	case len(q.ValuesLists) > 0:
		output = b.values(q.ValuesLists, s)
	default:
		b.fromList(q.FromClause, s)
		output = b.selectList(q.TargetList, s)
	}
	for _, clause := range append([]*pg.Node{q.WhereClause, q.HavingClause, q.LimitOffset, q.LimitCount}, q.WindowClause...) {
		b.expr(clause, s)
	}
	for _, key := range q.GroupClause {
		b.groupKey(key, output, s)
	}
	for _, key := range slices.Concat(q.SortClause, q.DistinctClause) {
		// ORDER BY prefers an output column to an input column of the same name.
		if key = cmp.Or(key.GetSortBy().GetNode(), key); !namesOutput(key, output) {
			b.expr(key, s)
		}
	}
	return output
}

// groupKey binds a key of GROUP BY, which prefers an input column.
func (b *binder) groupKey(key *pg.Node, output row, s *scope) {
	if parts := append(key.GetGroupingSet().GetContent(), key.GetRowExpr().GetArgs()...); len(parts) > 0 {
		for _, part := range parts {
			b.groupKey(part, output, s)
		}
	} else if !namesOutput(key, output) || s.find(sqlast.ExprName(key)) != nil {
		b.expr(key, s)
	}
}

func namesOutput(key *pg.Node, output row) bool {
	fields := key.GetColumnRef().GetFields()
	return len(fields) == 1 && (output.partial || output.find(fields[0].GetString_().GetSval()) != nil)
}

func (b *binder) values(lists []*pg.Node, s *scope) row {
	var output row
	for _, list := range lists {
		for n, value := range list.GetList().GetItems() {
			typ := b.expr(value, s)
			if n == len(output.fields) {
				output.fields = append(output.fields, field{name: "column" + strconv.Itoa(n+1), typ: typ})
			}
			output.fields[n].typ = commonType(output.fields[n].typ, typ)
		}
	}
	return output
}

func (b *binder) selectList(targets []*pg.Node, s *scope) row {
	var output row
	for _, node := range targets {
		t := node.GetResTarget()
		if ref := t.Val.GetColumnRef(); ref != nil && endsInStar(ref.Fields) {
			expanded := b.star(ref, s)
			output.extend(expanded.fields, expanded.partial)
			continue
		}
		if indirect := t.Val.GetAIndirection(); endsInStar(indirect.GetIndirection()) {
			expanded := b.rowOf(b.indirection(indirect, s))
			output.extend(expanded.fields, expanded.partial)
			continue
		}
		columns, functions := len(b.Columns), len(b.Functions)
		name := sqlast.TargetName(t)
		output.fields = append(output.fields, field{name: name, typ: b.expr(t.Val, s)})
		if t.Name == "" {
			b.noteTarget(t, name, columns, functions)
		}
	}
	return output
}

// noteTarget remembers the column or function that gave an output column its
// name, since renaming that does not rename the output.
func (b *binder) noteTarget(t *pg.ResTarget, name string, columns, functions int) {
	for _, ref := range b.Columns[columns:] {
		if ref.Column != nil && ref.Name == name {
			b.targets = append(b.targets, target{int(t.Location), name, func() string { return ref.Column.Name }})
			return
		}
	}
	for _, ref := range b.Functions[functions:] {
		if ref.Function != nil && ref.Function.Name.Name == name {
			b.targets = append(b.targets, target{int(t.Location), name, func() string { return ref.Function.Name.Name }})
			return
		}
	}
}

func endsInStar(fields []*pg.Node) bool {
	return len(fields) > 0 && fields[len(fields)-1].GetAStar() != nil
}

func (b *binder) star(ref *pg.ColumnRef, s *scope) row {
	all := s.row
	if qualifier, _ := sqlast.SplitName(ref.Fields); qualifier != "" {
		b.column(ref, s)
		from := s.item(qualifier)
		if from == nil {
			return row{partial: true}
		}
		all = from.row
	}
	expansion := star{location: int(ref.Location)}
	expandable := !all.partial && len(all.fields) > 0 && ref.Location >= 0
	for n := range all.fields {
		f := &all.fields[n]
		column := s.refTo(f, ref.Location)
		// Two columns of one name in a subquery cannot be told apart by name.
		expandable = expandable && (f.from == nil || column.qualifiable && (f.column != nil || countNamed(f.from, f.name) == 1))
		expansion.columns = append(expansion.columns, column)
		if column.implied = true; column.Column != nil {
			b.Columns = append(b.Columns, column)
		}
	}
	if expandable {
		b.stars = append(b.stars, expansion)
	}
	return all
}

func countNamed(i *item, name string) int {
	count := 0
	for n := range i.fields {
		if i.fields[n].name == name {
			count++
		}
	}
	return count
}

// writtenTable brings the target of a write into scope. It is never a common table expression.
func (b *binder) writtenTable(node *pg.RangeVar, s *scope) *item {
	table := b.relation(node, nil)
	s.add(table)
	return table
}

func (b *binder) insert(q *pg.InsertStmt, outer *scope) row {
	s := b.with(q.WithClause, outer)
	b.query(q.SelectStmt, s)
	table := b.writtenTable(q.Relation, s)
	b.assignments(q.Cols, table, s)
	output := b.selectList(q.ReturningList, s)
	if conflict := q.OnConflictClause; conflict != nil {
		for _, key := range conflict.GetInfer().GetIndexElems() {
			if name := key.GetIndexElem().Name; name != "" {
				b.writtenColumn(name, conflict.Infer.Location, table, s)
			}
			b.expr(key.GetIndexElem().Expr, s)
		}
		b.expr(conflict.GetInfer().GetWhereClause(), s)
		s.items = append(s.items, derivedItem("excluded", table.row, nil))
		b.assignments(conflict.TargetList, table, s)
		b.expr(conflict.WhereClause, s)
	}
	return output
}

func (b *binder) merge(q *pg.MergeStmt, outer *scope) row {
	s := b.with(q.WithClause, outer)
	b.fromList([]*pg.Node{q.SourceRelation}, s)
	table := b.writtenTable(q.Relation, s)
	b.expr(q.JoinCondition, s)
	for _, node := range q.MergeWhenClauses {
		when := node.GetMergeWhenClause()
		b.expr(when.Condition, s)
		b.assignments(when.TargetList, table, s)
		b.exprs(when.Values, s)
	}
	return b.selectList(q.ReturningList, s)
}

func (b *binder) assignments(targets []*pg.Node, table *item, s *scope) {
	for _, node := range targets {
		t := node.GetResTarget()
		typ := b.writtenColumn(t.Name, t.Location, table, s)
		// The columns of SET (a, b) = (...) all hold the one source.
		if t.Val.GetMultiAssignRef().GetColno() <= 1 {
			b.expr(t.Val, s)
		}
		b.expect(t.Val, typ)
	}
}

func (b *binder) writtenColumn(name string, location int32, table *item, s *scope) string {
	ref, typ := ColumnRef{Location: int(location), Name: name, Relation: table.relation, Missing: !table.partial}, ""
	if f := table.find(name); f != nil {
		ref, typ = s.refTo(f, location), f.typ
	}
	ref.qualifiable, ref.from = false, nil // a target takes no qualifier
	b.Columns = append(b.Columns, ref)
	return typ
}
