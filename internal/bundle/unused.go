package bundle

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

const (
	// minSourcesForUnused keeps the question from a project that has barely begun,
	// where the caller is yet to be written.
	minSourcesForUnused = 20
	// maxUsers bounds the declarations that are asked whether they are used in turn.
	maxUsers = 40
)

var (
	// libraryFolder holds code that runs only when something imports it.
	libraryFolder = lazy.Compile(`(^|/)(_?components?|_?libs?|utils?|hooks|services?|helpers?|stores?|features|modules?|repositories|contexts?|_?actions|src/api)/|(^|[/.-])actions\.[jt]sx?$`)
	// packageIndex is the entry of a workspace package.
	packageIndex = lazy.Compile(`(^|/)packages/.+/index\.[cm]?[jt]sx?$`)
	// frameworkFile is run for where it lies, or for what it is called.
	frameworkFile = lazy.Compile(`(^|/)(routes|pages|server/api|functions)/|(^|/)(page|layout|route|template|main|server|worker|\+\w+)\.[^/]+$`)
)

// A declaration is a top-level name of a file.
type declaration struct{ file, name string }

// Unused returns the name of the function around a place, if nothing that runs
// refers to it. It returns "" whenever that cannot be shown.
func (a *Analysis) Unused(at source.Span) string {
	if len(a.in.Sources) < minSourcesForUnused {
		return ""
	}
	facts := a.in.Files.Load(at.File)
	if facts == nil || a.importsByItself(at.File) {
		return ""
	}
	for _, statement := range facts.Body {
		if !holds(statement, at) || !isInert(statement) {
			continue
		}
		name := statement.Kids[0].Text
		if !a.isUsed(declaration{at.File, name}, map[declaration]bool{}) {
			if name == script.Default {
				return path.Base(at.File)
			}
			return name
		}
		if inner := offeredFunction(statement, at); inner != "" && !a.isMentioned(facts, inner) {
			return inner
		}
	}
	return ""
}

func holds(n *script.Node, at source.Span) bool {
	return int(n.Start) <= at.Start && at.Start < int(n.End)
}

// isInert reports whether a statement only declares something, which runs when it is used.
func isInert(n *script.Node) bool {
	if !n.Is(script.Declare) || !n.Kids[0].Is(script.Name) || n.Kids[1] == nil {
		return false
	}
	return slices.Contains([]script.Kind{script.Function, script.Class, script.Object, script.Name}, n.Kids[1].Kind)
}

// importsByItself reports whether a file's framework finds components and helpers without an import.
func (a *Analysis) importsByItself(file string) bool {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if a.in.Tree.Has(path.Join(dir, "nuxt.config.ts")) || a.in.Tree.Has(path.Join(dir, "nuxt.config.js")) {
			return true
		}
		if dir == path.Dir(dir) {
			return false
		}
	}
}

func (a *Analysis) isUsed(d declaration, asked map[declaration]bool) bool {
	if asked[d] {
		return false
	}
	asked[d] = true
	facts := a.in.Files.Load(d.file)
	// Markup, which is not read, may use any name.
	if facts == nil || facts.CommonJS || len(facts.Broken) > 0 || !isScript(d.file) || len(asked) > maxUsers {
		return true
	}
	for _, export := range facts.Exports {
		if export.Specifier == "" && export.Local == d.name && a.isImported(declaration{d.file, export.Name}, asked) {
			return true
		}
	}
	return slices.ContainsFunc(facts.Body, func(statement *script.Node) bool {
		return slices.ContainsFunc(statement.Free(), func(n *script.Node) bool { return n.Text == d.name }) &&
			(!isInert(statement) || a.isUsed(declaration{d.file, statement.Kids[0].Text}, asked))
	})
}

func isScript(file string) bool {
	return !slices.Contains([]string{".svelte", ".vue", ".astro"}, path.Ext(file))
}

