package ledger

import "slices"

// A Part is one share of an answer.
type Part struct {
	Name string
	// Hash stands for its content, and for the places in it from the start of their pieces.
	Hash uint64
	// Pieces are where it lies, if the subject is a file.
	Pieces []Piece
}

// A Piece is a range of bytes.
type Piece struct{ Start, End int32 }

type storedPart struct {
	identity
	pieces []Piece
}

type identity struct {
	mark mark
	hash uint64
}

func pack(t topic, parts []Part) string {
	stored := make([]storedPart, len(parts))
	for i, p := range parts {
		stored[i] = storedPart{identity{note{t, p.Name}.mark(), p.Hash}, p.Pieces}
	}
	data, _ := encode(stored) // it holds only numbers
	return data
}

// changes says how the answers differ from those of the last run.
type changes struct {
	// parts were added, removed or changed.
	parts map[mark]bool
	moved []movedFile
}

func (c *changes) add(before, after answer) {
	if c.parts == nil {
		c.parts = map[mark]bool{}
	}
	whole := note{topic: before.topic}.mark()
	if before.parts == "" {
		c.parts[whole] = true
		return
	}
	old, _ := decode[[]storedPart](before.parts) // the cache has checked the bytes
	now, _ := decode[[]storedPart](after.parts)
	gone := make(map[identity][]Piece, len(old))
	for _, p := range old {
		gone[p.identity] = p.pieces
	}
	file := movedFile{path: before.subject, mark: whole}
	for _, p := range now {
		was, kept := gone[p.identity]
		if !kept || len(was) != len(p.pieces) {
			c.parts[p.mark] = true
			continue
		}
		delete(gone, p.identity)
		for i, piece := range was {
			file.moves = append(file.moves, move{piece, p.pieces[i].Start - piece.Start})
		}
	}
	for id := range gone {
		c.parts[id.mark] = true
	}
	if slices.ContainsFunc(old, func(p storedPart) bool { return len(p.pieces) > 0 }) {
		c.moved = append(c.moved, file)
	}
}
