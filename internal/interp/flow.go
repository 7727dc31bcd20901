package interp

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type jumpKind uint8

const (
	continuing jumpKind = iota
	exiting
	returning
	raising
)

// A jump is a CONTINUE, an EXIT, a RETURN or an error, on its way out.
type jump struct {
	kind  jumpKind
	label string
	// doubt is set when the jump is only guessed to be taken.
	doubt *cause
	// sqlState and message describe an error. failure is set if it is the host's.
	sqlState, message string
	failure           *Failure
}

// reached is how sure it is that the present statement runs.
func (s *Session) reached() presence {
	return s.path.And(presence{Cause: sqlvalue.Worst(s.frame.mayHave[:]...)})
}

// under runs code that is reached only as surely as p says. If it is guessed not
// to be, variables keep their values and jumps are not taken, but both are in doubt.
func (s *Session) under(p presence, run func()) {
	if p.Cause == nil {
		run()
		return
	}
	p.Absent = p.Absent || p.Cause.AtLeast(sqlvalue.Unknown)
	path, pending := s.path, s.jump
	var saved []variable
	if p.Absent {
		for _, b := range s.frame.variables {
			saved = append(saved, *b.variable)
		}
		s.steps -= len(saved)
	}
	s.path, s.jump = path.And(p), nil
	run()
	s.path = path
	for i, before := range saved {
		if v := s.frame.variables[i].variable; v.assignments != before.assignments {
			v.value = before.value.With(p.Cause.As(sqlvalue.Guessed))
		}
	}
	switch taken := s.jump; {
	case taken == nil:
		s.jump = pending
	case !p.Absent:
		taken.doubt = sqlvalue.Worst(taken.doubt, p.Cause)
	default:
		if kind := taken.kind; kind != raising && pending == nil {
			if taken.label != "" {
				kind = returning // it may leave more than the innermost loop
			}
			s.frame.mayHave[kind] = sqlvalue.Worst(s.frame.mayHave[kind], p.Cause)
		}
		s.jump = pending
	}
}

func skipped(doubt *cause) presence { return presence{Cause: doubt, Absent: true} }

func (s *Session) statements(list []plpgsql.Statement) {
	for i, statement := range list {
		if s.stopped() {
			if s.jump != nil && s.jump.doubt != nil && s.steps >= 0 {
				s.under(skipped(s.jump.doubt), func() { s.statements(list[i:]) })
			}
			return
		}
		s.steps--
		if bounds, at := statement.Bounds(), s.frame.bodyAt; at.IsValid() {
			s.at = source.Span{File: at.File, Start: at.Start + bounds.Start, End: at.Start + bounds.End}
		}
		s.run(statement)
	}
}

func (s *Session) run(statement plpgsql.Statement) {
	switch n := statement.(type) {
	case *plpgsql.Block:
		s.block(n)
	case *plpgsql.Assign:
		s.assign(n.Target, s.eval(n.Value))
	case *plpgsql.If:
		s.branch(n, 0)
	case *plpgsql.Loop:
		s.loop(n)
	case *plpgsql.Exec:
		s.exec(n)
	case *plpgsql.Exit:
		s.exit(n)
	case *plpgsql.Return:
		s.leave(n)
	case *plpgsql.Yield:
		s.yield(n)
	case *plpgsql.Raise:
		s.raise(n)
	case *plpgsql.Assert:
		if holds := s.eval(n.Condition); !holds.IsTrue() && holds.Cause == nil {
			s.throw(&jump{sqlState: "P0004", message: "assertion failed"})
		}
	case *plpgsql.Diagnostics:
		s.diagnostics(n)
	case *plpgsql.Open:
		if v := s.frame.find(n.Name); v != nil && v.cursor != nil {
			v.cursor.rows, v.cursor.next = s.rows(&n.Rows), 0
		}
	case *plpgsql.Fetch:
		s.fetch(n)
	}
}

func (s *Session) block(b *plpgsql.Block) {
	f := s.frame
	variables, labels := len(f.variables), len(f.labels)
	f.labels = append(f.labels, b.Label)
	for _, v := range b.Variables {
		s.declare(v)
	}
	if len(b.Handlers) > 0 && !s.stopped() {
		s.try(b)
	} else {
		s.statements(b.Body)
	}
	f.variables, f.labels = f.variables[:variables], f.labels[:labels]
	if s.jump != nil && s.jump.kind == exiting && b.Label != "" && s.jump.label == b.Label {
		s.jump = nil
	}
}

