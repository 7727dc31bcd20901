package sqleval

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// A joinStep adds one item of FROM to those on its left.
type joinStep struct {
	item *pg.Node
	// optional marks the right side of a LEFT JOIN.
	optional bool
	on       []*pg.Node
	using    []string
}

// flatten turns a tree of joins into steps. It reports false for a join that is
// not a chain of inner and left joins.
func flatten(item *pg.Node) ([]joinStep, bool) {
	join := item.GetJoinExpr()
	if join == nil {
		return []joinStep{{item: item}}, true
	}
	left, leftOK := flatten(join.Larg)
	right, rightOK := flatten(join.Rarg)
	if join.Jointype == pg.JoinType_JOIN_RIGHT {
		left, right = right, left
	}
	optional := join.Jointype != pg.JoinType_JOIN_INNER
	if !leftOK || !rightOK || join.IsNatural || join.Alias != nil || join.Jointype == pg.JoinType_JOIN_FULL ||
		len(right) > 1 && (optional || len(join.UsingClause) > 0 || right[len(right)-1].optional) {
		return nil, false
	}
	last := &right[len(right)-1]
	last.optional = optional
	last.on, last.using = append(last.on, conjuncts(join.Quals)...), append(last.using, sqlast.Strings(join.UsingClause)...)
	return append(left, right...), true
}

func conjuncts(condition *pg.Node) []*pg.Node {
	if condition == nil {
		return nil
	}
	if and := condition.GetBoolExpr(); and.GetBoolop() == pg.BoolExprType_AND_EXPR {
		return slices.Clone(and.Args)
	}
	return []*pg.Node{condition}
}

// join returns the rows of FROM that pass WHERE. Each condition is applied as
// soon as its columns are there, which keeps catalog joins from being quadratic.
func (s *scope) join(from []*pg.Node, where *pg.Node) []tuple {
	var steps []joinStep
	for _, item := range from {
		more, ok := flatten(item)
		if !ok {
			more = []joinStep{{item: item}}
		}
		steps = append(steps, more...)
	}
	tuples, pending := []tuple{{}}, conjuncts(where)
	anyOrder := !slices.ContainsFunc(steps, func(step joinStep) bool {
		return step.optional || len(step.using) > 0 || step.item.GetRangeVar() == nil
	})
	for i := range steps {
		if anyOrder {
			pending, steps[i].on = append(pending, steps[i].on...), nil
		}
	}
	for len(steps) > 0 {
		next := 0
		if anyOrder && len(steps) > 1 {
			next = max(0, slices.IndexFunc(steps, func(step joinStep) bool { return s.isKeyed(step.item, pending) }))
		}
		tuples, pending = s.joinOne(tuples, steps[next], pending)
		steps = slices.Delete(steps, next, next+1)
	}
	return s.filter(tuples, pending)
}

// isKeyed reports whether conditions give a key of a table, if it were joined next.
func (s *scope) isKeyed(item *pg.Node, conditions []*pg.Node) bool {
	t := s.relation(item.GetRangeVar())
	s.sources = append(s.sources, describe(item, t))
	defer func() { s.sources = s.sources[:len(s.sources)-1] }()
	return slices.ContainsFunc(s.probes(conditions), func(p probe) bool {
		return p.column < len(t.Columns) && slices.Contains(t.Keys, t.Columns[p.column])
	})
}

func (s *scope) joinOne(tuples []tuple, step joinStep, pending []*pg.Node) (joined []tuple, rest []*pg.Node) {
	lateral := step.item.GetRangeFunction() != nil || step.item.GetRangeSubselect().GetLateral()
	tables := make([]*table, max(1, len(tuples)))
	for i := range tables {
		if s.current = (tuple{presence: sqlvalue.Presence{Absent: true}}); i < len(tuples) {
			s.current = tuples[i]
		}
		if tables[i] = tables[0]; i == 0 || lateral {
			tables[i] = s.rowsOf(step.item, lateral)
		}
	}
	on := append(s.usingConditions(step), step.on...)
	s.sources = append(s.sources, describe(step.item, tables[0]))
	var ready []*pg.Node
	for _, condition := range pending {
		if s.isReady(condition, len(s.sources)) {
			ready = append(ready, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	if !step.optional {
		on, ready = append(on, ready...), nil
	}
	probes := s.probes(on)
	for i, left := range tuples {
		matches := s.filter(s.candidates(left, tables[i], probes), on)
		if joined = append(joined, matches...); step.optional {
			joined = append(joined, unmatched(left, matches)...)
		}
	}
	return s.filter(joined, ready), rest
}

// unmatched is the row of NULLs of a LEFT JOIN, unless there surely is a match.
func unmatched(left tuple, matches []tuple) []tuple {
	var presence sqlvalue.Presence
	for _, match := range matches {
		if match.presence == left.presence {
			return nil
		}
		presence = presence.And(sqlvalue.Presence{Cause: match.presence.Cause, Absent: !match.presence.Absent})
	}
	return []tuple{left.with(cursor{}, presence)}
}

func (s *scope) usingConditions(step joinStep) []*pg.Node {
	var conditions []*pg.Node
	for _, name := range step.using {
		left := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(name)}, 0)
		right := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(describe(step.item, &table{}).name), pg.MakeStrNode(name)}, 0)
		conditions = append(conditions, pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode("=")}, left, right, 0))
	}
	return conditions
}

