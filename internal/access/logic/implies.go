package logic

import "slices"

// maxMatchSteps bounds the search for a match, which is exponential at worst.
const maxMatchSteps = 300

// Implies reports whether other holds wherever w does. It may miss an
// implication, and never invents one.
func (w *Way) Implies(other *Way) bool { return (&matcher{have: w, want: other}).run() }

// A matcher looks for rows of one way that can play the rows of another.
type matcher struct {
	have, want *Way
	// beforeFiltering keeps a read that bypasses policies from standing in for
	// one that has yet to pass them.
	beforeFiltering bool
	chosen          renaming
	steps           int
}

func (m *matcher) run() bool {
	for _, row := range m.want.Rows {
		if !slices.ContainsFunc(m.have.Rows, func(candidate *Row) bool { return m.fits(candidate, row) }) {
			return false
		}
	}
	return m.match(0)
}

func (m *matcher) fits(candidate, row *Row) bool {
	return candidate.Table == row.Table && (!m.beforeFiltering || candidate.Filtered || !row.Filtered)
}

// match checks the facts that the first n rows settle, and chooses the next row.
func (m *matcher) match(n int) bool {
	if m.steps++; m.steps > maxMatchSteps {
		return false
	}
	open := m.want.Rows[n:]
	unsettled := func(t *Term) bool { return t.Kind == Column && slices.Contains(open, t.Row) }
	latest := func(t *Term) bool { return t.Kind == Column && t.Row == m.want.Rows[n-1] }
	for _, f := range m.want.Facts {
		if (n == 0 || f.Any(latest)) && !f.Any(unsettled) && !m.entails(f) {
			return false
		}
	}
	if len(open) == 0 {
		return !slices.ContainsFunc(m.want.Absent, func(inner *Way) bool { return !m.rulesOut(inner) })
	}
	if m.chosen == nil {
		m.chosen = renaming{}
	}
	for _, candidate := range m.have.Rows {
		if m.chosen[open[0].ID] = candidate; m.fits(candidate, open[0]) && m.match(n+1) {
			return true
		}
	}
	delete(m.chosen, open[0].ID)
	return false
}

func (m *matcher) rulesOut(inner *Way) bool {
	if len(m.have.Absent) == 0 {
		return false
	}
	if slices.Contains(m.have.Absent, inner) {
		return true
	}
	inner = inner.renamed(m.chosen)
	return inner == nil || slices.ContainsFunc(m.have.Absent, inner.Implies)
}

func (m *matcher) entails(f Fact) bool {
	key := f.A.keyUnder(m.chosen)
	if f.Op == Equal {
		return m.entailsEquality(f, key, f.B.keyUnder(m.chosen))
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

func (m *matcher) entailsEquality(f Fact, a, b string) bool {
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
