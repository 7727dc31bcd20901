package replay

import (
	"context"
	"fmt"
	"iter"
	"runtime"

	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/sqlparse"
)

// A file's parser runs at most batchSize * batchesAhead statements ahead of
// replay, which bounds the syntax trees in memory.
const (
	batchSize    = 32
	batchesAhead = 4
)

// maxStatements bounds the statements of one file, rows aside.
const maxStatements = 200_000

// A file is a migration that is being parsed in the background. Its text is
// set before its first statement arrives, and err before its last has.
type file struct {
	project.Migration
	text    string // the part that runs
	offset  int    // of text in the file
	err     error
	batches chan []sqlparse.Statement
}

// readAhead yields the files in order, while it parses those that follow.
func readAhead(ctx context.Context, tree *source.Tree, migrations []project.Migration) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		window := 2 * min(runtime.GOMAXPROCS(0), 4)
		var queue []*file
		for ctx.Err() == nil && len(queue)+len(migrations) > 0 {
			for ; len(queue) < window && len(migrations) > 0; migrations = migrations[1:] {
				f := &file{Migration: migrations[0], batches: make(chan []sqlparse.Statement, batchesAhead)}
				queue = append(queue, f)
				go f.parse(ctx, tree)
			}
			if !yield(queue[0]) {
				return
			}
			queue[0], queue = nil, queue[1:]
		}
	}
}

func (f *file) parse(ctx context.Context, tree *source.Tree) {
	defer close(f.batches)
	if f.text, f.err = tree.Text(f.Path); f.err != nil {
		return
	}
	if f.Up.IsValid() && f.Up.End <= len(f.text) {
		f.text, f.offset = f.text[f.Up.Start:f.Up.End], f.Up.Start
	}
	var batch []sqlparse.Statement
	send := func() bool {
		select {
		case f.batches <- batch:
			batch = nil
			return ctx.Err() == nil
		case <-ctx.Done():
			return false
		}
	}
	left := maxStatements
	for s := range sqlparse.Statements(f.text) {
		if s.Syntax != nil || s.Err != nil {
			left--
		}
		if left < 0 {
			f.err = fmt.Errorf("it has more than the limit of %d statements", maxStatements)
			break
		}
		if batch = append(batch, s); len(batch) == batchSize && !send() {
			return
		}
	}
	send()
}

func (f *file) statements() iter.Seq[sqlparse.Statement] {
	return func(yield func(sqlparse.Statement) bool) {
		for batch := range f.batches {
			for _, s := range batch {
				if !yield(s) {
					return
				}
			}
		}
	}
}
