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
	Op  Op
	Not bool
	// Inherited says that it comes from the policy of a table that is read.
	Inherited bool
	A, B      *Term
	Values    []string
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
	// kinds are those of all the terms within it.
	kinds kinds
	parts []*Formula
	leaf  *leaf
}

// A leaf has the fact that a formula states, or the row that it binds.
type leaf struct {
	fact [1]Fact
	row  [1]*Row
}

// newLeaf makes a formula and its leaf in one allocation, since they are made by the million.
func newLeaf(c connective, l leaf) *Formula {
	both := &struct {
		Formula
		leaf
	}{Formula{connective: c}, l}
	both.Formula.leaf = &both.leaf
	return &both.Formula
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
func State(f Fact) *Formula {
	stated := newLeaf(states, leaf{fact: [1]Fact{f}})
	if stated.kinds = f.A.kinds; f.B != nil {
		stated.kinds |= f.B.kinds
	}
	return stated
}

// Exists says that the row is in its table. Its scope is the whole formula, or
// the nearest Absent around it.
func Exists(row *Row) *Formula { return newLeaf(binds, leaf{row: [1]*Row{row}}) }

// Absent says that no choice of the rows that f binds makes f hold.
func Absent(f *Formula) *Formula {
	if f == True || f == False {
		return Bool(f == False)
	}
	return compound(absent, f)
}

// And returns the conjunction.
func And(parts ...*Formula) *Formula { return connect(True, False, parts) }

// Or returns the disjunction.
func Or(parts ...*Formula) *Formula { return connect(False, True, parts) }

func connect(neutral, decisive *Formula, parts []*Formula) *Formula {
	kept := make([]*Formula, 0, 8)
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
	return compound(neutral.connective, kept...)
}

// compound copies the parts. Most formulas have two, which share its allocation.
func compound(c connective, parts ...*Formula) *Formula {
	f := &struct {
		Formula
		room [2]*Formula
	}{Formula: Formula{connective: c}}
	f.parts = append(f.room[:0], parts...)
	for _, part := range parts {
		f.kinds |= part.kinds
	}
	return &f.Formula
}

// Has reports whether the formula holds a term of one of the given kinds.
func (f *Formula) Has(kinds ...Kind) bool { return f.kinds&kindsOf(kinds) != 0 }

// Mentions reports whether match accepts a term anywhere in the formula.
func (f *Formula) Mentions(match func(*Term) bool) bool {
	seen := map[*Formula]bool{}
	var search func(*Formula) bool
	search = func(f *Formula) bool {
		if seen[f] {
			return false
		}
		seen[f] = true
		return f.connective == states && f.leaf.fact[0].Any(match) || slices.ContainsFunc(f.parts, search)
	}
	return search(f)
}
