// Package listing decides which files of a file system are under analysis:
// those that git tracks or would add, less dependencies.
package listing

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/rlsvet/rlsvet/internal/source"
)

// Options says what git knows about the files.
type Options struct {
	// Committed says that every file is tracked, as in the index or a revision.
	Committed bool
	// Tracked lists the paths in the index, sorted. Ignore rules do not hide them.
	Tracked []string
	// Excludes holds the ignore rules that are kept outside the tree.
	Excludes string
	// Entered is the project that the user is in. An ignored folder around it does not hide it.
	Entered string
}

type walker struct {
	Options
	fsys     fs.FS
	paths    []string
	links    []string
	ignored  []string
	unlisted map[string]error
	refused  map[string]error
}

// Walk lists a file system. It never fails: what cannot be listed is in the
// tree's Unlisted, and what cannot be read gives its error when it is asked for.
func Walk(fsys fs.FS, opts Options) *source.Tree {
	w := &walker{Options: opts, fsys: fsys, unlisted: map[string]error{}, refused: map[string]error{}}
	w.visit(".", parseRules(opts.Excludes, nil), false)
	targets := w.followLinks()
	tree := source.NewTree(linkedFS{fsys, targets, w.refused}, w.paths)
	tree.Ignored, tree.Unlisted = w.ignored, w.unlisted
	return tree
}

func (w *walker) visit(dir string, rules []gitignore.Pattern, dirIgnored bool) {
	entries, err := fs.ReadDir(w.fsys, dir)
	if err != nil {
		w.unlisted[dir] = fmt.Errorf("cannot read this folder: %w", source.Cause(err))
	}
	if dir != "." && holds(entries, ".git") && !w.tracks(dir) {
		return // another checkout, and not a submodule
	}
	if !w.Committed && holds(entries, ".gitignore") {
		rules = append(slices.Clip(rules), w.readRules(dir)...)
	}
	matcher := gitignore.NewMatcher(rules)
	for _, entry := range entries {
		name := strings.TrimPrefix(dir+"/"+entry.Name(), "./")
		if entry.Name() == ".git" || entry.Name() == "node_modules" {
			continue
		}
		tracked := w.tracks(name)
		ignored := dirIgnored || len(rules) > 0 && (entry.IsDir() || !tracked) && matcher.Match(strings.Split(name, "/"), entry.IsDir())
		switch {
		case entry.IsDir() && (tracked || !ignored):
			w.visit(name, rules, ignored)
		case entry.IsDir() && source.Within(w.Entered, name):
			w.visit(w.Entered, nil, false)
		case tracked || !ignored:
			w.add(name, entry.Type())
		case entry.Type().IsRegular():
			w.ignored = append(w.ignored, name)
		}
	}
}

func (w *walker) add(name string, kind fs.FileMode) {
	if kind&fs.ModeSymlink != 0 {
		w.links = append(w.links, name)
		return
	}
	if !kind.IsRegular() {
		w.refused[name] = errors.New("not a regular file") // opening a named pipe would block
	}
	w.paths = append(w.paths, name)
}

// tracks reports whether the index has name, or anything below it.
func (w *walker) tracks(name string) bool {
	if _, found := slices.BinarySearch(w.Tracked, name); found || w.Committed {
		return true
	}
	i, _ := slices.BinarySearch(w.Tracked, name+"/")
	return i < len(w.Tracked) && source.Within(w.Tracked[i], name)
}

func holds(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == name && (e.IsDir() || e.Type().IsRegular())
	})
}

var errWideRules = errors.New("git cannot read UTF-16, so the rules that are written in it ignore nothing; save this file as UTF-8")

// readRules takes the bytes as git does. Without the rules more is checked, never less, so a failure can pass.
func (w *walker) readRules(dir string) []gitignore.Pattern {
	const maxRules = 1 << 20 // bytes
	name := path.Join(dir, ".gitignore")
	if info, err := fs.Stat(w.fsys, name); err != nil || info.Size() > maxRules {
		return nil
	}
	data, _ := fs.ReadFile(w.fsys, name)
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if strings.Contains(text, "\x00") { // as PowerShell's > and >> write
		w.unlisted[name] = errWideRules
	}
	if dir == "." {
		return parseRules(text, nil)
	}
	return parseRules(text, strings.Split(dir, "/"))
}

func parseRules(text string, domain []string) []gitignore.Pattern {
	var rules []gitignore.Pattern
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			rules = append(rules, gitignore.ParsePattern(line, domain))
		}
	}
	return rules
}
