package eval

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/logic"
)

// A value is a *logic.Term, a truth, a *choice, a *set, a count, a *source (one
// row or record), or raised.
type value any

// A truth is a SQL boolean. Holding the complements too keeps negation out of
// formulas: NULL is where neither yes nor no holds.
type truth struct{ yes, no, notYes, notNo *logic.Formula }

// A choice is one value or another. Unless is the complement of when.
type choice struct {
	when, unless    *logic.Formula
	then, otherwise value
}

// A set is an array, or the result of a query.
type set struct {
	names []string
	rows  []row
}

// A row is in its set wherever its condition holds.
type row struct {
	when   *logic.Formula
	values []value
}

// A count is the number of rows for which a formula holds.
type count struct{ of *logic.Formula }

// raised is the value of an expression that fails, which admits nothing.
type raised struct{}

var (
	null       = logic.New(logic.Term{Kind: logic.Null})
	trueTerm   = logic.Const("true")
	falseTerm  = logic.Const("false")
	always     = twoValued(logic.True, logic.False)
	never      = twoValued(logic.False, logic.True)
	nullTruth  = truth{logic.False, logic.False, logic.True, logic.True}
	errorTruth = truth{logic.False, logic.False, logic.False, logic.False}
)

const tooLong = "an expression that takes too many steps"

func unknown(what string, about ...*logic.Term) *logic.Term {
	return logic.New(logic.Term{Kind: logic.Unknown, Text: what, Args: about})
}

func twoValued(yes, no *logic.Formula) truth { return truth{yes, no, no, yes} }

func boolean(holds bool) truth { return twoValued(logic.Bool(holds), logic.Bool(!holds)) }

func exists(f *logic.Formula) truth { return twoValued(f, logic.Absent(f)) }

func (t truth) not() truth { return truth{t.no, t.yes, t.notNo, t.notYes} }

// isTrue is IS TRUE, which is how IF, CASE and WHERE read a condition.
func (t truth) isTrue() truth { return twoValued(t.yes, t.notYes) }

func (t truth) and(u truth) truth {
	return truth{logic.And(t.yes, u.yes), logic.Or(t.no, u.no), logic.Or(t.notYes, u.notYes), logic.And(t.notNo, u.notNo)}
}

func (t truth) or(u truth) truth { return t.not().and(u.not()).not() }

func choose(condition truth, then, otherwise value) value {
	switch {
	case condition.yes == logic.False && condition.notYes == logic.False:
		return raised{}
	case condition.yes == logic.True || then == otherwise:
		return then
	case condition.yes == logic.False:
		return otherwise
	}
	return &choice{condition.yes, condition.notYes, then, otherwise}
}

func (c *choice) pick(then, otherwise *logic.Formula) *logic.Formula {
	switch {
	case then == logic.True && otherwise == logic.True:
		return logic.True
	case then == logic.True:
		return logic.Or(c.when, otherwise)
	}
	return logic.Or(logic.And(c.when, then), logic.And(c.unless, otherwise))
}

// decide applies a test to each value that v may be, errors included.
func (e *Evaluator) decide(v value, leaf func(value) truth) truth {
	if e.exhausted() {
		return termTruth(unknown(tooLong))
	}
	c, isChoice := v.(*choice)
	if !isChoice {
		return leaf(v)
	}
	a, b := e.decide(c.then, leaf), e.decide(c.otherwise, leaf)
	return truth{c.pick(a.yes, b.yes), c.pick(a.no, b.no), c.pick(a.notYes, b.notYes), c.pick(a.notNo, b.notNo)}
}

// test applies a test to each value that v may be. An error passes no test.
func (e *Evaluator) test(v value, leaf func(value) truth) truth {
	return e.decide(v, func(v value) truth {
		if v == (raised{}) {
			return errorTruth
		}
		return leaf(v)
	})
}

// transform replaces each value that v may be.
func (e *Evaluator) transform(v value, leaf func(value) value) value {
	if e.exhausted() {
		return unknown(tooLong)
	}
	switch v := v.(type) {
	case raised:
		return v
	case *choice:
		return choose(twoValued(v.when, v.unless), e.transform(v.then, leaf), e.transform(v.otherwise, leaf))
	}
	return leaf(v)
}

