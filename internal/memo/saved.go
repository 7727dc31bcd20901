package memo

import "github.com/rlsvet/rlsvet/internal/codec"

// Saved is a graph as plain data.
type Saved struct {
	queries []string
	// records come after those that they read.
	records []record
	// reads has the positions of the records that each one read, all in a row.
	reads []int32
}

type record struct {
	key, value string
	// query counts from 1, and readsEnd is where its reads end.
	query, readsEnd int32
}

// Restore makes a graph that can be saved, with the answers of an earlier run, if
// any. Links stand for the objects that keys and values point to.
func Restore(saved Saved, links codec.Links) *Graph {
	g, queries := &Graph{links: links}, []*query{nil}
	for _, name := range saved.queries {
		queries = append(queries, g.query(name))
	}
	nodes, reads := make([]node, len(saved.records)), make([]*node, len(saved.reads))
	for i, read := range saved.reads {
		reads[i] = &nodes[read]
	}
	var start int32
	for i, r := range saved.records {
		n := &nodes[i]
		n.query, n.key, n.value, n.reads = queries[r.query], r.key, r.value, reads[start:r.readsEnd:r.readsEnd]
		if start = r.readsEnd; n.query != nil {
			n.query.nodes = append(n.query.nodes, n)
		}
	}
	g.size = size{len(nodes), len(reads)}
	return g
}

// Save returns the answers that this run gave or relied on.
func (g *Graph) Save() Saved {
	const spare = 64
	g.saves++
	s := saver{number: g.saves, indexOf: map[*query]int32{}}
	s.records, s.reads = make([]record, 0, g.size.nodes+spare), make([]int32, 0, g.size.reads+spare*spare)
	for name, q := range g.queries {
		s.queries = append(s.queries, name)
		s.indexOf[q] = int32(len(s.queries))
	}
	for _, q := range g.queries {
		for _, n := range q.nodes {
			if n.state == same || n.state == changed {
				s.add(n)
			}
		}
	}
	return s.Saved
}

type saver struct {
	Saved
	// number tells the nodes that this saver has added.
	number  int32
	indexOf map[*query]int32
}

// unsaved is the position of an answer that has no key and read nothing.
const unsaved = -1

func (s *saver) add(n *node) {
	if n.savedBy == s.number {
		return
	}
	for _, read := range n.reads {
		s.add(read)
	}
	start := len(s.reads)
	for _, read := range n.reads {
		// A read is noted again when another answer has read the same in between.
		if read.position != unsaved && read.lastSaver != n {
			read.lastSaver, s.reads = n, append(s.reads, read.position)
		}
	}
	switch count := len(s.reads) - start; {
	case n.query == nil && count == 0:
		n.position = unsaved
	case n.query == nil && count == 1:
		n.position, s.reads = s.reads[start], s.reads[:start]
	default:
		n.position, s.records = int32(len(s.records)), append(s.records, record{n.key, n.value, s.indexOf[n.query], int32(len(s.reads))})
	}
	n.savedBy, n.lastSaver = s.number, nil
}
