package app

import "slices"

// A cell is a variable or a field. Its value on a path is the last write on
// that path, or else the one that it was made with.
type cell struct {
	initial value
	written bool
	// gone marks a variable that no code can read any more.
	gone bool
	// owner is written when the thing that has this cell is made. On a path that
	// did not make it, the cell has no value at all.
	owner *cell
	// slot is its place in the merge that last met it.
	merge, slot int
}

// A write is a link in the history of one path. Paths share what they have in common.
type write struct {
	cell     *cell
	value    value
	previous *write
	count    int
}

func (w *write) length() int {
	if w == nil {
		return 0
	}
	return w.count
}

// A state is what is known at one point of the code. It is cheap to copy.
type state struct {
	facts  facts
	writes *write
	// dead says that no path gets here.
	dead bool
}

func (s *state) get(c *cell) value {
	if c.written {
		for w := s.writes; w != nil; w = w.previous {
			if w.cell == c {
				return w.value
			}
		}
	}
	return c.initial
}

func (s *state) set(c *cell, v value) {
	c.written = true
	s.writes = &write{c, v, s.writes, s.writes.length() + 1}
}

// commit makes the writes permanent, as those of a module's top level are.
func (s *state) commit() {
	done := map[*cell]bool{}
	for w := s.writes; w != nil; w = w.previous {
		if !done[w.cell] {
			done[w.cell], w.cell.initial = true, w.value
		}
	}
}

func (s *state) assume(more facts) {
	if len(more) == 0 {
		return
	}
	s.dead = s.dead || s.facts.contradicts(more)
	s.facts = s.facts.and(more)
	for _, f := range s.facts {
		if f.when != nil && more.has(f.when) && !s.facts.contradicts(f.then) {
			s.facts = s.facts.and(f.then)
		}
	}
}

// An outcome is where one path has got to, and the value that it gives.
type outcome struct {
	state
	value value
}

func (m *machine) outcome(v value) outcome { return outcome{m.state, v} }

// merge joins paths. What set each apart stays with the values that it gave, so
// that testing a flag later brings back what was checked when it was set.
func (m *machine) merge(paths ...outcome) value {
	paths = slices.DeleteFunc(paths, func(o outcome) bool { return o.dead })
	switch len(paths) {
	case 0:
		m.dead = true
		return nil
	case 1:
		m.state = paths[0].state
		return paths[0].value
	}
	joined := paths[0].state
	m.steps += len(joined.facts) / factsPerStep
	for _, p := range paths[1:] {
		joined.facts = m.either(joined.facts, p.facts)
		joined.writes = sharedHistory(joined.writes, p.writes)
	}
	apart := make([]facts, len(paths))
	var result value
	for i, p := range paths {
		apart[i] = p.facts.without(joined.facts)
		result = m.union(result, p.value.given(apart[i]))
	}
	m.mergeWrites(&joined, paths, apart)
	if len(paths) == 2 {
		joined.facts = joined.facts.and(m.implication(apart[0], apart[1])).and(m.implication(apart[1], apart[0]))
	}
	m.state = joined
	return result
}

func sharedHistory(a, b *write) *write {
	for a != b {
		if a.length() > b.length() {
			a = a.previous
		} else {
			b = b.previous
		}
	}
	return a
}

// mergeWrites gives each cell that some path has written the values of them all.
func (m *machine) mergeWrites(joined *state, paths []outcome, apart []facts) {
	shared := *joined
	m.merges++
	var cells []*cell
	// latest holds, for each cell in turn, its last value on each path.
	var latest []value
	for i, p := range paths {
		for w := p.writes; w != shared.writes; w = w.previous {
			c := w.cell
			if c.gone {
				continue
			}
			if c.merge != m.merges {
				c.merge, c.slot = m.merges, len(cells)
				cells, latest = append(cells, c), append(latest, make([]value, len(paths))...)
			}
			if at := c.slot*len(paths) + i; latest[at] == nil {
				latest[at] = w.value
			}
		}
	}
	m.steps += len(latest)
	for slot, c := range cells {
		var before, v value
		for i, written := range latest[slot*len(paths):][:len(paths)] {
			if o := c.owner; o != nil && o.merge == m.merges && latest[o.slot*len(paths)+i] == nil && shared.get(o) == nil {
				continue
			}
			if written == nil && before == nil {
				before = shared.get(c)
			}
			if written == nil {
				written = before
			}
			v = m.union(v, written.given(apart[i]))
		}
		joined.set(c, v)
	}
}

// each runs step once for each option of a value, on a path of its own.
func (m *machine) each(v value, step func(thing) value) value {
	if len(v) == 1 && len(v[0].given) == 0 {
		return step(v[0].thing)
	}
	start := m.state
	paths := make([]outcome, 0, len(v))
	for _, o := range v {
		m.state = start
		if m.assume(o.given); !m.dead {
			paths = append(paths, m.outcome(step(o.thing)))
		}
	}
	if len(paths) == 0 {
		m.state = start
		return unknown
	}
	return m.merge(paths...)
}

// aside runs code that may run later, or never: it proves nothing for what
// follows, and what it throws does not stop the caller.
func (m *machine) aside(run func() value) value {
	start, thrown := m.state, m.thrown
	v := run()
	m.thrown = thrown
	if m.dead {
		m.state = start
		return nil
	}
	v = v.given(m.facts.without(start.facts))
	m.facts = start.facts
	return v
}
