package sqlequal

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

const (
	// The arguments of opSelect are its targets, FROM and WHERE, and then one for each further clause.
	opSelect     = "select"
	plainClauses = 3
	opExists     = "exists"
	opAnyRow     = "any row"
)

// A result is a query and what it puts out.
type result struct {
	term    *term
	columns []column
	values  []*term
	partial bool
}

func (s *scope) subquery(e *pg.SubLink) *term {
	query := e.Subselect.GetSelectStmt()
	r := s.query(query)
	plain := r.term.op == opSelect && len(r.term.args) == plainClauses
	switch e.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		// What EXISTS selects is of no account, unless it is an aggregate.
		if plain && len(sqlast.Find[*pg.FuncCall](query.TargetList)) == 0 {
			r.term.args[0] = node("targets")
		}
		return node(opExists, r.term)
	case pg.SubLinkType_ANY_SUBLINK:
		_, op := sqlast.SplitName(e.OperName)
		return node(opAnyRow, node("test "+cmp.Or(op, opEqual), s.expr(e.Testexpr)), r.term)
	case pg.SubLinkType_EXPR_SUBLINK:
		if len(r.values) != 1 {
			return opaque()
		}
		// (select auth.uid()) is auth.uid(), worked out once.
		if plain && len(query.FromClause) == 0 && query.WhereClause == nil {
			return r.values[0]
		}
		return &term{op: "scalar", args: []*term{r.term}, typ: r.values[0].typ}
	}
	return node(fmt.Sprint(e.SubLinkType, sqlast.Strings(e.OperName)), s.expr(e.Testexpr), r.term)
}

func (s *scope) query(q *pg.SelectStmt) result {
	if q == nil {
		return result{term: opaque(), partial: true}
	}
	level := s.inner()
	with := level.with(q.WithClause)
	var r result
	switch {
	case q.Larg != nil:
		r = level.query(q.Larg)
		r.term = node(fmt.Sprint(q.Op, q.All), r.term, level.query(q.Rarg).term)
		// ORDER BY can only name the output here, and Postgres may print its number.
		r.values = nil
		for i := range r.columns {
			r.values = append(r.values, node(fmt.Sprint("output ", i)))
		}
	case len(q.ValuesLists) > 0:
		r.term = node("values", level.exprs(q.ValuesLists)...)
		for i, value := range r.term.args[0].args {
			r.columns, r.values = append(r.columns, column{name: fmt.Sprint("column", i+1)}), append(r.values, value)
		}
	default:
		r = level.selection(q)
	}
	clause := func(name string, args ...*term) {
		if len(args) > 0 {
			r.term.args = append(r.term.args, node(name, args...))
		}
	}
	clause("with", with...)
	clause("distinct", level.keys(q.DistinctClause, r, true)...)
	clause("group", level.keys(q.GroupClause, r, false)...)
	clause("window", level.exprs(q.WindowClause)...)
	clause("order", level.keys(q.SortClause, r, true)...)
	clause("locking", level.exprs(q.LockingClause)...)
	if q.HavingClause != nil {
		clause("having", level.expr(q.HavingClause))
	}
	if q.LimitCount != nil || q.LimitOffset != nil {
		clause(q.LimitOption.String(), level.expr(q.LimitCount), level.expr(q.LimitOffset))
	}
	return r
}

func (s *scope) with(clause *pg.WithClause) []*term {
	var terms []*term
	s.ctes = map[string]*source{}
	for i, item := range clause.GetCtes() {
		cte := item.GetCommonTableExpr()
		query := cte.Ctequery.GetSelectStmt()
		named := &source{id: fmt.Sprint("cte ", s.depth, ".", i), partial: true}
		if clause.Recursive {
			// Its first branch gives the columns that the others refer to.
			s.ctes[cte.Ctename] = named
			first := query
			for first.GetLarg() != nil {
				first = first.Larg
			}
			named.columns = rename(outputs(first), cte.Aliascolnames)
		}
		r := s.query(query)
		named.columns, named.partial = rename(r.columns, cte.Aliascolnames), r.partial
		s.ctes[cte.Ctename] = named
		terms = append(terms, r.term)
	}
	return terms
}

// outputs names a query's targets without resolving them.
func outputs(q *pg.SelectStmt) []column {
	var columns []column
	for _, item := range q.GetTargetList() {
		columns = append(columns, column{name: sqlast.TargetName(item.GetResTarget())})
	}
	return columns
}

func (s *scope) selection(q *pg.SelectStmt) result {
	from := node("from")
	for _, item := range q.FromClause {
		from.args = append(from.args, s.from(item))
	}
	var r result
	targets := node("targets")
	for _, item := range q.TargetList {
		target := item.GetResTarget()
		qualifier, name := sqlast.SplitName(target.Val.GetColumnRef().GetFields())
		if name == "*" {
			// A star stands for the columns of the day when it was stored.
			targets.unsure = true
			s.expandStar(qualifier, &r)
			continue
		}
		value := s.expr(target.Val)
		targets.unsure = targets.unsure || target.Val.GetAIndirection() != nil
		r.columns, r.values = append(r.columns, column{sqlast.TargetName(target), value.typ}), append(r.values, value)
	}
	targets.args = r.values
	where := literal("true", "boolean")
	if q.WhereClause != nil {
		where = s.expr(q.WhereClause)
	}
	r.term = node(opSelect, targets, from, where)
	return r
}

