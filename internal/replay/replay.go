// Package replay runs a project's migrations into the catalog that Postgres would have.
//
// Each statement is atomic. One that Postgres would refuse changes nothing and
// is reported, and the history goes on. One that needs an object which no
// migration creates is reported and applied, because the object was probably
// made by hand.
//
// No row is stored and no privilege of the migration's own role is checked.
package replay

import (
	"context"
	"fmt"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Result is the outcome of a history.
type Result struct {
	Catalog *catalog.Catalog
	// Problems are what Postgres would refuse, in the order of the history.
	Problems []Problem
	Gaps     []finding.Gap
}

// Run replays the migrations of p. It fails only when ctx ends.
func Run(ctx context.Context, tree *source.Tree, p *project.Project) (*Result, error) {
	files := history(p)
	checkpoints := newCheckpoints(tree, p, files)
	if result := checkpoints.result(); result != nil {
		return result, nil
	}
	saved, done := checkpoints.latest()
	var r *replayer
	if done > 0 {
		r = newReplayer(tree, p, saved)
	} else {
		r = start(tree, p)
	}
	for file := range readAhead(ctx, tree, files[done:]) {
		r.runFile(file)
		done++
		checkpoints.save(ctx, r, file, done)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := r.finish()
	checkpoints.hold(result)
	return result, nil
}

// history lists the files of a project in the order in which they run.
func history(p *project.Project) []project.Migration {
	if p.RolesFile == "" {
		return p.Migrations
	}
	return append([]project.Migration{{Path: p.RolesFile}}, p.Migrations...)
}

// dataLimit is how much of one file may be passed over as rows without a word.
const dataLimit = 16 << 20

func (r *replayer) runFile(f *file) {
	r.connect()
	defer r.disconnect()
	passed := 0
	for s := range f.statements() {
		at := source.Span{File: f.Path, Start: f.offset + s.Start, End: f.offset + s.End}
		text := f.text[s.Start:s.End]
		passed += s.Rows.End - s.Rows.Start
		if s.Psql {
			r.psqlCommands(text, at)
			continue
		}
		r.runBranch(s, text, at, func() {
			switch {
			case s.Err != nil:
				r.unparsed(text, at, s.Err, f.offset+s.ErrOffset)
			case s.Syntax == nil:
				if passed += len(text); passed <= dataLimit {
					r.bulkRows(text, at)
				}
			}
			if s.Syntax != nil {
				r.runOwn(statement{s.Syntax.Node, s.Syntax.Text, at})
			}
		})
	}
	if f.err != nil {
		r.unread(source.Span{File: f.Path}, "the migration could not be read in full: "+f.err.Error())
	}
	if passed > dataLimit {
		r.gap(source.Span{File: f.Path}, fmt.Sprintf("%d MB of rows were passed over unchecked; the limit is %d MB a file", passed>>20, dataLimit>>20))
	}
}

func (r *replayer) finish() *Result {
	r.runPostponed()
	for i, problem := range r.Problems {
		if problem.Kind == Missing && !problem.Earlier.IsValid() {
			r.Problems[i].Later = r.creationOf(problem.Subject)
		}
	}
	if r.project.Declarative { // there the order means nothing
		r.Problems = without(r.Problems, func(p Problem) bool { return p.Later.IsValid() })
	}
	result := r.Result // a copy lets go of the replayer
	return &result
}
