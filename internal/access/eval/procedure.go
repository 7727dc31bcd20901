package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
)

// A procedure is one symbolic run of a PL/pgSQL body. It takes every branch, and
// after each a variable holds a choice among the values that it may have.
type procedure struct {
	*Evaluator
	scope *scope
	// exits are tried in order, so none repeats that the earlier ones were not taken.
	exits   []exit
	yielded []row
}

// An exit is a RETURN or an error.
type exit struct {
	when      truth
	value     value
	variables map[string]value
	// yielded is how many rows the function had put out by then.
	yielded int
}

func (e *Evaluator) run(body *plpgsql.Block, s *scope) *procedure {
	p := &procedure{Evaluator: e, scope: s}
	s.frame.variables["found"] = never
	for _, name := range outputs(s.frame.function) {
		if s.frame.variables[name] == nil && !s.frame.function.ReturnsSet {
			s.frame.variables[name] = null
		}
	}
	if !p.statement(body, always) {
		p.leave(always, p.outputValue())
	}
	return p
}

func (p *procedure) result() value {
	var result value = null
	for _, x := range slices.Backward(p.exits) {
		v := x.value
		if p.scope.frame.function.ReturnsSet && v != (raised{}) {
			v = &set{rows: p.yielded[:x.yielded]}
		}
		result = choose(x.when, v, result)
	}
	return result
}

func (p *procedure) outputValue() value {
	names := outputs(p.scope.frame.function)
	values := make([]value, len(names))
	for i, name := range names {
		if values[i] = p.scope.frame.variables[name]; values[i] == nil {
			values[i] = null
		}
	}
	return (&set{names: names, rows: []row{{logic.True, values}}}).scalar()
}

func (p *procedure) leave(when truth, v value) {
	if when.yes != logic.False {
		p.exits = append(p.exits, exit{when, v, maps.Clone(p.scope.frame.variables), len(p.yielded)})
	}
}

// statements reports whether every path through them leaves the function.
func (p *procedure) statements(list []plpgsql.Statement, path truth) bool {
	return slices.ContainsFunc(list, func(s plpgsql.Statement) bool { return p.statement(s, path) })
}

func (p *procedure) statement(statement plpgsql.Statement, path truth) (leaves bool) {
	if p.exhausted() {
		p.leave(path, unknown(tooLong))
		return true
	}
	switch s := statement.(type) {
	case *plpgsql.Block:
		p.declare(s.Variables)
		return p.statements(s.Body, path)
	case *plpgsql.Assign:
		p.assign(s.Target, p.checked(p.value(s.Value), path))
	case *plpgsql.If:
		return p.branches(s, 0, path)
	case *plpgsql.Loop:
		p.loop(s, path)
	case *plpgsql.Exec:
		p.exec(s, path)
	case *plpgsql.Return:
		if s.Value == nil {
			p.leave(path, p.outputValue())
		} else {
			p.leave(path, p.value(s.Value))
		}
		return true
	case *plpgsql.Yield:
		p.yield(s, path)
	case *plpgsql.Raise:
		if s.IsError() {
			p.leave(path, raised{})
		}
		return s.IsError()
	case *plpgsql.Assert:
		p.leave(path.and(p.truthOf(p.value(s.Condition)).isTrue().not()), raised{})
	case *plpgsql.Fetch:
		p.assignRow(s.Targets, unknownSet("a cursor"))
	case *plpgsql.Diagnostics:
		p.assignRow(s.Targets, unknownSet("GET DIAGNOSTICS"))
	}
	return false
}

func (p *procedure) declare(variables []*plpgsql.Variable) {
	for _, v := range variables {
		var initial value = null
		switch {
		case v.AliasFor != "":
			initial = p.resolve([]string{v.AliasFor}, p.scope)
		case v.Default != nil:
			initial = p.value(v.Default)
		}
		p.assign(plpgsql.Target{Path: []string{v.Name}}, initial)
	}
}

func (p *procedure) value(sql *plpgsql.SQL) value { return p.rows(&plpgsql.Rows{Query: sql}).scalar() }

func (p *procedure) rows(from *plpgsql.Rows) *set {
	if from.Query == nil {
		return unknownSet("dynamic SQL or a cursor in " + p.scope.frame.function.Name.String())
	}
	return p.query(p.trees.last(from.Query.Query()).GetSelectStmt(), p.scope)
}

// checked ends the function where computing v fails.
func (p *procedure) checked(v value, path truth) value {
	p.leave(path.and(p.decide(v, func(v value) truth { return boolean(v == (raised{})) })), raised{})
	return v
}