func (s *scope) filter(tuples []tuple, conditions []*pg.Node) []tuple {
	if len(conditions) == 0 {
		return tuples
	}
	kept := tuples[:0]
	for _, s.current = range tuples {
		holds := sqlvalue.All(len(conditions), func(i int) value { return s.eval(conditions[i]) })
		if presence, may := s.current.presence.If(holds); may {
			kept = append(kept, tuple{s.current.rows, presence})
		}
	}
	return kept
}

// isReady reports whether an expression needs no more than the first sources.
func (s *scope) isReady(expr *pg.Node, sources int) bool {
	ready := true
	sqlast.Walk(expr, func(node any) bool {
		switch n := node.(type) {
		case *pg.SubLink:
			ready = false
		case *pg.ColumnRef:
			path := sqlast.Strings(n.Fields)
			source, _, isColumn := s.locate(path)
			_, isVariable := s.env.Variable(path)
			ready = ready && (isColumn && source < sources || !isColumn && (isVariable || s.isOuter(path)))
		}
		return ready
	})
	return ready
}

// isOuter reports whether a qualified name is a column of an enclosing query.
func (s *scope) isOuter(path []string) bool {
	for level := s.outer; level != nil && len(path) > 1; level = level.outer {
		if _, _, found := level.locate(path); found {
			return true
		}
	}
	return false
}

// A probe is a condition that equates a column of the newest source with a known value.
type probe struct {
	column int
	value  *pg.Node
}

func (s *scope) probes(conditions []*pg.Node) []probe {
	var probes []probe
	newest := len(s.sources) - 1
	for _, condition := range conditions {
		e := condition.GetAExpr()
		if _, operator := sqlast.SplitName(e.GetName()); operator != "=" || e.Kind != pg.A_Expr_Kind_AEXPR_OP || s.env.PrefersVariables() {
			continue
		}
		for _, sides := range [][2]*pg.Node{{e.Lexpr, e.Rexpr}, {e.Rexpr, e.Lexpr}} {
			if ref := sides[0].GetColumnRef(); ref != nil && s.isReady(sides[1], newest) {
				if source, column, found := s.locate(sqlast.Strings(ref.Fields)); found && source == newest {
					probes = append(probes, probe{column, sides[1]})
				}
			}
		}
	}
	return probes
}

const worthAnIndex = 8

// candidates pairs a tuple with the rows of a table that the probes leave.
func (s *scope) candidates(left tuple, t *table, probes []probe) []tuple {
	var rows []int
	narrowed := false
	s.current = left
	known := map[string]value{}
	probes = slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return p.column >= len(t.Columns) })
	for _, p := range probes {
		known[t.Columns[p.column]] = s.eval(p.value)
	}
	if t.Load != nil {
		t = t.Load(known)
	}
	for _, p := range probes {
		if narrowed && len(rows) <= 1 || len(t.Rows) <= worthAnIndex {
			break
		}
		if matching, ok := t.Matching(p.column, known[t.Columns[p.column]]); ok && (!narrowed || len(matching) < len(rows)) {
			rows, narrowed = matching, true
		}
	}
	count := len(t.Rows)
	if narrowed {
		count = len(rows)
	}
	if exhausted := s.env.Spend(count * len(s.sources)); exhausted != nil {
		return nil
	}
	tuples := make([]tuple, count)
	for i := range tuples {
		row := i
		if narrowed {
			row = rows[i]
		}
		tuples[i] = left.with(cursor{t, row}, t.Rows[row])
	}
	return tuples
}