// branch runs an IF or a CASE from one of its branches on.
func (s *Session) branch(n *plpgsql.If, from int) {
	for i, b := range n.Branches[from:] {
		test := b.Condition
		if n.Subject != nil {
			test = &plpgsql.SQL{Text: "(" + n.Subject.Text + "\n) IN (" + test.Text + "\n)", IsExpression: true}
		}
		condition := s.eval(test)
		body := func() { s.statements(b.Body) }
		rest := func() { s.branch(n, from+i+1) }
		switch {
		case s.stopped():
		case condition.Cause == nil && !condition.IsTrue():
			continue
		case condition.Cause == nil:
			body()
		case condition.IsTrue():
			s.either(condition.Cause, body, rest)
		default:
			s.either(condition.Cause, rest, body)
		}
		return
	}
	if n.Exhaustive {
		s.throw(&jump{sqlState: "20000", message: "case not found"})
	}
	s.statements(n.Else)
}

// either runs the likely one of two paths, and walks the other.
func (s *Session) either(doubt *cause, likely, other func()) {
	before := s.frame.mayHave
	s.under(skipped(doubt), other)
	walked := s.frame.mayHave
	s.frame.mayHave = before
	s.under(presence{Cause: doubt.As(sqlvalue.Guessed)}, likely)
	for kind, c := range walked {
		s.frame.mayHave[kind] = sqlvalue.Worst(s.frame.mayHave[kind], c)
	}
}

func (s *Session) exit(n *plpgsql.Exit) {
	take := func() {
		if s.jump = (&jump{kind: exiting, label: n.Label}); n.Continue {
			s.jump.kind = continuing
		}
	}
	if n.When == nil {
		take()
	} else if p, may := (presence{}).If(s.eval(n.When)); may && !s.stopped() {
		s.under(p, take)
	}
}

func (s *Session) leave(n *plpgsql.Return) {
	if n.Value != nil {
		v := s.eval(n.Value)
		if !s.path.Absent || s.frame.skipped && s.frame.result == nil {
			s.frame.result = sqlvalue.Single(v)
		}
	}
	if !s.stopped() {
		s.jump = &jump{kind: returning}
	}
}

func (s *Session) yield(n *plpgsql.Yield) {
	result := s.frame.result
	switch {
	case result == nil:
	case n.Rows != nil:
		rows := s.rows(n.Rows)
		if len(rows.Columns) > len(result.Columns) {
			result.Columns = slices.Clone(rows.Columns)
		}
		for i, p := range rows.Rows {
			result.Add(p.And(s.reached()), rows.Row(i)...)
		}
		s.setFound(rows.Exists())
	case n.Value != nil:
		v := s.eval(n.Value)
		if record, ok := v.Datum.(sqlvalue.Record); ok {
			result.Columns = record.Names
			result.Add(s.reached().And(presence{Cause: v.Cause}), record.Values...)
		} else {
			result.Add(s.reached(), v)
		}
	default:
		result.Add(s.reached(), s.frame.outputs()...)
	}
}

func (s *Session) diagnostics(n *plpgsql.Diagnostics) {
	for i, item := range n.Items {
		v := sqlvalue.Of(sqlvalue.Unsupported("GET DIAGNOSTICS"))
		if item == "row_count" {
			v = s.frame.rowCount
		}
		if same := s.frame.find(map[string]string{"returned_sqlstate": "sqlstate", "message_text": "sqlerrm"}[item]); same != nil {
			v = same.value
		}
		s.assign(n.Targets[i], v)
	}
}

func (s *Session) fetch(n *plpgsql.Fetch) {
	rest := sqlvalue.Phantom(sqlvalue.Unsupported("this use of a cursor"))
	if v := s.frame.find(n.Cursor); v != nil && v.cursor != nil && v.cursor.rows != nil && !n.Scrolls {
		c := v.cursor
		for rest = (&table{Columns: c.rows.Columns}); c.next < len(c.rows.Rows) && !rest.Exists().IsTrue(); c.next++ {
			rest.Add(c.rows.Rows[c.next], c.rows.Row(c.next)...)
		}
	}
	s.assignRow(n.Targets, rest.First())
	s.setFound(rest.Exists())
}