// isImported reports whether code that runs takes an export.
func (a *Analysis) isImported(export declaration, asked map[declaration]bool) bool {
	isBarrel := packageIndex.MatchString(export.file)
	if !isBarrel && !libraryFolder.MatchString(export.file) || frameworkFile.MatchString(export.file) || len(asked) > maxUsers {
		return true
	}
	importers := a.importersOf(export.file)
	// A package that nothing here imports is there for others.
	if isBarrel && !libraryFolder.MatchString(export.file) && len(importers) == 0 {
		return true
	}
	stem, _, _ := strings.Cut(path.Base(export.file), ".")
	if slices.ContainsFunc(a.unresolved, func(i importer) bool {
		return strings.Contains(i.specifier, stem) || strings.Contains(i.names, export.name)
	}) {
		return true
	}
	return slices.ContainsFunc(importers, func(i importer) bool {
		return (i.names == "" || strings.Contains(i.names, export.name)) && a.takes(i, export.name, asked)
	})
}

// takes reports whether an importer uses an export, or passes it on to one that does.
func (a *Analysis) takes(i importer, name string, asked map[declaration]bool) bool {
	facts := a.in.Files.Load(i.file.path)
	if facts == nil {
		return true
	}
	for _, imp := range facts.Imports {
		if imp.Specifier == i.specifier && (imp.Name == name || imp.Name == script.Namespace) && (imp.Dynamic || a.isUsed(declaration{i.file.path, imp.Local}, asked)) {
			return true
		}
	}
	for _, export := range facts.Exports {
		if export.Specifier != i.specifier || export.Local != name && export.Local != script.Namespace {
			continue
		}
		again := declaration{i.file.path, export.Name}
		if export.Name == script.Namespace {
			again.name = name
		}
		if !asked[again] {
			if asked[again] = true; a.isImported(again, asked) {
				return true
			}
		}
	}
	return false
}

// importersOf lists the sources that import a file.
func (g *Graph) importersOf(path string) []importer {
	if g.byPath[path] == nil {
		return nil
	}
	return lists.Filter(g.byPath[path].importers, func(i importer) bool { return g.isSource(i.file) })
}

// offeredFunction names the method around a place, or the function that a hook
// or a component declares around it.
func offeredFunction(statement *script.Node, at source.Span) string {
	owner := statement.Kids[1]
	members := owner.Kids
	if owner.Is(script.Function) {
		members = owner.Kids[0].Kids
	}
	for _, member := range members {
		switch {
		case member == nil || !holds(member, at):
		case member.Is(script.Property) && member.Kids[0].Is(script.Function) && member.Text != "constructor" && !isLifecycle(member.Text):
			return member.Text
		case member.Is(script.Declare) && member.Kids[0].Is(script.Name) && isFunctionValue(member.Kids[1]):
			return member.Kids[0].Text
		}
	}
	return ""
}

// isLifecycle reports whether a method is named like one that a framework calls.
func isLifecycle(name string) bool {
	return slices.ContainsFunc([]string{"on", "ng", "component", "handle"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isFunctionValue(n *script.Node) bool {
	return n.Is(script.Function) || n.Is(script.Call) && n.Kids[0].Text == "useCallback"
}

// isMentioned reports whether any file names a function, other than to declare
// it and to put it among what a hook returns.
func (a *Analysis) isMentioned(home *script.File, name string) bool {
	if !isScript(home.Path) || !libraryFolder.MatchString(home.Path) || strings.Contains(path.Base(home.Path), "controller") {
		return true
	}
	mentioned := false
	for _, statement := range home.Body {
		statement.Walk(func(n *script.Node) bool {
			for i, kid := range n.Kids {
				offers := n.Is(script.Property) && n.Text == name || n.Is(script.Declare) && i == 0
				mentioned = mentioned || (kid.Is(script.Member) || kid.Is(script.String) || kid.Is(script.Name) && !offers) && kid.Text == name
			}
			return !mentioned
		})
	}
	names := func(file string) bool {
		text, err := a.in.Tree.Text(file)
		return err != nil || file != home.Path && hasWord(text, name)
	}
	// An importer is the likeliest to, and spares reading every file.
	return mentioned || slices.ContainsFunc(a.importersOf(home.Path), func(i importer) bool { return names(i.file.path) }) || slices.ContainsFunc(a.in.Sources, names)
}

func hasWord(text, word string) bool {
	for i := range occurrences(text, word) {
		if !source.IsWordByte(text, i-1) && !source.IsWordByte(text, i+len(word)) {
			return true
		}
	}
	return false
}
