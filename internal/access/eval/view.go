package eval

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// An Output is what a view shows of one table that it reads.
type Output struct {
	Row *logic.Row
	// Columns are the table's columns that reach the view's own.
	Columns []string
	// Totals says that they do so only summed over many rows.
	Totals bool

	shown *logic.Formula
}

// Outputs lists the table rows whose values a view shows to the request.
func (e *Evaluator) Outputs(view *catalog.Relation) []*Output {
	defer e.begin()()
	t := &tracer{Evaluator: e, shown: map[*logic.Row][]*logic.Formula{}}
	for _, r := range e.view(view, &frame{}).rows {
		for _, v := range r.values {
			t.trace(v, r.when)
		}
	}
	for _, out := range t.outputs {
		out.shown = logic.Or(t.shown[out.Row]...)
	}
	return t.outputs
}

// Ways returns those in which a row of an output shows.
func (e *Evaluator) Ways(out *Output) []*logic.Way { return e.expander.Ways(out.shown) }

// maxConditions bounds the conditions kept for one row, which its columns mostly share.
const maxConditions = 4

// A tracer follows a view's columns back to the rows that they come from.
type tracer struct {
	*Evaluator
	outputs []*Output
	shown   map[*logic.Row][]*logic.Formula
}

func (t *tracer) trace(v value, when *logic.Formula) {
	if t.exhausted() {
		return
	}
	switch v := v.(type) {
	case *logic.Term:
		t.term(v, when, false)
	case *choice:
		t.trace(v.then, logic.And(when, v.when))
		t.trace(v.otherwise, logic.And(when, v.unless))
	case *set:
		for _, r := range v.rows {
			t.trace(r.first(), logic.And(when, r.when))
		}
	case *source:
		for _, name := range v.names {
			t.trace(v.column(name), when)
		}
	}
}

func (t *tracer) term(term *logic.Term, when *logic.Formula, total bool) {
	for _, arg := range term.Args {
		t.term(arg, when, total || term.Text == logic.Total)
	}
	if term.Kind != logic.Column || term.Row.ID < logic.FirstBoundID {
		return
	}
	at := slices.IndexFunc(t.outputs, func(out *Output) bool { return out.Row == term.Row })
	if at < 0 {
		at, t.outputs = len(t.outputs), append(t.outputs, &Output{Row: term.Row, Totals: true})
	}
	out := t.outputs[at]
	out.Totals = out.Totals && total
	if !slices.Contains(out.Columns, term.Text) {
		out.Columns = append(out.Columns, term.Text)
	}
	if shown := t.shown[term.Row]; len(shown) < maxConditions && !slices.Contains(shown, when) {
		t.shown[term.Row] = append(shown, when)
	}
}

// Rows returns the ways in which a view has a row at all.
func (e *Evaluator) Rows(view *catalog.Relation) []*logic.Way {
	return e.ways(func() *logic.Formula { return e.view(view, &frame{}).any() })
}
