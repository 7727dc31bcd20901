package logic

import "slices"

// A Way is a conjunction: its Rows exist, its Facts hold, and no Absent way
// does. It is never changed once made.
type Way struct {
	Rows   []*Row
	Facts  []Fact
	Absent []*Way
	// Classes group the terms that the facts make equal.
	Classes []*Class

	topics    topics
	settledBy []int
}

// A Class is a set of equal terms, with what is known of their value.
type Class struct {
	Terms []*Term
	// Values lists what it can be unless it is NULL; nil stands for anything.
	Values []string
	// Except lists what it cannot be.
	Except        []string
	Null, NotNull bool
}

// Allows reports whether the class can take a value. A nil class can take any.
func (c *Class) Allows(value string) bool {
	return c == nil || !c.Null && (c.Values == nil || slices.Contains(c.Values, value)) && !slices.Contains(c.Except, value)
}

// Fixed reports whether the class has exactly one value.
func (c *Class) Fixed() bool { return c.NotNull && len(c.Values) == 1 }

// Any reports whether match accepts a term of the class or one inside it.
func (c *Class) Any(match func(*Term) bool) bool {
	return c != nil && slices.ContainsFunc(c.Terms, func(t *Term) bool { return t.Any(match) })
}

func (c *Class) limit(values []string) {
	switch {
	case values == nil:
	case c.Values == nil:
		c.Values = values
	default:
		c.Values = slices.DeleteFunc(slices.Clone(c.Values), func(v string) bool { return !slices.Contains(values, v) })
	}
}

// NewWay returns the conjunction, or nil if it contradicts itself.
func NewWay(rows []*Row, facts []Fact, absent []*Way) *Way {
	return new(Way).extended(rows, facts, absent)
}

// extended returns a way with the given parts, whose facts start with this one's.
// It keeps what is known of those rather than learning it again.
func (w *Way) extended(rows []*Row, facts []Fact, absent []*Way) *Way {
	more := facts[len(w.Facts):]
	next := &Way{Rows: rows, Facts: facts, Absent: absent, Classes: w.Classes, topics: w.topics}
	if len(more) > 0 {
		next.Classes = append(make([]*Class, 0, len(w.Classes)+len(more)), w.Classes...)
	}
	for _, f := range more {
		if next.topics.merge(f.A.topics); f.B != nil {
			next.topics.merge(f.B.topics)
		}
		if !next.learn(f).settle() {
			return nil
		}
	}
	for _, row := range rows[len(w.Rows):] {
		next.topics.merge(topicOf(row.Table.Name.Name))
	}
	return next.unlessDenied()
}

// unlessDenied returns nil if the way contradicts one of its own denials.
func (w *Way) unlessDenied() *Way {
	for i := range w.Facts {
		if f := &w.Facts[i]; f.Op == Equal && f.Not && w.equal(f.A.key, f.B.key) {
			return nil
		}
	}
	if slices.ContainsFunc(w.Absent, w.Implies) {
		return nil
	}
	return w
}

// settle reports whether the class can still have a value, or be NULL.
func (c *Class) settle() bool {
	if c.Values != nil && slices.ContainsFunc(c.Except, func(v string) bool { return slices.Contains(c.Values, v) }) {
		c.Values = slices.DeleteFunc(slices.Clone(c.Values), func(v string) bool { return slices.Contains(c.Except, v) })
	}
	return !c.NotNull || !c.Null && (c.Values == nil || len(c.Values) > 0)
}

// learn returns the class that the fact changed.
func (w *Way) learn(f Fact) *Class {
	c := w.classFor(f.A)
	switch {
	case f.Op == IsNull:
		c.Null, c.NotNull = c.Null || !f.Not, c.NotNull || f.Not
	case f.Op == OneOf && f.Not:
		c.Except = slices.Concat(c.Except, f.Values)
	case f.Op == OneOf:
		c.NotNull = true
		c.limit(f.Values)
	case f.Not:
		if w.class(f.B.key) == nil {
			w.classFor(f.B)
		}
	default:
		c.NotNull = true
		if w.class(f.B.key) != c {
			other := w.classFor(f.B)
			c.Terms = slices.Concat(c.Terms, other.Terms)
			c.Except = slices.Concat(c.Except, other.Except)
			c.Null = c.Null || other.Null
			c.limit(other.Values)
			w.Classes = slices.DeleteFunc(w.Classes, func(each *Class) bool { return each == other })
		}
	}
	return c
}

