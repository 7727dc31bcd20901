package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// A session holds the flags that every command takes, and finds the project by them.
type session struct {
	dir        string
	project    string
	migrations string
	layout     *choice
	color      *choice
	verbose    bool
	noCache    bool

	found *workspace.Workspace
}

func newSession(root *cobra.Command) *session {
	s := &session{}
	flags := root.PersistentFlags()
	flags.StringVarP(&s.dir, "directory", "C", ".", "run as if started in `DIR`")
	flags.StringVar(&s.project, "project", "", "pick one of several projects by its `DIR`")
	flags.StringVar(&s.migrations, "migrations", "", "read the migrations from `DIR`, or from one SQL file")
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "show every finding in full, and list the gaps")
	flags.BoolVar(&s.noCache, "no-cache", false, "analyse every file afresh")
	s.layout = addChoice(root, flags, "layout", "the migrations' layout, if it is not detected", "", config.Layouts...)
	s.color = addChoice(root, flags, "color", "when to colour text", "auto", "auto", "always", "never")
	return s
}

func (s *session) workspace() (w *workspace.Workspace, err error) {
	if s.found == nil {
		if s.found, err = workspace.Find(s.dir); err == nil && !s.noCache {
			s.found.Cache = cache.Open(s.found.Root)
		}
	}
	return s.found, err
}

func (s *session) close() {
	if s.found != nil {
		s.found.Cache.Flush()
	}
}

// userPath returns the place of a file that a flag names, which -C applies to.
func (s *session) userPath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}

// options fills in what the flags say about where the project is.
func (s *session) options(opts analysis.Options) (analysis.Options, error) {
	w, err := s.workspace()
	if err != nil {
		return opts, err
	}
	opts.Options = project.Options{Start: w.Start, Layout: s.layout.value, Lenient: opts.Lenient}
	if s.project != "" {
		opts.Project, err = w.Path(s.project)
	}
	if s.migrations != "" && err == nil {
		opts.Migrations, err = w.Path(s.migrations)
	}
	return opts, err
}

// analyse builds the models of a tree's projects.
func (s *session) analyse(ctx context.Context, tree *source.Tree, opts analysis.Options) (*analysis.Result, error) {
	opts, err := s.options(opts)
	if err != nil {
		return nil, err
	}
	return analysis.Run(ctx, tree, opts)
}

// analyseWorkingTree is analyse for the files on disk.
func (s *session) analyseWorkingTree(ctx context.Context, opts analysis.Options) (*analysis.Result, error) {
	w, err := s.workspace()
	if err != nil {
		return nil, err
	}
	tree, err := w.WorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	return s.analyse(ctx, tree, opts)
}

// singleUnit analyses the files on disk, for a command that needs one catalog.
// With analysis.ErrNoMigrations it still returns a unit.
func (s *session) singleUnit(ctx context.Context, opts analysis.Options) (*analysis.Unit, error) {
	result, err := s.analyseWorkingTree(ctx, opts)
	if err != nil {
		return nil, err
	}
	return result.Single()
}

// start returns the folder that printed paths are relative to, once the workspace is found.
func (s *session) start() string { return s.found.Start }
