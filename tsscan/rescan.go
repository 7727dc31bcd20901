package tsscan

import (
	"sync"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/rlsvet/rlsvet/internal/script"
)

// A Rescanner serves an editor: given the file that it scanned last, it parses
// only what has changed. The zero value is ready, and safe for concurrent use.
type Rescanner struct {
	mu         sync.Mutex
	name, code string
	// last is nil if the code had errors.
	last *sitter.Tree
}

// Scan returns what the function of that name would, unless the grammar has two
// readings of some invalid code, such as ++a(b).
func (r *Rescanner) Scan(name, text string) (*script.File, error) {
	return scanWith(name, text, r.parse)
}

func (r *Rescanner) parse(name, code string) (syntax, error) {
	g, err := grammarFor(name, code)
	if err != nil {
		return syntax{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	parsed := r.reparse(g, name, code)
	if parsed == nil {
		if parsed, err = g.parse(code, nil); err != nil {
			return syntax{}, err
		}
	}
	if parsed.RootNode().HasError() {
		defer parsed.Close()
	} else {
		r.name, r.code, r.last = name, code, parsed
	}
	return g.flatten(parsed, code), nil
}

// reparse uses up the last tree. It returns nil for code with errors, since
// their recovery would depend on the edits that led there.
func (r *Rescanner) reparse(g *grammar, name, code string) *sitter.Tree {
	last := r.last
	if r.last = nil; last == nil {
		return nil
	}
	defer last.Close()
	if name != r.name {
		return nil
	}
	start, oldEnd, newEnd := 0, len(r.code), len(code)
	for start < min(oldEnd, newEnd) && r.code[start] == code[start] {
		start++
	}
	for start < min(oldEnd, newEnd) && r.code[oldEnd-1] == code[newEnd-1] {
		oldEnd, newEnd = oldEnd-1, newEnd-1
	}
	markEdit(last, r.code, code, start, oldEnd, newEnd)
	parsed, _ := g.parse(code, last) // the caller tries afresh, and reports that failure
	if parsed != nil && parsed.RootNode().HasError() {
		parsed.Close()
		return nil
	}
	return parsed
}