// withTerms calls leaf with each combination of terms that the values may be.
func (e *Evaluator) withTerms(values []value, leaf func([]*logic.Term) value) value {
	var next func(done []*logic.Term) value
	next = func(done []*logic.Term) value {
		if len(done) == len(values) {
			return leaf(done)
		}
		return e.transform(values[len(done)], func(v value) value {
			return e.transform(asTerms(v), func(v value) value { return next(append(slices.Clip(done), v.(*logic.Term))) })
		})
	}
	return next(nil)
}

// asTerms returns a term, or for a truth a choice among terms.
func asTerms(v value) value {
	switch v := v.(type) {
	case truth:
		return choose(v, trueTerm, choose(v.not(), falseTerm, null))
	case count:
		return apply("count")
	case *source:
		if v.row != nil {
			return logic.New(logic.Term{Kind: logic.Column, Row: v.row, Text: "*", NotNull: true})
		}
		var fields []value
		for _, name := range v.names {
			fields = append(fields, logic.Const(name), v.column(name))
		}
		return asTerms(arrayOf(fields...))
	case *set:
		var items []*logic.Term
		for _, r := range v.rows {
			item, ok := asTerms(r.first()).(*logic.Term)
			if !ok || r.when != logic.True {
				return unknown("an array made by a query")
			}
			items = append(items, item)
		}
		return apply("array", items...)
	}
	return v
}

// apply returns a call that is NULL only when an argument is.
func apply(name string, args ...*logic.Term) *logic.Term {
	notNull := !slices.ContainsFunc(args, func(arg *logic.Term) bool { return !arg.NotNull })
	return logic.New(logic.Term{Kind: logic.Apply, Text: name, Args: args, NotNull: notNull})
}

// partial returns a call that may be NULL whatever its arguments.
func partial(name string, args ...*logic.Term) *logic.Term {
	return logic.New(logic.Term{Kind: logic.Apply, Text: name, Args: args})
}

func (e *Evaluator) truthOf(v value) truth {
	return e.test(v, func(v value) truth {
		switch v := v.(type) {
		case truth:
			return v
		case *logic.Term:
			return termTruth(v)
		}
		return termTruth(unknown("a value that is not a boolean"))
	})
}

func termTruth(t *logic.Term) truth {
	switch t.Kind {
	case logic.Null:
		return nullTruth
	case logic.Constant:
		return boolean(spellsTrue(t.Text))
	}
	yes, no := among(t, "true"), among(t, "false")
	return truth{yes.yes, no.yes, yes.notYes, no.notYes}
}

func (r row) first() value {
	if len(r.values) == 0 {
		return null
	}
	return r.values[0]
}

func (s *set) any() *logic.Formula {
	var conditions []*logic.Formula
	for _, r := range s.rows {
		conditions = append(conditions, r.when)
	}
	return logic.Or(conditions...)
}

// pickRow is the value that a set gives where one row is expected.
func (s *set) pickRow(from func(row) value) value {
	var result value = null
	for _, r := range slices.Backward(s.rows) {
		result = choose(exists(r.when), from(r), result)
	}
	return result
}

// scalar is the first row's only column, or the whole of that row if it has several.
func (s *set) scalar() value {
	if len(s.names) > 1 {
		return s.pickRow(func(r row) value { return recordOf("", s.names, r.values) })
	}
	return s.pickRow(row.first)
}

func arrayOf(values ...value) *set {
	s, values := &set{rows: make([]row, len(values))}, slices.Clone(values)
	for i := range values {
		s.rows[i] = row{logic.True, values[i : i+1 : i+1]}
	}
	return s
}

// elements returns the members of an array or a set. A stored array has one
// symbolic element for each tag, so that two tests need not agree on it.
func (e *Evaluator) elements(v value, tag string) *set {
	if e.exhausted() {
		return arrayOf(unknown(tooLong))
	}
	switch v := v.(type) {
	case *set:
		return v
	case *choice:
		then, otherwise := e.elements(v.then, tag), e.elements(v.otherwise, tag)
		both := &set{names: then.names, rows: slices.Concat(then.under(v.when), otherwise.under(v.unless))}
		if both.names == nil {
			both.names = otherwise.names
		}
		return both
	case *logic.Term:
		if items, ok := arrayLiteral(v); ok {
			return items
		}
		return arrayOf(partial(logic.Element, v, logic.Const(tag)))
	case raised:
		return &set{}
	}
	return arrayOf(unknown("a value that is not an array"))
}

func (s *set) under(condition *logic.Formula) []row {
	var rows []row
	for _, r := range s.rows {
		if when := logic.And(condition, r.when); when != logic.False {
			rows = append(rows, row{when, r.values})
		}
	}
	return rows
}
