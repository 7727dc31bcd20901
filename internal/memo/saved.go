package memo

import "github.com/rlsvet/rlsvet/internal/codec"

// Saved is a graph as plain data.
type Saved struct {
	// records come after those that they read.
	records []record
}

type record struct {
	query, key, value string
	reads             []int32
}

// Restore makes a graph that can be saved, with the answers of an earlier run, if
// any. Links stand for the objects that keys and values point to.
func Restore(saved Saved, links codec.Links) *Graph {
	g := &Graph{links: links}
	nodes := make([]node, len(saved.records))
	for i, r := range saved.records {
		n := &nodes[i]
		n.key, n.value, n.reads = r.key, r.value, make([]*node, len(r.reads))
		for j, read := range r.reads {
			n.reads[j] = &nodes[read]
		}
		if r.query != "" {
			n.query = g.query(r.query)
			n.query.nodes[r.key] = n
		}
	}
	return g
}

// Save returns the answers that this run gave or relied on.
func (g *Graph) Save() Saved {
	s := saver{names: map[*query]string{}, positions: map[*node]int32{}}
	for name, q := range g.queries {
		s.names[q] = name
	}
	for _, q := range g.queries {
		for _, n := range q.nodes {
			if n.state == same || n.state == changed {
				s.add(n)
			}
		}
	}
	return Saved{s.records}
}

type saver struct {
	names     map[*query]string
	positions map[*node]int32
	records   []record
}

// unsaved is the position of an answer that has no key and read nothing.
const unsaved = -1

func (s *saver) add(n *node) {
	if _, done := s.positions[n]; done {
		return
	}
	r := record{query: s.names[n.query], key: n.key, value: n.value, reads: make([]int32, 0, len(n.reads))}
	for _, read := range n.reads {
		s.add(read)
	}
	for _, read := range n.reads {
		// A read is noted again when another answer has read the same in between.
		if position := s.positions[read]; position != unsaved && read.lastSaver != n {
			read.lastSaver, r.reads = n, append(r.reads, position)
		}
	}
	switch {
	case n.query == nil && len(r.reads) == 0:
		s.positions[n] = unsaved
	case n.query == nil && len(r.reads) == 1:
		s.positions[n] = r.reads[0]
	default:
		s.positions[n], s.records = int32(len(s.records)), append(s.records, r)
	}
}
