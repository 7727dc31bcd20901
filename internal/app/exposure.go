package app

import (
	"cmp"

	"github.com/rlsvet/rlsvet/internal/lists"
)

// expose notes that the rows in some values get out, unless they are the caller's by now.
func (m *machine) expose(how Exposure, values ...value) {
	if m.request == nil || m.dead {
		return
	}
	for _, v := range values {
		m.exposeUnder(how, v, nil, maxNesting)
	}
}

func (m *machine) exposeUnder(how Exposure, v value, outer facts, depth int) {
	m.symbols(v, func(s *symbol, given facts) {
		if given = given.and(outer); m.facts.contradicts(given) || !s.draws((*symbol).isRow) {
			return
		}
		// A string shows what was put into it, which may be only a total.
		if s.parent == nil && len(s.holes) > 0 && len(s.holes) <= maxElements && depth > 0 {
			for _, hole := range s.holes {
				m.exposeUnder(how, hole, given, depth-1)
			}
			return
		}
		if originals := m.originals(s); len(originals) > 0 && depth > 0 {
			m.exposeUnder(how, originals, given, depth-1)
		}
		known := m.facts.and(given).and(m.request.recovering)
		for _, row := range append([]*symbol{s}, s.parts...) {
			if row.isRow() && m.originOf(row, known) != OriginCaller {
				m.noteEffect()
				row.query.expose(how, row, s, known)
			}
		}
	})
}

func (s *symbol) isRow() bool { return s.provenance == fromRow }

// expose notes that a row, or a column of it, gets out in a symbol.
func (e *execution) expose(how Exposure, row, in *symbol, known facts) {
	use, guard := e.use, known.guard()
	if isFigure := row != in && row.parent != nil && in.pattern == "" && !in.converted; isFigure {
		if how == Returned && !guard.outranks(use.Guard) {
			use.Summarized = lists.AppendNew(use.Summarized, row.column())
		}
		return
	}
	if how < use.Exposure {
		return
	}
	if how > use.Exposure {
		use.Exposure, use.Exposed, e.exposed = how, nil, false
	}
	use.Narrowed = known.has(e.picked) && (use.Narrowed || len(use.Exposed) == 0)
	use.Exposed = lists.AppendNew(use.Exposed, row.shownIn(in))
	if use.IsRead() && (!e.exposed || use.Guard.outranks(guard)) {
		guard.Doubt = cmp.Or(guard.Doubt, e.doubt)
		use.Guard, e.exposed = guard, true
	}
}

// shownIn names the column of a row that gets out in a symbol, or gives "*" or Reworked.
func (s *symbol) shownIn(in *symbol) string {
	if s.parent == nil && s != in && !in.converted {
		return Reworked
	}
	// A key from an embedded row gives away no more of it.
	if s.parent != nil && s.parent.parent != nil && s.query.kind == TableCall && (s.isStoredKey() || s.name == "id") {
		return s.name
	}
	return cmp.Or(s.column(), "*")
}

// lookUp returns what a map may hold for a key. What is filed under a key of the
// caller's is theirs, whatever else the map holds.
func (m *machine) lookUp(l *list, key value) value {
	items := m.get(&l.items)
	if m.request == nil {
		return m.union(items, nothing)
	}
	isOwn := m.origin(key, m.facts) == OriginCaller
	tied := m.amongKeys(l, key)
	for _, s := range m.sources(items) {
		if !s.isRow() {
			continue
		}
		if s.query.use.LookedUp = true; isOwn {
			tied = tied.and(m.tie(s))
		}
	}
	return m.union(items.given(tied), nothing)
}

// amongKeys returns what follows from a map's having a key, if all its keys are the caller's.
func (m *machine) amongKeys(l *list, key value) (tied facts) {
	if m.request == nil || len(l.keys) == 0 || !l.keys.any(is[*symbol]) || m.origin(l.keys, m.facts) != OriginCaller {
		return nil
	}
	m.symbols(key, func(s *symbol, _ facts) { tied = tied.and(m.tie(s)) })
	return tied
}
