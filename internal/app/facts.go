package app

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A fact is something that can hold on a path through the code.
type fact struct {
	id int
	// opposite is the other outcome of the same test.
	opposite *fact
	// guard is what the fact proves about the caller.
	guard *Guard
	// tied is a value that has been shown to be the caller's.
	tied *symbol
	// foundStaff says that the app has an admin or the like, whoever the caller is.
	foundStaff bool
	// then holds as soon as when does. It carries a check made inside `if (x)`
	// to a later test of x.
	when *fact
	then facts
}

// facts all hold at once. They are sorted by id, and never changed in place.
type facts []*fact

func (m *machine) newFact(f fact) *fact {
	m.lastFact++
	f.id = m.lastFact
	return &f
}

// newTest returns one outcome of a test, whose opposite is the other.
func (m *machine) newTest() *fact {
	yes, no := m.newFact(fact{}), m.newFact(fact{})
	yes.opposite, no.opposite = no, yes
	return yes
}

// eitherWay is a test whose passing side is not known. It proves the guard for
// whichever side goes on alone, and nothing once the two meet again.
func (m *machine) eitherWay(guard Guard) *fact {
	test := m.newTest()
	test.guard, test.opposite.guard = &guard, &guard
	return test
}

func (m *machine) proof(guard Guard) facts {
	m.noteEffect()
	m.attempted = max(m.attempted, guard.Kind)
	return facts{m.newFact(fact{guard: &guard})}
}

func doubtful(at source.Span, unless string) Guard {
	return Guard{Kind: GuardUnknown, At: at, Doubt: finding.Place{At: at, Message: unless}}
}

func (fs facts) has(f *fact) bool {
	if f == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(fs, f.id, func(e *fact, id int) int { return cmp.Compare(e.id, id) })
	return found
}

func (fs facts) contradicts(other facts) bool {
	return slices.ContainsFunc(other, func(f *fact) bool { return fs.has(f.opposite) })
}

func (fs facts) and(other facts) facts {
	if len(fs) == 0 {
		return other
	}
	if !slices.ContainsFunc(other, func(f *fact) bool { return !fs.has(f) }) {
		return fs
	}
	all := make(facts, 0, len(fs)+len(other))
	for len(fs) > 0 && len(other) > 0 {
		switch {
		case fs[0] == other[0]:
			other = other[1:]
		case fs[0].id < other[0].id:
			all, fs = append(all, fs[0]), fs[1:]
		default:
			all, other = append(all, other[0]), other[1:]
		}
	}
	return append(append(all, fs...), other...)
}

func (fs facts) without(other facts) facts {
	// Facts are mostly added at the end, and then nothing need be copied.
	if n := len(other); n <= len(fs) && slices.Equal(fs[:n], other) {
		return slices.Clip(fs[n:])
	}
	var rest facts
	for _, f := range fs {
		for len(other) > 0 && other[0].id < f.id {
			other = other[1:]
		}
		if len(other) == 0 || other[0] != f {
			rest = append(rest, f)
		}
	}
	return rest
}

// guard returns the strongest guard that holds, with any doubt beside it.
func (fs facts) guard() Guard {
	var best Guard
	var doubt finding.Place
	for _, f := range fs {
		if f.guard == nil {
			continue
		}
		if f.guard.Doubt.Message != "" && doubt.Message == "" {
			doubt = f.guard.Doubt
		}
		if f.guard.outranks(best) {
			best = *f.guard
		}
	}
	best.Doubt = doubt
	return best
}

// outranks prefers, of one kind, a guard that does not rest on a table.
func (g Guard) outranks(other Guard) bool {
	return g.Kind > other.Kind || g.Kind == other.Kind && g.On == Column{} && other.On != Column{}
}

func (fs facts) proves(kind GuardKind) bool {
	return slices.ContainsFunc(fs, func(f *fact) bool { return f.guard != nil && f.guard.Kind >= kind })
}

func (fs facts) hasTie() bool {
	return slices.ContainsFunc(fs, func(f *fact) bool { return f.tied != nil })
}

// either returns what holds when a or b does. Different checks leave the weaker
// one: a secret or a user is at least a user, and staff or the owner may have
// the owner's rows.
func (m *machine) either(a, b facts) facts {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	onlyA, onlyB := a.without(b), b.without(a)
	if len(onlyA) == 0 {
		return a
	}
	if len(onlyB) == 0 {
		return b
	}
	common := a.without(onlyA)
	onlyA, onlyB = settled(onlyA, onlyB), settled(onlyB, onlyA)
	guardA, guardB := onlyA.guard(), onlyB.guard()
	// From here on a is the weaker side.
	if guardA.outranks(guardB) {
		onlyA, guardA, guardB = onlyB, guardB, guardA
	}
	if guardB.Kind >= GuardRole {
		common = common.and(onlyA.ties())
	}
	if guardA.Kind != GuardNone {
		if guardA.Doubt.Message == "" && onlyA.hasTie() {
			guardA.Doubt = guardB.Doubt
		}
		return common.and(facts{m.newFact(fact{guard: &guardA})})
	}
	if guardB.Doubt.Message != "" && onlyA.hasTie() {
		return common.and(m.proof(doubtful(guardB.Doubt.At, guardB.Doubt.Message)))
	}
	return common
}

// settled drops the tests that went the opposite way on the other path, and
// whose passing side is not known.
func settled(fs, other facts) facts {
	cancelled := func(f *fact) bool { return f.guard != nil && other.has(f.opposite) && f.opposite.guard != nil }
	if !slices.ContainsFunc(fs, cancelled) {
		return fs
	}
	return slices.DeleteFunc(slices.Clone(fs), cancelled)
}

// implication remembers what one side of a test proved, for when the test is
// made again. mine and theirs are what sets the two sides apart.
func (m *machine) implication(mine, theirs facts) facts {
	if !mine.hasTie() && !mine.proves(GuardToken) {
		return nil
	}
	for _, f := range mine {
		if theirs.has(f.opposite) {
			return facts{m.newFact(fact{when: f, then: mine})}
		}
	}
	return nil
}

func (fs facts) ties() facts {
	if !fs.hasTie() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(fs), func(f *fact) bool { return f.tied == nil })
}
