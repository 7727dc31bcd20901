package logic

import "slices"

// An Op is what a fact states.
type Op uint8

// The statements. None of them holds of NULL but IsNull, so each negation does.
const (
	Equal Op = iota // A equals B
	OneOf           // A is among Values
	IsNull
)

// A Fact is one statement about terms, or its negation.
type Fact struct {
	Op     Op
	Not    bool
	A, B   *Term
	Values []string
	// Inherited says that it comes from the policy of a table that is read.
	Inherited bool
}

// Any reports whether match accepts a term of the fact.
func (f Fact) Any(match func(*Term) bool) bool { return f.A.Any(match) || f.B != nil && f.B.Any(match) }

// Walk visits every term of the fact.
func (f Fact) Walk(visit func(*Term)) {
	f.A.Walk(visit)
	if f.B != nil {
		f.B.Walk(visit)
	}
}

// Has reports whether the fact holds a term of one of the given kinds.
func (f Fact) Has(kinds ...Kind) bool { return f.A.Has(kinds...) || f.B != nil && f.B.Has(kinds...) }

func (f Fact) same(other Fact) bool {
	return f.Op == other.Op && f.Not == other.Not && f.A.Same(other.A) &&
		(f.B == nil || f.B.Same(other.B)) && slices.Equal(f.Values, other.Values)
}

// Undecided returns a fact that may or may not hold.
func Undecided(what string, about ...*Term) Fact {
	return Fact{Op: OneOf, A: New(Term{Kind: Unknown, Text: what, Args: about}), Values: []string{"true"}}
}

type connective uint8

const (
	allOf connective = iota
	anyOf
	states
	binds
	absent
)

// A Formula is a condition. Formulas share their parts.
type Formula struct {
	connective connective
	parts      []*Formula
	fact       Fact
	row        *Row
}

// The constant formulas. And and Or return these very values, so == tests for them.
var (
	True  = &Formula{connective: allOf}
	False = &Formula{connective: anyOf}
)

// Bool returns True or False.
func Bool(holds bool) *Formula {
	if holds {
		return True
	}
	return False
}

// State returns the formula of one fact.
func State(f Fact) *Formula { return &Formula{connective: states, fact: f} }

// Exists says that the row is in its table. Its scope is the whole formula, or
// the nearest Absent around it.
func Exists(row *Row) *Formula { return &Formula{connective: binds, row: row} }

// Absent says that no choice of the rows that f binds makes f hold.
func Absent(f *Formula) *Formula {
	if f == True || f == False {
		return Bool(f == False)
	}
	return &Formula{connective: absent, parts: []*Formula{f}}
}

// And returns the conjunction.
func And(parts ...*Formula) *Formula { return connect(True, False, parts) }

// Or returns the disjunction.
func Or(parts ...*Formula) *Formula { return connect(False, True, parts) }

func connect(neutral, decisive *Formula, parts []*Formula) *Formula {
	var kept []*Formula
	for _, part := range parts {
		if part == decisive {
			return decisive
		}
		if part != neutral {
			kept = append(kept, part)
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return &Formula{connective: neutral.connective, parts: kept}
}

// Mentions reports whether match accepts a term anywhere in the formula.
func (f *Formula) Mentions(match func(*Term) bool) bool {
	seen := map[*Formula]bool{}
	var search func(*Formula) bool
	search = func(f *Formula) bool {
		if seen[f] {
			return false
		}
		seen[f] = true
		return f.connective == states && f.fact.Any(match) || slices.ContainsFunc(f.parts, search)
	}
	return search(f)
}
