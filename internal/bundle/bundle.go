// Package bundle works out which code reaches the browser, and what it takes along.
//
// It starts from the files that each framework ships, and follows imported
// symbols rather than whole barrels. What a framework strips, such as a loader
// or a server action, is left out. A text search first finds the few files that
// can lie on a path to something of interest, and only those are parsed.
package bundle

import (
	"slices"
	"sync"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// Input is what the analysis reads.
type Input struct {
	Tree *source.Tree
	// Sources are the files that may be where browser code starts.
	Sources []string
	Files   script.Loader
	Modules *modules.Resolver
	// ServiceKeys names variables that hold a service key under any name.
	ServiceKeys []string
	// Project tells this graph from others in the tree's cache, and Layout is as in app.Input.
	Project string
	Layout  cache.Key
	// Key stands for all of the above.
	Key cache.Key
}

// An Analysis answers questions about one set of sources. It is not safe for
// concurrent use.
type Analysis struct {
	*Graph
	views    map[viewKey]*view
	mentions map[*script.Node][]mention
	sites    map[*modules.Package]site
	roots    func() []root
}

// New returns an analysis, which does its work when it is asked for.
func New(g *Graph) *Analysis {
	a := &Analysis{Graph: g, views: map[viewKey]*view{}, mentions: map[*script.Node][]mention{}, sites: map[*modules.Package]site{}}
	a.roots = sync.OnceValue(a.browserRoots)
	return a
}

// A Step is one import on the way to something.
type Step struct {
	At source.Span
	// Name is the symbol that is imported, or "" for a whole module.
	Name, Specifier string
}

// A Path leads from the file where a framework starts to a place in the code.
type Path struct {
	// Root is the file where it starts.
	Root  string
	Steps []Step
	End   source.Span
	// Blame is the step, or the end, that lies in the component to change.
	Blame source.Span
}

// shortestPaths keeps one item for each cause: a place, and the file that
// imports it. Every other path to that place passes through such an import.
func shortestPaths[T any](items []T, pathOf func(T) Path) []T {
	type cause struct {
		end      source.Span
		importer string
	}
	slices.SortStableFunc(items, func(a, b T) int { return len(pathOf(a).Steps) - len(pathOf(b).Steps) })
	causes, blamed := map[cause]bool{}, map[source.Span]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		path := pathOf(item)
		c := cause{end: path.End}
		if n := len(path.Steps); n > 0 {
			c.importer = path.Steps[n-1].At.File
		}
		repeated := causes[c] || blamed[path.Blame] || causes[cause{end: path.End}]
		causes[c], blamed[path.Blame] = true, true
		return repeated
	})
}
