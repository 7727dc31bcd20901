// Package workspace finds the top of the code base around a folder, and opens
// its files as they are on disk, in the git index or at a revision.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rlsvet/rlsvet/hooks"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Workspace is a code base, seen from one of its folders.
type Workspace struct {
	// Root is the absolute path of the top folder: in git, of the working tree.
	Root string
	// Start is the folder that the user is in, as a path in the tree.
	Start string
	InGit bool
	// Cache, if set, is given to every tree.
	Cache *cache.Cache
}

// Find returns the workspace that dir lies in.
func Find(dir string) (*Workspace, error) {
	start, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s: not a folder", dir)
	}
	w := &Workspace{}
	w.Root, w.InGit = findRoot(start)
	w.Start, err = w.Path(start)
	return w, err
}

func realPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, source.Cause(err))
	}
	return abs, nil
}

// Abs returns the place on disk of a path in the tree.
func (w *Workspace) Abs(path string) string { return filepath.Join(w.Root, filepath.FromSlash(path)) }

// Path turns a name that the user gave, absolute or relative to Start, into a
// path in the tree. The file need not exist.
func (w *Workspace) Path(name string) (string, error) {
	abs := name
	if !filepath.IsAbs(name) {
		abs = filepath.Join(w.Abs(w.Start), name)
	} else if resolved, err := realPath(name); err == nil {
		abs = resolved
	}
	rel, err := filepath.Rel(w.Root, abs)
	if err != nil || !fs.ValidPath(filepath.ToSlash(rel)) {
		return "", fmt.Errorf("%s is outside %s; use -C to work in another folder", name, w.Root)
	}
	return filepath.ToSlash(rel), nil
}

// WorkingTree returns the files on disk that git tracks or would add.
func (w *Workspace) WorkingTree(ctx context.Context) (*source.Tree, error) {
	root, err := os.OpenRoot(w.Root) // no link or import can lead out of it
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.Root, source.Cause(err))
	}
	var opts listing.Options
	if w.InGit {
		// An index that cannot be read only hides ignored files that are tracked.
		opts.Tracked, _ = hooks.Tracked(ctx, w.Root)
		opts.Excludes = outsideExcludes(w.Root)
	}
	if project := nearest(w.Abs(w.Start), isProject); project != "" {
		opts.Entered, _ = w.Path(project) // one outside the root is not in the tree
	}
	tree := w.list(root.FS(), opts)
	tree.ForgetOthers()
	return tree, nil
}

// Staged returns the files of the next commit and of HEAD. Both are nil when
// no changed path matters.
func (w *Workspace) Staged(ctx context.Context, matters func(index *source.Tree, path string) bool) (index, head *source.Tree, err error) {
	if !w.InGit {
		return nil, nil, errNoGit
	}
	staged, committed, err := hooks.Staged(ctx, w.Root)
	if err != nil {
		return nil, nil, err
	}
	unlisted := source.NewTree(staged, nil) // listing would take longer than the rest of a run that ends here
	if !slices.ContainsFunc(staged.Changed(committed), func(path string) bool { return matters(unlisted, path) }) {
		return nil, nil, nil
	}
	var listed sync.WaitGroup
	listed.Go(func() { head = w.list(committed, listing.Options{Committed: true}) })
	index = w.list(staged, listing.Options{Committed: true})
	listed.Wait()
	return index, head, nil
}

// MergeBase returns the files of the last commit that HEAD shares with rev.
func (w *Workspace) MergeBase(ctx context.Context, rev string) (*source.Tree, error) {
	if !w.InGit {
		return nil, errNoGit
	}
	base, err := hooks.MergeBase(ctx, w.Root, rev)
	if err != nil {
		return nil, err
	}
	return w.list(base, listing.Options{Committed: true}), nil
}

func (w *Workspace) list(fsys fs.FS, opts listing.Options) *source.Tree {
	tree := listing.Walk(fsys, opts)
	tree.Cache = w.Cache
	return tree
}

var errNoGit = errors.New("this folder is not in a git repository, so there is nothing to compare with")
