package interp

import (
	"iter"

	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

const (
	// maxRounds ends a LOOP or a WHILE that does not end itself.
	maxRounds = 1000
	// maxDoubtfulRounds ends one whose way out depends on what is not known.
	maxDoubtfulRounds = 20
	// stepsPerDataLoop ends a loop that changes no schema, such as one that seeds rows.
	stepsPerDataLoop = 30_000
)

var longLoop = &cause{Level: sqlvalue.Unknown, Why: "a loop that runs for too long"}

// A round is one pass of a loop.
type round struct {
	presence
	// bind sets the loop's variables.
	bind func()
}

func (s *Session) loop(n *plpgsql.Loop) {
	f, at := s.frame, s.at
	variables, mayHave, steps := len(f.variables), f.mayHave, s.steps
	open := n.Counter == nil && n.Rows == nil && n.Array == nil
	bounds := n.Bounds()
	changesSchema := s.mayChangeSchema(f.body[bounds.Start:bounds.End], s.host.SearchPath())
	s.steps -= (bounds.End - bounds.Start) / 16
	// left is set once the loop is guessed to have been left.
	var left, doubt *cause
	count := 0
	for r := range s.rounds(n) {
		doubt = sqlvalue.Worst(doubt, r.Cause, f.mayHave[exiting], f.mayHave[returning])
		endless := open && count >= maxRounds
		last := endless || !changesSchema && steps-s.steps > stepsPerDataLoop
		if last {
			left = sqlvalue.Worst(left, longLoop)
		}
		if open && doubt != nil && count >= maxDoubtfulRounds {
			left = sqlvalue.Worst(left, doubt)
		}
		if s.at = at; last && open && doubt == nil {
			s.gap("the loop did not end, and was stopped")
		}
		if left != nil {
			r.presence = r.And(skipped(left))
		}
		s.pass(n, r)
		f.mayHave[continuing] = mayHave[continuing]
		if s.jump != nil && left == nil {
			left = s.jump.doubt
		}
		if count++; last || open && r.Absent || s.steps < 0 || s.jump != nil && left == nil {
			break
		}
	}
	f.variables, f.mayHave[exiting] = f.variables[:variables], mayHave[exiting]
	if s.jump != nil && s.jump.kind == exiting && (s.jump.label == "" || s.jump.label == n.Label) {
		s.jump = nil
	}
}

func (s *Session) pass(n *plpgsql.Loop, r round) {
	s.steps--
	s.under(r.presence, func() {
		if r.bind != nil {
			r.bind()
		}
		s.statements(n.Body)
		if s.jump != nil && s.jump.kind == continuing && (s.jump.label == "" || s.jump.label == n.Label) {
			s.jump = nil
		}
	})
}

func (s *Session) rounds(n *plpgsql.Loop) iter.Seq[round] {
	switch {
	case n.Counter != nil:
		return s.count(n)
	case n.Rows != nil:
		if n.Rows.Cursor != "" && len(n.Targets) == 1 {
			s.declare(&plpgsql.Variable{Name: n.Targets[0].Path[0], Type: "record"})
		}
		return s.each(s.rows(n.Rows), func(row value) { s.assignRow(n.Targets, row) })
	case n.Array != nil:
		return s.each(elements(s.eval(n.Array), n.Slice), func(row value) {
			if element := row.Field(""); len(n.Targets) == 1 {
				s.assign(n.Targets[0], element)
			} else {
				s.assignRow(n.Targets, element)
			}
		})
	}
	return func(yield func(round) bool) {
		for may := true; may; {
			var p presence
			if n.While != nil && s.jump == nil {
				p, may = p.If(s.eval(n.While))
				p.Absent = p.Absent || p.Cause.AtLeast(sqlvalue.Unknown)
			}
			may = may && yield(round{presence: p})
		}
	}
}

func (s *Session) each(rows *table, bind func(row value)) iter.Seq[round] {
	failed := s.stopped()
	return func(yield func(round) bool) {
		for i, p := range rows.Rows {
			if failed || !yield(round{p, func() { bind(sqlvalue.Of(sqlvalue.Record{Names: rows.Columns, Values: rows.Row(i)})) }}) {
				break
			}
		}
		s.setFound(rows.Exists())
	}
}

// elements lists what FOREACH takes from an array.
func elements(array value, slice int) *table {
	list := sqlvalue.Elements(array)
	switch {
	case slice == 0:
		list = sqlvalue.Flatten(array)
	case len(list) > 0 && len(sqlvalue.Flatten(array)) == len(list) && sqlvalue.Elements(list[0]) == nil:
		list = sqlvalue.Array{array} // its one dimension is the slice
	}
	rows := &table{Columns: []string{""}}
	for _, element := range list {
		rows.Add(presence{Cause: array.Cause}, element)
	}
	if array.Cause != nil {
		rows.AddPhantom(array.Cause)
	}
	return rows
}

func (s *Session) count(n *plpgsql.Loop) iter.Seq[round] {
	limits := []value{s.eval(n.Counter.From), s.eval(n.Counter.To), sqlvalue.Of(1)}
	if n.Counter.By != nil {
		limits[2] = s.eval(n.Counter.By)
	}
	var numbers [3]int64
	usable, doubt := true, sqlvalue.DoubtOf(limits)
	for i, limit := range limits {
		var ok bool
		numbers[i], ok = sqlvalue.Cast(limit, "int4").Int()
		usable = usable && ok
	}
	from, to, by := numbers[0], numbers[1], numbers[2]
	if doubt == nil && (!usable || by <= 0) {
		s.throw(&jump{sqlState: "22004", message: "a bound of the FOR loop is null or invalid"})
	}
	if usable = usable && by > 0 && !s.stopped(); n.Counter.Reverse {
		by = -by
	}
	counter := s.frame.declare(n.Targets[0].Path[0], nil, value{})
	return func(yield func(round) bool) {
		for i := from; usable && (by > 0 && i <= to || by < 0 && i >= to); i += by {
			if !yield(round{presence{Cause: doubt}, func() { s.set(counter, sqlvalue.Of(i)) }}) {
				return
			}
		}
		if doubt != nil {
			yield(round{skipped(doubt), func() { s.set(counter, sqlvalue.Of(doubt.As(sqlvalue.Unknown))) }})
		}
	}
}
