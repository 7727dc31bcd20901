package bundle

import (
	"path"
	"slices"

	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A walk visits the code that one root takes along, nearest first.
type walk struct {
	*Analysis
	root    root
	browser bool
	// within holds the files that are worth entering.
	within map[string]bool
	// onCode is given each piece of top-level code, and onImport each import.
	onCode   func(at visit, code *script.Node)
	onImport func(at visit, imp script.Import, target modules.Target)

	queue  []request
	asked  map[symbol]bool
	loaded map[string]bool
	ran    map[run]bool
}

// A visit is how a walk came to be in a file.
type visit struct {
	*view
	trail *trail
	// used says that running code refers to this. Otherwise it is only imported,
	// and a production build may shake it out.
	used bool
}

type trail struct {
	Step
	previous *trail
}

type symbol struct {
	file, name string
	used       bool
}

type request struct {
	symbol
	trail *trail
}

type run struct {
	code *script.Node
	used bool
}

func (w walk) start() { w.from(w.root.file, script.Namespace) }

// from visits what one export of a file takes along.
func (w walk) from(file, export string) {
	if !w.within[file] {
		return
	}
	w.asked, w.loaded, w.ran = map[symbol]bool{}, map[string]bool{}, map[run]bool{}
	w.ask(request{symbol: symbol{file, export, true}})
	for ; len(w.queue) > 0; w.queue = w.queue[1:] {
		w.provide(w.queue[0])
	}
}

func (w *walk) ask(r request) {
	if w.within[r.file] && !w.asked[r.symbol] {
		w.asked[r.symbol] = true
		w.queue = append(w.queue, r)
	}
}

// serverExports lists the exports that the framework removes from a file.
func (w *walk) serverExports(file string) []string {
	s := w.root.site
	if w.browser && (file == w.root.file && !w.root.byDirective || s.matches(s.ships, file)) {
		return s.serverExports
	}
	return nil
}

// provide follows one export, all of them, or for the name "" none.
func (w *walk) provide(r request) {
	removed := w.serverExports(r.file)
	v := w.view(viewKey{r.file, w.browser, removed != nil})
	if v == nil {
		return
	}
	at := visit{v, r.trail, r.used}
	all := r.name == script.Namespace || v.CommonJS
	found := false
	for _, export := range v.Exports {
		if (all || export.Name == r.name) && export.Name != script.Namespace && !slices.Contains(removed, export.Name) {
			found = true
			if export.Specifier == "" {
				w.use(at, mention{Node: &script.Node{Text: export.Local}})
			} else {
				w.follow(at, script.Import{Range: export.Range, Specifier: export.Specifier, Name: export.Local})
			}
		}
	}
	if all || !found && r.name != "" && r.name != script.Default {
		for _, export := range v.Exports {
			if export.Name == script.Namespace {
				w.followStar(at, export, r.name)
			}
		}
	}
	// A name that is not among the exports is a type, or lies in another module.
	if found || all || r.name == "" || r.name == script.Default {
		w.load(at)
	}
}

// followStar looks for a name behind `export * from`. The module is not known
// to have it, so this is not yet an import of anything.
func (w *walk) followStar(at visit, export script.Export, name string) {
	step := Step{At: at.Span(export.Range), Name: name, Specifier: export.Specifier}
	w.ask(request{symbol{w.in.Modules.Resolve(at.Path, export.Specifier).File, name, at.used}, &trail{step, at.trail}})
}

func (w *walk) load(at visit) {
	if w.loaded[at.Path] {
		return
	}
	w.loaded[at.Path] = true
	at.used = true
	for _, code := range at.effects {
		w.run(at, code)
	}
	at.used = hasMarkup(at.Path)
	for _, imp := range at.linked {
		if imp.Name == script.Namespace && !at.used {
			imp.Name = ""
		}
		w.follow(at, imp)
	}
}

func (w *walk) run(at visit, code *script.Node) {
	if w.ran[run{code, at.used}] {
		return
	}
	w.ran[run{code, at.used}] = true
	if w.onCode != nil {
		w.onCode(at, code)
	}
	for _, m := range w.mentionsIn(code) {
		w.use(at, m)
	}
	code.Walk(func(n *script.Node) bool {
		if n.Is(script.Require) {
			w.follow(at, script.Import{Range: n.Range, Specifier: n.Text, Name: script.Namespace, Dynamic: true})
		}
		return true
	})
}

func (w *walk) use(at visit, m mention) {
	for _, code := range at.declarations[m.Text] {
		w.run(at, code)
	}
	if imp, ok := at.imports[m.Text]; ok {
		if imp.Name == script.Namespace && m.member != "" {
			imp.Name = m.member
		}
		w.follow(at, imp)
	}
}

func (w *walk) follow(at visit, imp script.Import) {
	target := w.in.Modules.Resolve(at.Path, imp.Specifier)
	if w.onImport != nil {
		w.onImport(at, imp, target)
	}
	// A "use client" file is a root of its own, and on the server a mere reference.
	if target.File == "" || w.linked(target.File).isClient() {
		return
	}
	step := Step{At: at.Span(imp.Range), Name: imp.Name, Specifier: imp.Specifier}
	if imp.Name == script.Namespace || imp.Name == script.Default {
		step.Name = imp.Local
	}
	w.ask(request{symbol{target.File, imp.Name, at.used}, &trail{step, at.trail}})
}

// path describes the way from a root to a place in the file being visited.
func (at visit) path(from root, end script.Range) Path {
	p := Path{Root: from.file, End: at.Span(end)}
	for t := at.trail; t != nil; t = t.previous {
		p.Steps = append(p.Steps, t.Step)
	}
	slices.Reverse(p.Steps)
	var places []source.Span
	for _, step := range p.Steps {
		places = append(places, step.At)
	}
	for i, place := range append(places, p.End) {
		if i == 0 || !from.byDirective && isComponentFile(place.File) {
			p.Blame = place
		}
	}
	return p
}

func isComponentFile(file string) bool {
	return hasMarkup(file) || path.Ext(file) == ".tsx" || path.Ext(file) == ".jsx"
}