func (s *scope) expandStar(qualifier string, r *result) {
	for _, src := range s.sources {
		if qualifier != "" && qualifier != src.name {
			continue
		}
		r.partial = r.partial || src.partial
		for _, c := range src.columns {
			r.columns, r.values = append(r.columns, c), append(r.values, src.column(c.name))
		}
	}
}

// keys resolves the items of ORDER BY, GROUP BY or DISTINCT ON, which may give an output's name or number.
func (s *scope) keys(items []*pg.Node, r result, outputFirst bool) []*term {
	var keys []*term
	for _, item := range items {
		sort := item.GetSortBy()
		if sort != nil {
			item = sort.Node
		}
		key := s.expr(item)
		qualifier, name := sqlast.SplitName(item.GetColumnRef().GetFields())
		output := int(item.GetAConst().GetIval().GetIval()) - 1
		if name != "" && qualifier == "" && (outputFirst || key.unsure) {
			output = slices.IndexFunc(r.columns, func(c column) bool { return c.name == name })
		}
		if output >= 0 && output < len(r.values) {
			key = r.values[output]
		} else if output >= 0 {
			key = opaque()
		}
		if sort != nil {
			key = sortKey(sort, key)
		}
		keys = append(keys, key)
	}
	return keys
}

func sortKey(sort *pg.SortBy, key *term) *term {
	descending := sort.SortbyDir == pg.SortByDir_SORTBY_DESC
	nullsFirst := sort.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || descending && sort.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return &term{op: fmt.Sprint("sort ", descending, nullsFirst), args: []*term{key}, unsure: len(sort.UseOp) > 0}
}

// from adds the sources of one FROM item to the scope.
func (s *scope) from(item *pg.Node) *term {
	switch f := sqlast.Unwrap(item).(type) {
	case *pg.RangeVar:
		return s.table(f)
	case *pg.RangeSubselect:
		r := s.query(f.Subquery.GetSelectStmt())
		s.add(f.Alias.GetAliasname(), rename(r.columns, f.Alias.GetColnames()), r.partial)
		return r.term
	case *pg.RangeFunction:
		return s.function(f)
	case *pg.JoinExpr:
		left, right := s.from(f.Larg), s.from(f.Rarg)
		s.merged = s.merged || f.IsNatural || len(f.UsingClause) > 0
		join := node(fmt.Sprint(f.Jointype, sqlast.Strings(f.UsingClause)), left, right, s.expr(f.Quals))
		join.unsure = f.IsNatural
		return join
	}
	s.add("", nil, true)
	return opaque()
}

func (s *scope) table(f *pg.RangeVar) *term {
	name := cmp.Or(f.Alias.GetAliasname(), f.Relname)
	if cte := s.cte(f.Relname); cte != nil && f.Schemaname == "" {
		s.add(name, rename(cte.columns, f.Alias.GetColnames()), cte.partial)
		return node(cte.id)
	}
	if rel := s.catalog.FindRelation(f.Schemaname, f.Relname, searchPath); rel != nil {
		s.add(name, rename(columnsOf(rel), f.Alias.GetColnames()), rel.ColumnsPartial)
	} else {
		s.add(name, nil, true)
	}
	return node(fmt.Sprint("table ", qualify(f.Schemaname, f.Relname), " ", f.Inh))
}

func (s *scope) function(f *pg.RangeFunction) *term {
	t := node(fmt.Sprint("functions ", f.Ordinality))
	name := f.Alias.GetAliasname()
	for _, item := range f.Functions {
		call := item.GetList().GetItems()[0]
		t.args = append(t.args, s.expr(call))
		name = cmp.Or(name, sqlast.ExprName(call))
	}
	if columns := s.outputsOf(f); len(columns) > 0 {
		s.add(name, rename(columns, f.Alias.GetColnames()), false)
		return t
	}
	columns := rename(nil, f.Alias.GetColnames())
	s.add(name, columns, len(columns) == 0).isFunction = true
	return t
}

// outputsOf lists the named outputs of a lone function that the catalog knows.
func (s *scope) outputsOf(f *pg.RangeFunction) []column {
	schema, name := sqlast.SplitName(f.Functions[0].GetList().GetItems()[0].GetFuncCall().GetFuncname())
	overloads := s.catalog.FindFunctions(schema, name, searchPath)
	if len(f.Functions) > 1 || f.Ordinality || len(overloads) != 1 {
		return nil
	}
	var columns []column
	for _, p := range overloads[0].Parameters {
		if !p.IsInput() || p.Mode == "inout" {
			columns = append(columns, column{p.Name, p.Type})
		}
	}
	return columns
}

// rename applies a list of column aliases.
func rename(columns []column, aliases []*pg.Node) []column {
	columns = slices.Clone(columns)
	for i, name := range sqlast.Strings(aliases) {
		if i == len(columns) {
			columns = append(columns, column{})
		}
		columns[i].name = name
	}
	return columns
}
