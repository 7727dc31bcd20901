package eval

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A joining is one row from each item of a FROM clause.
type joining struct {
	when    *logic.Formula
	sources []*source
}

func (j joining) scope(outer *scope) *scope {
	return &scope{frame: outer.frame, parent: outer, sources: j.sources}
}

func (j joining) with(other joining) joining {
	return joining{logic.And(j.when, other.when), slices.Concat(j.sources, other.sources)}
}

// extend joins one more item to each joining.
func (e *Evaluator) extend(joined []joining, item *pg.Node, outer *scope) []joining {
	var longer []joining
	for _, j := range joined {
		// Only a function or a LATERAL subquery sees the items before it.
		s := outer
		if item.GetRangeSubselect() == nil || item.GetRangeSubselect().GetLateral() {
			s = j.scope(outer)
		}
		for _, next := range e.fromItem(item, s) {
			longer = append(longer, j.with(next))
		}
		if len(longer) > maxRows {
			return unknownJoining("", tooLong)
		}
	}
	return longer
}

func unknownJoining(alias, what string) []joining {
	from := &source{alias: alias, open: true, column: func(string) value { return unknown(what) }}
	return []joining{{logic.State(logic.Undecided(what)), []*source{from}}}
}

func (e *Evaluator) fromItem(item *pg.Node, s *scope) []joining {
	if e.exhausted() {
		return unknownJoining("", tooLong)
	}
	switch n := sqlast.Unwrap(item).(type) {
	case *pg.RangeVar:
		return e.relation(n, s)
	case *pg.JoinExpr:
		return e.join(n, s)
	case *pg.RangeSubselect:
		return joinings(e.query(n.GetSubquery().GetSelectStmt(), s), n.GetAlias(), "")
	case *pg.RangeFunction:
		return e.functionRows(n, s)
	}
	return unknownJoining("", "an unsupported kind of FROM item")
}

func joinings(rows *set, alias *pg.Alias, name string) []joining {
	name = cmp.Or(alias.GetAliasname(), name)
	names := aliasNames(alias, rows.names)
	if len(rows.rows) == 0 {
		return []joining{{logic.False, []*source{recordOf(name, names, slices.Repeat([]value{null}, len(names)))}}}
	}
	var all []joining
	for _, r := range rows.rows {
		from := recordOf(name, names, r.values)
		from.open = rows.names == nil && len(alias.GetColnames()) == 0
		all = append(all, joining{r.when, []*source{from}})
	}
	return all
}

func (e *Evaluator) functionRows(n *pg.RangeFunction, s *scope) []joining {
	node := n.GetFunctions()[0].GetList().GetItems()[0]
	_, name := sqlast.SplitName(node.GetFuncCall().GetFuncname())
	v := e.expr(node, s)
	rows := arrayOf(v)
	if e.returnsSet(node.GetFuncCall(), s) {
		rows = e.elements(v, "")
	}
	if len(rows.names) > 0 {
		return joinings(rows, n.GetAlias(), name)
	}
	// The only column of a function that returns plain values has the item's name.
	alias := cmp.Or(n.GetAlias().GetAliasname(), name)
	var all []joining
	for _, r := range rows.rows {
		names := append(aliasNames(n.GetAlias(), []string{alias}), "value")
		from := &source{alias: alias, names: names, column: func(column string) value { return e.field(r.first(), column) }}
		all = append(all, joining{r.when, []*source{from}})
	}
	return all
}

func (e *Evaluator) relation(n *pg.RangeVar, s *scope) []joining {
	name := catalog.Name{Schema: n.GetSchemaname(), Name: n.GetRelname()}
	for level := s; level != nil && name.Schema == ""; level = level.parent {
		if rows := level.ctes[name.Name]; rows != nil {
			return joinings(rows(), n.GetAlias(), name.Name)
		}
	}
	alias := cmp.Or(n.GetAlias().GetAliasname(), name.Name)
	r := e.catalog.FindRelation(name.Schema, name.Name, s.frame.path)
	if r == nil {
		if name.Schema == "pg_catalog" || name.Schema == "information_schema" || len(name.Name) > 3 && name.Name[:3] == "pg_" {
			return unknownJoining(alias, "the system catalog")
		}
		r = e.standIn(catalog.Name{Schema: cmp.Or(name.Schema, "public"), Name: name.Name})
	}
	reader := cmp.Or(s.frame.viewOwner, e.currentUser(s))
	granted := logic.Bool(reader != e.request.Role || r.Origin == catalog.FromElsewhere || Privileges(e.catalog.Frame, reader, r)&catalog.Select != 0)
	if r.Query != nil {
		rows := e.view(r, s.frame)
		return joinings(&set{names: rows.names, rows: rows.under(granted)}, n.GetAlias(), name.Name)
	}
	unseenRLS := r.Origin == catalog.FromElsewhere && !r.RLSSetAt.IsValid() && reader == e.request.Role
	bound := e.expander.NewRow(r, (unseenRLS || !Bypasses(e.catalog.Frame, reader, r)) && e.bindsAsCaller(reader))
	return []joining{{logic.And(granted, logic.Exists(bound)), []*source{e.tableSource(alias, bound)}}}
}