func (p *procedure) assign(target plpgsql.Target, v value) {
	variables, name := p.scope.frame.variables, strings.Join(target.Path, ".")
	if len(target.Subscripts) > 0 {
		v = unknown("an assignment to an element of " + name)
	}
	if p.scope.frame.assignsFields {
		fields := name + "."
		maps.DeleteFunc(variables, func(key string, _ value) bool { return strings.HasPrefix(key, fields) })
	}
	p.scope.frame.assignsFields = p.scope.frame.assignsFields || strings.Contains(name, ".")
	variables[name] = v
}

func (p *procedure) assignRow(targets []plpgsql.Target, rows *set) {
	if len(targets) == 1 {
		p.assign(targets[0], rows.scalar())
		return
	}
	for i, target := range targets {
		p.assign(target, rows.pickRow(func(r row) value {
			if i < len(r.values) {
				return r.values[i]
			}
			return r.first()
		}))
	}
}

func (p *procedure) exec(s *plpgsql.Exec, path truth) {
	rows := p.rows(&s.Rows)
	found := exists(rows.any())
	p.scope.frame.variables["found"] = found
	if s.Into == nil {
		p.checked(rows.scalar(), path)
		return
	}
	if s.Into.Strict {
		p.leave(path.and(found.not()), raised{})
	}
	p.assignRow(s.Into.Targets, rows)
}

func (p *procedure) yield(s *plpgsql.Yield, path truth) {
	var rows *set
	switch {
	case s.Rows != nil:
		rows = p.rows(s.Rows)
	case s.Value != nil:
		rows = arrayOf(p.value(s.Value))
	default:
		rows = arrayOf(p.outputValue())
	}
	p.yielded = append(p.yielded, rows.under(path.yes)...)
}

// branches runs the branches of an IF from the i-th on.
func (p *procedure) branches(s *plpgsql.If, i int, path truth) (leaves bool) {
	if i == len(s.Branches) {
		if s.Exhaustive {
			p.leave(path, raised{})
		}
		return s.Exhaustive || p.statements(s.Else, path)
	}
	var condition truth
	if test := s.Branches[i].Condition; s.Subject != nil {
		condition = p.truthOf(p.text("("+s.Subject.Text+"\n) in ("+test.Text+"\n)", p.scope))
	} else {
		condition = p.truthOf(p.value(test))
	}
	return p.fork(condition.isTrue(), path,
		func(path truth) bool { return p.statements(s.Branches[i].Body, path) },
		func(path truth) bool { return p.branches(s, i+1, path) })
}

// fork runs both sides of a condition, and merges their variables.
func (p *procedure) fork(condition, path truth, then, otherwise func(path truth) bool) (leaves bool) {
	switch {
	case condition.yes == logic.False && condition.no == logic.False:
		p.leave(path, raised{})
		return true
	case condition.yes == logic.True:
		return then(path)
	case condition.yes == logic.False:
		return otherwise(path)
	}
	f := p.scope.frame
	before := f.variables
	f.variables = maps.Clone(before)
	thenLeaves := then(path.and(condition))
	taken := *f
	f.variables = before
	if thenLeaves {
		return otherwise(path)
	}
	if otherwise(path.and(condition.not())) {
		f.variables = taken.variables
		return false
	}
	f.variables = p.merged(condition, &taken, f)
	return false
}

// merged returns the variables after a fork. It may use up those of then.
func (e *Evaluator) merged(condition truth, then, otherwise *frame) map[string]value {
	var differing []string
	for name, v := range then.variables {
		if v != otherwise.variables[name] {
			differing = append(differing, name)
		}
	}
	for name := range otherwise.variables {
		if then.variables[name] == nil {
			differing = append(differing, name)
		}
	}
	slices.Sort(differing) // reading a field takes steps
	values := make([]value, len(differing))
	for i, name := range differing {
		values[i] = choose(condition, e.held(name, then), e.held(name, otherwise))
	}
	for i, name := range differing {
		then.variables[name] = values[i]
	}
	return then.variables
}

// held returns a variable or a field, or NULL if it was never declared.
func (e *Evaluator) held(name string, f *frame) value {
	if v := f.variables[name]; v != nil {
		return v
	}
	if v := e.variable(strings.Split(name, "."), f); v != nil {
		return v
	}
	return null
}

func (p *procedure) loop(s *plpgsql.Loop, path truth) {
	rows := unknownSet("a loop in " + p.scope.frame.function.Name.String())
	switch {
	case s.Rows != nil:
		rows = p.rows(s.Rows)
	case s.Array != nil:
		rows = p.elements(p.value(s.Array), "")
	}
	for _, r := range rows.rows {
		p.fork(exists(r.when), path, func(path truth) bool {
			p.assignRow(s.Targets, &set{names: rows.names, rows: []row{{logic.True, r.values}}})
			return p.statements(s.Body, path)
		}, func(truth) bool { return false })
	}
}
