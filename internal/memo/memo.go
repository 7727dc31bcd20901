// Package memo remembers answers together with what they were worked out from,
// so that a later run works out again only what a change has touched.
//
// There are three kinds of answer. A watched one is an input: every run asks for
// it afresh. A kept one is saved, and reused while all that it read is the same.
// If it must be worked out again and comes out as before, those that read it
// stay. One in a Table lasts for the run, and only passes on what it read.
//
// Every answer must follow from its key, from other answers, and from what is the
// same for the whole graph. It must not depend on the order of the questions.
package memo

import "github.com/rlsvet/rlsvet/internal/codec"

// A Graph holds answers and who read which. It serves one goroutine. The zero
// Graph remembers for one run only, and spends nothing on reads.
type Graph struct {
	// links is nil unless the graph is to be saved.
	links   codec.Links
	queries map[string]*query
	// reader is the answer that is being worked out.
	reader *node
	// size is that of the restored graph, and saves counts the calls of Save.
	size  size
	saves int32
}

type size struct{ nodes, reads int }

// A query is a kind of question whose answers are saved.
type query struct {
	watched bool
	nodes   []*node
	// byKey is made when it is first needed, which for many queries is never.
	byKey map[string]*node
	// ask is nil until this run has declared the query.
	ask func(key string)
}

// A node is one answer. Its key and value are encoded, and only those of a query have them.
type node struct {
	query      *query
	key, value string
	reads      []*node
	state      state
	// position is where the save numbered savedBy has put it.
	position, savedBy int32
	// lastReader and lastSaver keep one read from being listed over and over.
	lastReader, lastSaver *node
}

// A state compares an answer with the saved one.
type state uint8

const (
	unchecked state = iota
	outdated        // and not worked out again yet
	same
	changed
)

// Keep declares a query whose answers are saved. Package codec must be able to
// encode its keys and values, and nobody may change a value.
func Keep[K comparable, V any](g *Graph, name string, compute func(K) V) func(K) V {
	return declare(g, name, false, compute)
}

// Watch declares an input, or a part of a larger answer. Those who read it are
// worked out again only when its value has changed.
func Watch[K comparable, V any](g *Graph, name string, fetch func(K) V) func(K) V {
	return declare(g, name, true, fetch)
}

func declare[K comparable, V any](g *Graph, name string, watched bool, compute func(K) V) func(K) V {
	answers := map[K]answer[V]{}
	q := g.query(name)
	get := func(key K) V {
		a, done := answers[key]
		if !done {
			a = resolve(g, q, key, compute)
			answers[key] = a
		}
		g.read(a.node)
		return a.value
	}
	q.watched, q.ask = watched, func(encoded string) {
		if key, err := codec.DecodeLinked[K](encoded, g.links); err == nil {
			answers[key] = resolve(g, q, key, compute)
		}
	}
	return get
}

func (g *Graph) query(name string) *query {
	if g.queries == nil {
		g.queries = map[string]*query{}
	}
	if g.queries[name] == nil {
		g.queries[name] = &query{}
	}
	return g.queries[name]
}

func (q *query) node(key string) *node {
	if q.byKey == nil {
		q.byKey = make(map[string]*node, len(q.nodes))
		for _, n := range q.nodes {
			q.byKey[n.key] = n
		}
	}
	n := q.byKey[key]
	if n == nil {
		n = &node{query: q, key: key, state: outdated}
		q.byKey[key], q.nodes = n, append(q.nodes, n)
	}
	return n
}

// resolve returns the saved answer if it still holds, and otherwise a new one.
func resolve[K, V any](g *Graph, q *query, key K, compute func(K) V) answer[V] {
	if g.links == nil {
		return answer[V]{value: compute(key)}
	}
	n := q.node(codec.EncodeLinked(key, g.links))
	if !q.watched && n.holds() {
		if value, err := codec.DecodeLinked[V](n.value, g.links); err == nil {
			return answer[V]{value, n}
		}
	}
	a := work(g, func() V { return compute(key) })
	var value string
	if q.watched {
		n.reads, value = nil, codec.Digest(a.value, g.links)
	} else {
		n.reads, value = a.node.reads, codec.EncodeLinked(a.value, g.links)
	}
	if n.state != changed && n.value == value {
		n.state = same
	} else {
		n.state = changed
	}
	n.value, a.node = value, n
	return a
}

// holds reports whether all that a saved answer read is the same. It asks in the
// order of the reads, and so only what working it out again would ask.
func (n *node) holds() bool {
	if n.state == unchecked {
		n.state = outdated
		for _, read := range n.reads {
			if !read.isSame() {
				return false
			}
		}
		n.state = same
	}
	return n.state == same
}

func (n *node) isSame() bool {
	q := n.query
	if q == nil {
		return n.holds()
	}
	if n.state == unchecked && q.ask != nil && (q.watched || !n.holds()) {
		n.state = outdated
		q.ask(n.key)
	}
	return n.state == same
}

// An answer's node is nil when reads are not recorded.
type answer[V any] struct {
	value V
	node  *node
}

// work calls compute, and records what it reads.
func work[V any](g *Graph, compute func() V) answer[V] {
	if g.links == nil {
		return answer[V]{value: compute()}
	}
	n, outer := &node{state: changed}, g.reader
	g.reader = n
	defer func() { g.reader = outer }()
	return answer[V]{compute(), n}
}

func (g *Graph) read(n *node) {
	if n != nil && g.reader != nil && n.lastReader != g.reader {
		n.lastReader, g.reader.reads = g.reader, append(g.reader.reads, n)
	}
}
