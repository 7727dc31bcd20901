package bundle

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/tsscan"
)

// A Graph says which files import which, as far as a text search shows. It is
// safe for concurrent use.
type Graph struct {
	in Input
	*imports
}

// imports holds no tree, so a server can keep it.
type imports struct {
	variables []keyVariable
	// serviceKeys adds to the configured ones those that a value gives away.
	serviceKeys []string
	// files are the sources, and then all else that they lead to.
	files  []*file
	byPath map[string]*file
	// unresolved are the imports in the sources that lead nowhere.
	unresolved []importer
}

type file struct {
	*linkedFile
	// index is its place in the graph's files.
	index     int
	imported  []*file
	importers []importer
}

// A linkedFile holds until its text changes, or the project's layout does.
type linkedFile struct {
	path, digest string
	outline
	// targets has what each of the links leads to.
	targets []modules.Target
}

// An importer is a file, and the link by which it imports another.
type importer struct {
	file *file
	*link
}

// fewEdits is how many files cost less to link again than the rest do to write to disk.
const fewEdits = 8

// NewGraph follows the imports of the sources.
func NewGraph(in Input) *Graph {
	g := &Graph{in: in, imports: &imports{}}
	if len(in.Sources) > 0 {
		g.imports = cache.Resident(in.Tree.Cache, "imports", in.Project, in.Key.String, func() *imports {
			g.build()
			return g.imports
		})
	}
	return g
}

func (g *Graph) build() {
	in := g.in
	g.byPath, g.variables, g.serviceKeys = make(map[string]*file, len(in.Sources)), keyVariables(in.Tree), slices.Clip(in.ServiceKeys)
	for _, v := range g.variables {
		if v.isMisnamed() {
			g.serviceKeys = append(g.serviceKeys, v.name)
		}
	}
	store, name, key := in.Tree.Cache, "imports of "+in.Project, in.Layout.With(g.serviceKeys...)
	earlier, found := cache.Kept[map[string]*linkedFile](store, name, key)
	if edits := g.fill(earlier); !found || edits > fewEdits || edits > 0 && !store.OnDisk() {
		linked := make(map[string]*linkedFile, len(g.files))
		for _, f := range g.files {
			linked[f.path] = f.linkedFile
		}
		cache.Keep(store, name, key, linked)
	}
}

// fill returns how many files it had to link.
func (g *Graph) fill(earlier map[string]*linkedFile) (edits int) {
	add := func(path string) *file {
		f := g.byPath[path]
		if f == nil {
			f = &file{linkedFile: earlier[path], index: len(g.files)}
			if f.linkedFile == nil || f.digest != g.digestOf(path) {
				f.linkedFile, edits = g.link(path), edits+1
			}
			g.files, g.byPath[path] = append(g.files, f), f
		}
		return f
	}
	for _, path := range g.in.Sources {
		add(path)
	}
	for i := 0; i < len(g.files); i++ {
		f := g.files[i]
		f.imported = make([]*file, 0, len(f.targets))
		for j, target := range f.targets {
			if from := (importer{f, &f.links[j]}); target.File != "" {
				to := add(target.File)
				f.imported, to.importers = append(f.imported, to), append(to.importers, from)
			} else if target.Package == "" && g.isSource(f) {
				g.unresolved = append(g.unresolved, from)
			}
		}
	}
	return edits
}

func (g *Graph) isSource(f *file) bool { return f.index < len(g.in.Sources) }

func (g *Graph) digestOf(path string) string {
	if g.in.Tree.Cache == nil || !tsscan.Handles(path) {
		return ""
	}
	return g.in.Tree.Digest(path)
}

func (g *Graph) link(path string) *linkedFile {
	f := &linkedFile{path: path, digest: g.digestOf(path)}
	if tsscan.Handles(path) {
		// The app model reports a file that cannot be read.
		f.outline, _ = source.FactUnder(g.in.Tree, strings.Join(g.serviceKeys, " "), "outline", path, g.outlineOf)
	}
	f.targets = make([]modules.Target, len(f.links))
	for i, l := range f.links {
		f.targets[i] = g.in.Modules.Resolve(path, l.specifier)
	}
	return f
}

// linked also serves a file that no source was seen to import.
func (g *Graph) linked(path string) *linkedFile {
	if f := g.byPath[path]; f != nil {
		return f.linkedFile
	}
	return g.link(path)
}

// reached marks, by index, some roots and all that they import, except through the files that stop accepts.
func (g *Graph) reached(roots []root, stop func(*linkedFile) bool) []bool {
	reached, queue := make([]bool, len(g.files)), make([]*file, 0, len(g.files))
	for _, r := range roots {
		f := g.byPath[r.file]
		reached[f.index], queue = true, append(queue, f)
	}
	for i := 0; i < len(queue); i++ {
		for _, f := range queue[i].imported {
			if !reached[f.index] && !stop(f.linkedFile) {
				reached[f.index], queue = true, append(queue, f)
			}
		}
	}
	return reached
}
