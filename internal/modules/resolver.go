// Package modules resolves import specifiers as TypeScript, bundlers and Deno
// would, from the project's own files alone: it needs no node_modules and no
// build output, and runs no config file.
//
// It is more lenient than any one tool, because the code is known to build:
// whichever mechanism finds a file is taken to be the one in use. A config file
// that cannot be read leaves its aliases unresolved.
package modules

import (
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/rlsvet/rlsvet/internal/source"
)

// A Target is what a specifier names: a file, a package, or, when it is the
// zero Target, nothing that could be found.
type Target struct {
	// File is a path in the tree. It need not hold code.
	File string
	// Package is a package outside the tree, without registry or version:
	// "@supabase/supabase-js", "node:fs". A framework's virtual modules count as
	// packages: "$env", "#supabase", "astro:env".
	Package string
	// Subpath is the module within Package, or "" for its main one.
	Subpath string
}

// resolved reports whether the specifier named a file or a package.
func (t Target) resolved() bool { return t != Target{} }

// Module returns the package with its subpath, such as "next/headers", or ""
// when the target is not a package.
func (t Target) Module() string {
	if t.Subpath == "" {
		return t.Package
	}
	return path.Join(t.Package, t.Subpath)
}

// A Resolver resolves the imports of one tree. It reads config files when they
// are first needed, and is safe for concurrent use.
type Resolver struct {
	tree       *source.Tree
	importMaps map[string]string
	*answers
}

type answers struct {
	targets  memo[request, Target]
	scopes   memo[string, *scope]
	packages memo[string, *Package]
	index    memo[struct{}, map[string][]string]
	members  memo[string, []*Package]
}

type request struct{ dir, specifier string }

// New returns a resolver for a tree. importMaps gives, for a folder, the import
// map that the Supabase config assigns to the edge function in it; it may be nil.
func New(tree *source.Tree, importMaps map[string]string) *Resolver {
	return &Resolver{tree, importMaps, &answers{}}
}

// On returns a resolver that shares this one's answers, and reads what it still
// needs from another tree, which must have the same paths and config files.
func (r *Resolver) On(tree *source.Tree) *Resolver { return &Resolver{tree, r.importMaps, r.answers} }

// Resolve finds what a specifier in the file from refers to.
func (r *Resolver) Resolve(from, specifier string) Target {
	return r.targets.get(request{source.Dir(from), specifier}, r.resolve)
}

func (r *Resolver) resolve(req request) Target {
	// Bundlers read what follows "?" as an instruction: "./worker?url".
	specifier, _, _ := strings.Cut(req.specifier, "?")
	if isRelative(specifier) {
		return Target{File: r.file(path.Join(req.dir, specifier))}
	}
	for s := r.scope(req.dir); s != nil; s = s.parent {
		if target := r.resolveIn(s, req.dir, specifier); target.resolved() {
			return target
		}
	}
	if file := r.conventional(req.dir, specifier); file != "" {
		return Target{File: file}
	}
	target := r.resolvePackage(req.dir, specifier)
	if target.Package != "" && r.isBrokenAlias(req.dir, specifier, target.Package) {
		return Target{}
	}
	return target
}

// resolveIn tries the aliases that one folder's config files declare.
func (r *Resolver) resolveIn(s *scope, dir, specifier string) Target {
	for _, a := range s.aliases {
		rest, ok := a.match(dir, specifier)
		if !ok {
			continue
		}
		for _, replacement := range a.replacements {
			if target := r.follow(a.base, strings.ReplaceAll(replacement, "*", rest)); target.resolved() {
				return target
			}
		}
	}
	return Target{}
}

// follow resolves the right-hand side of an alias. It is never an alias itself.
func (r *Resolver) follow(base, replacement string) Target {
	if !isRelative(replacement) {
		return r.resolvePackage(base, replacement)
	}
	name := path.Join(base, replacement)
	if _, installed, ok := strings.Cut(name, "node_modules/"); ok {
		return external(installed)
	}
	return Target{File: r.built(base, replacement)}
}

// resolvePackage resolves a specifier that is neither a path nor an alias.
func (r *Resolver) resolvePackage(dir, specifier string) Target {
	target := external(specifier)
	if target.Package == "" || isURL(specifier) {
		return target
	}
	if member := r.member(dir, target.Package); member != nil {
		return Target{File: r.entry(member, target.Subpath)}
	}
	if isNodeBuiltin(target.Package) && !r.declares(dir, target.Package) {
		target.Package = "node:" + target.Package
	}
	return target
}

// isBrokenAlias reports whether a specifier that looks like a package is really
// an alias for a missing file, such as generated code that git ignores.
func (r *Resolver) isBrokenAlias(dir, specifier, pkg string) bool {
	if r.declares(dir, pkg) {
		return false
	}
	for s := r.scope(dir); s != nil; s = s.parent {
		for _, a := range s.aliases {
			if _, ok := a.match(dir, specifier); ok && a.prefix != "" {
				return true
			}
		}
	}
	return false
}

// conventional resolves the aliases that frameworks and their templates set up
// in files that are generated or installed, and so are not in the tree.
func (r *Resolver) conventional(dir, specifier string) string {
	prefix, rest, _ := strings.Cut(specifier, "/")
	var roots []string
	switch prefix {
	case "$lib", "#lib": // SvelteKit
		roots = []string{"src/lib"}
	case "@", "~": // Nuxt's source folder, and most templates
		roots = []string{"src", "app", "."}
	case "@@", "~~", "": // Nuxt's root folder, and Vite's
		roots = []string{"."}
	case "#shared", "#server": // Nuxt
		roots = []string{prefix[1:]}
	}
	home := "."
	if pkg := r.packageAt(dir); pkg != nil {
		home = pkg.Dir
	}
	for _, root := range roots {
		if file := r.file(path.Join(home, root, rest)); file != "" && specifier != "" {
			return file
		}
	}
	return ""
}

// LeavesTree reports whether a specifier in the file from is a path above the root.
func LeavesTree(from, specifier string) bool {
	return isRelative(specifier) && !fs.ValidPath(path.Join(source.Dir(from), specifier))
}

func isRelative(specifier string) bool {
	first, _, _ := strings.Cut(specifier, "/")
	return first == "." || first == ".."
}

// A memo remembers the results of a pure function. Two goroutines may compute
// the same entry, but both get the one that was stored first.
type memo[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
}

func (m *memo[K, V]) get(key K, compute func(K) V) V {
	m.mu.RLock()
	value, ok := m.entries[key]
	m.mu.RUnlock()
	if ok {
		return value
	}
	value = compute(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if first, ok := m.entries[key]; ok {
		return first
	}
	if m.entries == nil {
		m.entries = map[K]V{}
	}
	m.entries[key] = value
	return value
}
