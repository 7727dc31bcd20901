// Package analysis runs the stages in order, from files to the models that
// rules and commands question.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/baseline"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/replay"
	"github.com/rlsvet/rlsvet/internal/source"
)

// Options says what to analyse.
type Options struct {
	project.Options
	// SkipCode leaves the app model empty, for commands that need only SQL.
	SkipCode bool
	// Base is the revision that the files will be compared with, if any.
	Base *source.Tree
	// NoBaseline leaves the baseline unread, so that every finding is reported.
	NoBaseline bool
}

// A Result holds the models of the selected projects.
type Result struct {
	Tree *source.Tree
	// Start is the folder that the user is in.
	Start string
	Units []*Unit
	// Unselected are the other projects in the tree.
	Unselected []*project.Project
	Baseline   baseline.Baseline
}

// Run finds the projects in a tree and builds their models.
func Run(ctx context.Context, tree *source.Tree, opts Options) (*Result, error) {
	all, selected, err := project.Discover(tree, opts.Options)
	if err != nil {
		return nil, err
	}
	result := &Result{Tree: tree, Start: path.Clean(opts.Start)}
	if !opts.NoBaseline {
		if result.Baseline, err = baseline.Load(tree); err != nil && !opts.Lenient {
			return nil, err
		}
	}

	units := map[*project.Project]*Unit{}
	group, groupCtx := errgroup.WithContext(ctx)
	start := func(p *project.Project) {
		unit := &Unit{Tree: tree, Project: p, Projects: all, App: &app.Model{}, Imports: noImports(tree)}
		units[p] = unit
		group.Go(Recovered(func() error { return unit.replay(groupCtx) }))
	}
	for _, p := range selected {
		start(p)
	}
	code := newCodeBase(tree, all, selected, opts.SkipCode)
	for _, p := range all {
		if units[p] == nil {
			if result.Unselected = append(result.Unselected, p); code.contested[p] {
				start(p)
			}
		}
	}
	group.Go(Recovered(func() error { return code.read(groupCtx) }))
	before := opts.projectsOfBase()
	if err := group.Wait(); err != nil {
		return nil, err
	}

	owners := code.owners(units)
	for _, p := range selected {
		code.assign(units[p], owners)
		result.Units = append(result.Units, units[p])
	}
	result.attachHistories(opts.Base, before)
	return result, nil
}

func (u *Unit) replay(ctx context.Context) (err error) {
	if u.Replay, err = replay.Run(ctx, u.Tree, u.Project); err != nil {
		return err
	}
	if u.Tree.Cache != nil {
		u.SchemaKey = schemaKey(u.Tree, u.Project)
	}
	u.resume()
	return nil
}

func (opts Options) projectsOfBase() (projects []*project.Project) {
	if opts.Lenient = true; opts.Base != nil {
		projects, _, _ = project.Discover(opts.Base, opts.Options) // a lenient search does not fail
	}
	return projects
}

func (r *Result) attachHistories(base *source.Tree, before []*project.Project) {
	for _, unit := range r.Units {
		// A project whose last migration was deleted is left with no folder.
		same := func(p *project.Project) bool { return p.Dir == unit.Project.Dir || unit.Project.Dir == "" }
		if i := slices.IndexFunc(before, same); i >= 0 {
			unit.Committed = &History{base, before[i]}
		}
	}
}

// ErrNoMigrations is returned by Single when no project has any.
var ErrNoMigrations = errors.New("found no migrations; run this in a project that has supabase/migrations, or name them with --migrations")

// Single returns the one project, for commands that need a single catalog.
// With ErrNoMigrations it still returns a unit, to put a live catalog in.
func (r *Result) Single() (*Unit, error) {
	var choices []*project.Project
	chosen := r.Units[0]
	for _, unit := range r.Units {
		if unit.SchemaKnown() {
			choices, chosen = append(choices, unit.Project), unit
		}
	}
	switch len(choices) {
	case 0:
		return chosen, ErrNoMigrations
	case 1:
		return chosen, nil
	}
	return nil, fmt.Errorf("there are %d projects here and this command needs one%s", len(choices), project.Choices(choices, r.Start))
}
