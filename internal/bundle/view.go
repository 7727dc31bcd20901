package bundle

import (
	"path"
	"regexp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/script"
)

// A view is a file as one side, the browser or the server, gets it.
type view struct {
	*script.File
	// declarations holds the top-level code behind each name.
	declarations map[string][]*script.Node
	// effects is the code that runs when the file is loaded.
	effects []*script.Node
	imports map[string]script.Import
	// linked are the imports that the bundler follows, whichever exports are wanted.
	linked []script.Import
}

type viewKey struct {
	file string
	// asRoot says that the framework strips the file's server exports.
	browser, asRoot bool
}

// view returns nil for a file that has no facts.
func (a *Analysis) view(key viewKey) *view {
	v, ok := a.views[key]
	if !ok {
		if facts := a.in.Files.Load(key.file); facts != nil {
			v = a.newView(facts, key)
		}
		a.views[key] = v
	}
	return v
}

func (a *Analysis) newView(facts *script.File, key viewKey) *view {
	v := &view{File: facts, declarations: map[string][]*script.Node{}, imports: map[string]script.Import{}}
	body, stripped := facts.Body, key.asRoot
	if key.browser {
		var p pruner
		body = nil
		for _, n := range facts.Body {
			if !v.inFrontmatter(n.Range) {
				body = append(body, p.prune(n))
			}
		}
		stripped = stripped || p.stripped
	}
	isComponent := hasMarkup(facts.Path)
	referenced := map[string]bool{}
	for _, n := range body {
		declares := n.Is(script.Declare)
		if declares {
			for _, name := range n.Kids[0].Bound() {
				v.declarations[name] = append(v.declarations[name], n)
			}
		}
		// A component's markup, which the facts leave out, may use any of its names.
		if !declares || isComponent || !stripped && hasEffect(n) {
			v.effects = append(v.effects, n)
		}
		for _, name := range n.Free() {
			referenced[name.Text] = true
		}
	}
	for _, imp := range facts.Imports {
		if imp.Dynamic || v.inFrontmatter(imp.Range) && !a.isIsland(facts.Path, imp.Local) {
			continue
		}
		v.imports[imp.Local] = imp
		// TypeScript erases an import that no value refers to.
		if imp.Name == "" || isComponent || !stripped && referenced[imp.Local] {
			v.linked = append(v.linked, imp)
		}
	}
	return v
}

func (v *view) inFrontmatter(r script.Range) bool {
	return v.Frontmatter.Start <= r.Start && r.Start < v.Frontmatter.End
}

// isIsland reports whether an Astro file hydrates a component in the browser.
func (a *Analysis) isIsland(file, component string) bool {
	text, _ := a.in.Tree.Text(file)
	tag, err := regexp.Compile(`<` + regexp.QuoteMeta(component) + `(\s[^<]*)?\sclient:`)
	return err == nil && component != "" && tag.MatchString(text)
}

// hasEffect reports whether a declaration calls anything as it is loaded.
// Bundlers must then keep it, even if nothing uses its value.
func hasEffect(declaration *script.Node) bool {
	found := false
	declaration.Walk(func(n *script.Node) bool {
		// These only wrap the function that they are given.
		if n.Is(script.Call) && len(n.Kids) > 1 && n.Kids[1].Is(script.Function) {
			return false
		}
		found = found || n.Is(script.Call) || n.Is(script.New) || n.Is(script.Require)
		return !found && !n.Is(script.Function) && !n.Is(script.Class)
	})
	return found
}

// A mention is a use of a top-level or imported name, and the property read from it.
type mention struct {
	*script.Node
	member string
}

// mentionsIn remembers its answers, since many roots share the same code.
func (a *Analysis) mentionsIn(code *script.Node) []mention {
	if found, known := a.mentions[code]; known {
		return found
	}
	members := map[*script.Node]string{}
	code.Walk(func(n *script.Node) bool {
		if n.Is(script.Member) {
			members[n.Kids[0]] = n.Text
		}
		return true
	})
	var found []mention
	for _, name := range code.Free() {
		found = append(found, mention{name, members[name]})
	}
	a.mentions[code] = found
	return found
}

func hasMarkup(file string) bool {
	return slices.Contains([]string{".vue", ".svelte", ".astro"}, path.Ext(file))
}