// classFor returns a term's class to be changed. It is a copy, since ways share their classes.
func (w *Way) classFor(t *Term) *Class {
	known := w.class(t.key)
	if known == nil {
		fresh := &struct {
			Class
			only [1]*Term
		}{Class{Values: t.Domain, NotNull: t.NotNull}, [1]*Term{t}}
		fresh.Terms, w.Classes = fresh.only[:], append(w.Classes, &fresh.Class)
		return &fresh.Class
	}
	own := *known
	w.Classes[slices.Index(w.Classes, known)] = &own
	return &own
}

func (w *Way) class(k key) *Class {
	for _, c := range w.Classes {
		for _, t := range c.Terms {
			if t.key == k {
				return c
			}
		}
	}
	return nil
}

// ClassOf returns the class of a row's column, or nil if no fact is about it.
func (w *Way) ClassOf(row *Row, column string) *Class {
	return w.class(headOf(Column, column).with(key(row.ID)))
}

// ClassOfTerm returns the class of a term, or nil if no fact is about it.
func (w *Way) ClassOfTerm(t *Term) *Class { return w.class(t.key) }

func (w *Way) equal(a, b key) bool {
	first, second := w.class(a), w.class(b)
	if first == nil || second == nil {
		return false
	}
	return first == second && first.NotNull || first.Fixed() && second.Fixed() && first.Values[0] == second.Values[0]
}

// Mentions reports whether match accepts a term of the way or of one that it rules out.
func (w *Way) Mentions(match func(*Term) bool) bool {
	return slices.ContainsFunc(w.Facts, func(f Fact) bool { return f.Any(match) }) ||
		slices.ContainsFunc(w.Absent, func(inner *Way) bool { return inner.Mentions(match) })
}

// And returns the conjunction of two ways, or nil if they contradict each other.
func (w *Way) And(other *Way) *Way {
	switch {
	case other.size() == 0:
		return w
	case w.size() == 0:
		return other
	}
	rows := union(w.Rows, other.Rows, func(a, b *Row) bool { return a == b })
	absent := union(w.Absent, other.Absent, func(a, b *Way) bool { return a == b })
	if w.sharesTerm(other) {
		return w.extended(rows, union(w.Facts, other.Facts, Fact.same), absent)
	}
	both := &Way{Rows: rows, Facts: joined(w.Facts, other.Facts), Absent: absent, Classes: joined(w.Classes, other.Classes), topics: w.topics}
	both.topics.merge(other.topics)
	return both.unlessDenied()
}

func (w *Way) sharesTerm(other *Way) bool {
	for _, c := range other.Classes {
		for _, t := range c.Terms {
			if w.class(t.key) != nil {
				return true
			}
		}
	}
	return false
}

// joined is slices.Concat that copies only if it must.
func joined[T any](first, second []T) []T {
	switch {
	case len(first) == 0:
		return second
	case len(second) == 0:
		return first
	}
	return append(append(make([]T, 0, len(first)+len(second)), first...), second...)
}

// With returns the way with more facts, or nil if they contradict it.
func (w *Way) With(facts ...Fact) *Way {
	return w.extended(w.Rows, union(w.Facts, facts, Fact.same), w.Absent)
}

func (w *Way) size() int { return len(w.Rows) + len(w.Facts) + len(w.Absent) }

func union[T any](first, second []T, same func(a, b T) bool) []T {
	all := slices.Clip(first)
	for i, item := range second {
		if !slices.ContainsFunc(first, func(have T) bool { return same(have, item) }) {
			if len(all) == len(first) {
				all = append(make([]T, 0, len(first)+len(second)-i), first...)
			}
			all = append(all, item)
		}
	}
	return all
}

// renamed returns nil if the renaming makes the way contradict itself.
func (w *Way) renamed(r renaming) *Way {
	var rows []*Row
	for _, row := range w.Rows {
		if row = r.of(row); row.ID >= FirstBoundID {
			rows = append(rows, row)
		}
	}
	facts := slices.Clone(w.Facts)
	for i, f := range facts {
		facts[i].A, facts[i].B = f.A.renamed(r), f.B.renamed(r)
	}
	var absent []*Way
	for _, inner := range w.Absent {
		if inner = inner.renamed(r); inner != nil {
			absent = append(absent, inner)
		}
	}
	return NewWay(rows, facts, absent)
}

// About returns the way with from replaced by to, or nil if that is a contradiction.
func (w *Way) About(from, to *Row) *Way { return w.renamed(renaming{{from.ID, to}}) }