// bindsAsCaller reports whether the policies that bind a reader are those of the request.
func (e *Evaluator) bindsAsCaller(reader string) bool {
	return reader == e.request.Role || e.catalog.Frame.ActsAs(reader, e.request.Role)
}

// standIn returns a table for a name that the catalog lacks: one made in the dashboard, say.
func (e *Evaluator) standIn(name catalog.Name) *catalog.Relation {
	return e.missing.Get(e.catalog.Graph, name, func() *catalog.Relation {
		return &catalog.Relation{Name: name, Kind: catalog.Table, Origin: catalog.FromElsewhere, ColumnsPartial: true}
	})
}

// view inlines a view. One with security_invoker is checked as the current user
// even beneath one without.
func (e *Evaluator) view(v *catalog.Relation, caller *frame) *set {
	if len(e.active) >= maxCallDepth || slices.Contains(e.active, v.ID) {
		return unknownSet("the deeply nested view " + v.Name.String())
	}
	e.active = append(e.active, v.ID)
	defer func() { e.active = e.active[:len(e.active)-1] }()
	f := &frame{path: defaultPath, definer: caller.definer}
	if !v.SecurityInvoker {
		f.viewOwner = v.Owner
	}
	if v.Kind == catalog.MaterializedView {
		f.definer = v.Owner
	}
	result := e.query(e.trees.last(v.Query.SQL).GetSelectStmt(), &scope{frame: f})
	names := slices.Clone(result.names)
	for i := range min(len(names), len(v.Columns)) {
		if len(names) == len(v.Columns) {
			names[i] = v.Columns[i].Name
		}
	}
	return &set{names: names, rows: result.rows}
}

func (e *Evaluator) join(n *pg.JoinExpr, s *scope) []joining {
	first, second := n.GetLarg(), n.GetRarg()
	if n.GetJointype() == pg.JoinType_JOIN_RIGHT {
		first, second = second, first
	}
	var all []joining
	for _, left := range e.fromItem(first, s) {
		var matches []joining
		for _, right := range e.fromItem(second, left.scope(s)) {
			right.when = logic.And(right.when, e.joinCondition(n, left, right, s))
			matches = append(matches, right)
		}
		if n.GetJointype() != pg.JoinType_JOIN_INNER {
			matches = optional(matches)
		}
		for _, right := range matches {
			all = append(all, left.with(right))
		}
		if len(all) > maxRows {
			return unknownJoining("", tooLong)
		}
	}
	return all
}

func (e *Evaluator) joinCondition(n *pg.JoinExpr, left, right joining, s *scope) *logic.Formula {
	on := e.condition(n.GetQuals(), left.with(right).scope(s))
	for _, column := range sqlast.Strings(n.GetUsingClause()) {
		on = on.and(e.compare("=", e.resolve([]string{column}, left.scope(s)), e.resolve([]string{column}, right.scope(s))))
	}
	if n.GetIsNatural() {
		return logic.State(logic.Undecided("a natural join"))
	}
	return on.yes
}

// optional makes the outer side of a join. It removes no row, so its condition
// counts only where one of its columns is read.
func optional(matches []joining) []joining {
	if len(matches) == 0 {
		return unknownJoining("", "an outer join")
	}
	result := joining{when: logic.True}
	for i, from := range matches[0].sources {
		result.sources = append(result.sources, &source{alias: from.alias, names: from.names, open: from.open, column: func(name string) value {
			var v value = null
			for _, match := range slices.Backward(matches) {
				if i < len(match.sources) {
					v = choose(exists(match.when), match.sources[i].column(name), v)
				}
			}
			return v
		}})
	}
	return []joining{result}
}
