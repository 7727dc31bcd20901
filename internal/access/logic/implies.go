package logic

import "slices"

// maxMatchSteps bounds the search for a match, which is exponential at worst.
const maxMatchSteps = 100

// Implies reports whether other holds wherever w does. It may miss an
// implication, and never invents one.
func (w *Way) Implies(other *Way) bool { return (&matcher{have: w, want: other}).run() }

// A matcher looks for rows of one way that can play the rows of another.
type matcher struct {
	have, want *Way
	// beforeFiltering keeps a read that bypasses policies from standing in for
	// one that has yet to pass them.
	beforeFiltering bool
	steps           int
}

func (m *matcher) run() bool {
	// Most pairs differ in what they speak of, which is quick to see.
	if !m.have.topics.includes(m.want.topics) || len(m.want.Absent) > 0 && len(m.have.Absent) == 0 {
		return false
	}
	var room [8]replacement
	return m.match(room[:0])
}

func (m *matcher) fits(candidate, row *Row) bool {
	return candidate.Table == row.Table && (!m.beforeFiltering || candidate.Filtered || !row.Filtered)
}

// match checks the facts that the rows chosen so far settle, and chooses the next row.
func (m *matcher) match(chosen renaming) bool {
	n := len(chosen)
	if m.steps++; m.steps > maxMatchSteps {
		return false
	}
	for i, settledBy := range m.want.settling() {
		if settledBy == n && !m.entails(&m.want.Facts[i], chosen) {
			return false
		}
	}
	if n == len(m.want.Rows) {
		return !slices.ContainsFunc(m.want.Absent, func(inner *Way) bool { return !m.rulesOut(inner, chosen) })
	}
	row := m.want.Rows[n]
	// Ways that share a part share its rows, so a row is likeliest to play itself.
	if slices.Contains(m.have.Rows, row) && m.match(append(chosen, replacement{row.ID, row})) {
		return true
	}
	for _, candidate := range m.have.Rows {
		if candidate != row && m.fits(candidate, row) && m.match(append(chosen, replacement{row.ID, candidate})) {
			return true
		}
	}
	return false
}

// settling returns, for each fact, how many of the way's rows must be chosen before it can be checked.
func (w *Way) settling() []int {
	if w.settledBy == nil {
		w.settledBy = make([]int, len(w.Facts))
		for i, f := range w.Facts {
			f.Walk(func(t *Term) {
				if t.Kind == Column {
					w.settledBy[i] = max(w.settledBy[i], slices.Index(w.Rows, t.Row)+1)
				}
			})
		}
	}
	return w.settledBy
}

func (m *matcher) rulesOut(inner *Way, chosen renaming) bool {
	if len(m.have.Absent) == 0 {
		return false
	}
	if slices.Contains(m.have.Absent, inner) {
		return true
	}
	if !slices.ContainsFunc(m.have.Absent, func(known *Way) bool { return inner.topics.includes(known.topics) }) {
		return false
	}
	m.steps += len(inner.Facts)
	inner = inner.renamed(chosen)
	return inner == nil || slices.ContainsFunc(m.have.Absent, inner.Implies)
}

func (m *matcher) entails(f *Fact, chosen renaming) bool {
	key := f.A.keyUnder(chosen)
	if f.Op == Equal {
		return m.entailsEquality(f, key, f.B.keyUnder(chosen))
	}
	c := m.have.class(key)
	switch {
	case c == nil:
		return false
	case f.Op == IsNull:
		return f.Not && c.NotNull || !f.Not && c.Null
	case f.Not:
		return !slices.ContainsFunc(f.Values, c.Allows)
	}
	return c.NotNull && c.Values != nil && !slices.ContainsFunc(c.Values, func(v string) bool { return !slices.Contains(f.Values, v) })
}

func (m *matcher) entailsEquality(f *Fact, a, b key) bool {
	if !f.Not {
		return a == b && f.A.NotNull || m.have.equal(a, b)
	}
	first, second := m.have.class(a), m.have.class(b)
	return slices.ContainsFunc(m.have.Facts, func(known Fact) bool {
		if known.Op != Equal || !known.Not {
			return false
		}
		left, right := m.have.class(known.A.key), m.have.class(known.B.key)
		return left == first && right == second || left == second && right == first
	})
}
