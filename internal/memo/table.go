package memo

// A Table holds answers for one run. The zero value is ready.
type Table[K comparable, V any] struct {
	answers map[K]answer[V]
}

// Get returns the answer for a key, which compute gives the first time.
func (t *Table[K, V]) Get(g *Graph, key K, compute func() V) V {
	a, done := t.answers[key]
	if !done {
		if a = work(g, compute); t.answers == nil {
			t.answers = map[K]answer[V]{}
		}
		t.answers[key] = a
	}
	g.read(a.node)
	return a.value
}

// A Value is a Table of one answer.
type Value[V any] struct {
	table Table[struct{}, V]
}

// Get returns the answer, which compute gives the first time.
func (v *Value[V]) Get(g *Graph, compute func() V) V { return v.table.Get(g, struct{}{}, compute) }

// A Recursive is a Table whose answers may lead back to themselves. Those that do
// depend on where the circle was entered, so they serve that question alone.
type Recursive[K comparable, V any] struct {
	outermost Table[K, V]
	// settled answers met no circle. The unsettled did, or are being worked out.
	settled, unsettled map[K]answer[V]
	circles, depth     int
}

// Get is Table's Get. While compute runs, the answer for its key is provisional.
func (t *Recursive[K, V]) Get(g *Graph, key K, provisional V, compute func() V) V {
	if t.Busy() {
		return t.nested(g, key, provisional, compute)
	}
	return t.outermost.Get(g, key, func() V {
		if t.settled == nil {
			t.settled, t.unsettled = map[K]answer[V]{}, map[K]answer[V]{}
		}
		defer clear(t.unsettled)
		return t.nested(g, key, provisional, compute)
	})
}

// Busy reports whether one of the table's answers is being worked out.
func (t *Recursive[K, V]) Busy() bool { return t.depth > 0 }

func (t *Recursive[K, V]) nested(g *Graph, key K, provisional V, compute func() V) V {
	a, done := t.settled[key]
	if !done {
		if a, done = t.unsettled[key]; done {
			t.circles++
		}
	}
	if !done {
		circles := t.circles
		t.unsettled[key] = answer[V]{value: provisional}
		t.depth++
		defer func() { t.depth-- }()
		a = work(g, compute)
		if t.unsettled[key] = a; t.circles == circles {
			t.settled[key] = a
		}
	}
	g.read(a.node)
	return a.value
}
