package logic

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

const (
	// maxWays bounds the alternatives that are kept for one formula.
	maxWays = 48
	// maxWaySize bounds the rows and facts of one way.
	maxWaySize = 120
	// maxWork bounds the facts that are joined and matched in expanding one formula.
	maxWork = 20_000

	tooComplex = "a condition with too many alternatives"
)

// An Expander turns formulas into ways, and numbers the rows that they bind.
type Expander struct {
	// Visible returns the ways in which the caller can read a row of a table,
	// each about the subject row.
	Visible func(*catalog.Relation) []*Way

	rows     int
	expanded map[*Formula][]*Way
	work     int
}

// NewRow returns a row that no formula mentions yet.
func (e *Expander) NewRow(table *catalog.Relation, filtered bool) *Row {
	e.rows++
	return &Row{ID: FirstBoundID + e.rows, Table: table, Filtered: filtered}
}

// Ways returns the alternatives by which f holds, none implying another.
func (e *Expander) Ways(f *Formula) []*Way {
	// Visible expands other formulas in the middle of this one.
	outer, work := e.expanded, e.work
	defer func() { e.expanded, e.work = outer, work }()
	e.expanded, e.work = map[*Formula][]*Way{}, 0
	return e.filtered(e.expand(f))
}

func (e *Expander) expand(f *Formula) []*Way {
	ways, done := e.expanded[f]
	if done {
		return ways
	}
	switch f.connective {
	case states:
		ways = single(NewWay(nil, f.leaf.fact[:], nil))
	case binds:
		ways = single(NewWay(f.leaf.row[:], nil, nil))
	case absent:
		ways = single(NewWay(nil, nil, e.filtered(e.expand(f.parts[0]))))
	case anyOf:
		for _, part := range f.parts {
			ways = e.merge(ways, e.expand(part), true)
		}
	case allOf:
		ways = []*Way{{}}
		for _, part := range f.parts {
			if ways = e.product(ways, e.expand(part), true); len(ways) == 0 {
				break
			}
		}
	}
	e.expanded[f] = ways
	return ways
}

func single(w *Way) []*Way {
	if w == nil {
		return nil
	}
	return []*Way{w}
}

// Both returns the ways in which one of first and one of second hold together.
func Both(first, second []*Way) []*Way { return new(Expander).product(first, second, false) }

// Either returns the ways of both lists, less those that imply another.
func Either(first, second []*Way) []*Way { return new(Expander).merge(first, second, false) }

func (e *Expander) product(first, second []*Way, beforeFiltering bool) []*Way {
	if len(first) < len(second) {
		first, second = second, first
	}
	if len(second) > 1 && len(first)*len(second) > 2*maxWays || len(first) > 1 && e.work > maxWork {
		// The list that says less about the caller is the one to lose.
		if len(second) > 1 && allAskAboutCaller(first) && !allAskAboutCaller(second) {
			first, second = second, first
		}
		first = []*Way{summary(first)}
	}
	var ways []*Way
	for _, a := range first {
		for _, b := range second {
			e.work += a.size() + b.size()
			if a.size()+b.size() > maxWaySize {
				ways = e.merge(ways, single(a.With(Undecided(tooComplex))), beforeFiltering)
			} else {
				ways = e.merge(ways, single(a.And(b)), beforeFiltering)
			}
		}
	}
	return ways
}

func (e *Expander) merge(ways, more []*Way, beforeFiltering bool) []*Way {
	if len(ways) == 0 {
		return more
	}
	implies := func(a, b *Way) bool {
		m := matcher{have: a, want: b, beforeFiltering: beforeFiltering}
		holds := (e.work <= maxWork || b.size() <= 1) && m.run()
		e.work += m.steps
		return holds
	}
	ways = slices.Clone(ways)
	for _, w := range more {
		if !slices.ContainsFunc(ways, func(have *Way) bool { return implies(w, have) }) {
			ways = append(slices.DeleteFunc(ways, func(have *Way) bool { return implies(have, w) }), w)
		}
	}
	if len(ways) > maxWays {
		// The simplest ways are the likeliest to be open, so they are kept.
		slices.SortStableFunc(ways, func(a, b *Way) int { return a.size() - b.size() })
		ways = append(ways[:maxWays/2:maxWays/2], summary(ways[maxWays/2:]))
	}
	return ways
}

// Standing is the text of a Claim that stands for ways too many to keep, each
// of which asks for a record of the caller or for a claim.
const Standing = "a role or membership"

// summary returns one way that holds wherever any of ways does.
func summary(ways []*Way) *Way {
	facts := []Fact{Undecided(tooComplex)}
	if allAskAboutCaller(ways) {
		facts = append(facts, Fact{Op: OneOf, A: New(Term{Kind: Claim, Text: Standing}), Values: []string{"true"}})
	}
	return NewWay(nil, facts, nil)
}

func allAskAboutCaller(ways []*Way) bool {
	return !slices.ContainsFunc(ways, func(w *Way) bool { return !w.asksAboutCaller() })
}

func (w *Way) asksAboutCaller() bool {
	return slices.ContainsFunc(w.Facts, func(f Fact) bool { return !f.Not && f.Op != IsNull && f.Has(User, Claim, Header) })
}

// filtered adds to each way what the policies of the tables that it reads demand.
func (e *Expander) filtered(ways []*Way) []*Way {
	var all []*Way
	for _, w := range ways {
		narrowed := []*Way{w}
		for _, row := range w.Rows {
			if row.Filtered {
				narrowed = e.seeing(narrowed, row)
			}
		}
		all = e.merge(all, narrowed, false)
	}
	return all
}

// seeing narrows ways to those in which the caller can read row.
func (e *Expander) seeing(ways []*Way, row *Row) []*Way {
	if e.work > maxWork {
		return e.product(ways, []*Way{summary(e.Visible(row.Table))}, false)
	}
	var visible []*Way
	for _, v := range e.Visible(row.Table) {
		e.work += v.size() * len(ways)
		fresh := renaming{{SubjectID, row}}
		for _, bound := range v.Rows {
			inherited := e.NewRow(bound.Table, false)
			inherited.Inherited, fresh = true, append(fresh, replacement{bound.ID, inherited})
		}
		if v = v.renamed(fresh); v != nil {
			for i := range v.Facts {
				v.Facts[i].Inherited = true
			}
		}
		if v != nil && !slices.ContainsFunc(ways, func(w *Way) bool { return !w.Implies(v) }) {
			return ways
		}
		visible = append(visible, single(v)...)
	}
	var narrowed []*Way
	for _, w := range ways {
		switch {
		case slices.ContainsFunc(visible, w.Implies):
			narrowed = e.merge(narrowed, single(w), false)
		case len(ways)*len(visible) > maxWays:
			narrowed = e.merge(narrowed, single(w.And(summary(visible))), false)
		default:
			narrowed = e.merge(narrowed, e.product(visible, single(w), false), false)
		}
	}
	return narrowed
}
