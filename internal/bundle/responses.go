package bundle

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

// loaders are the exports whose results a framework serialises into the page.
var loaders = []string{"loader", "load", "getServerSideProps", "getStaticProps"}

// keysInResponses finds keys that server code hands to the browser: in a
// loader's result, or as a prop of a client component.
func (a *Analysis) keysInResponses() []Key {
	var keys []Key
	for _, file := range a.in.Sources {
		s := a.siteOf(file)
		isRoute := s.matches(s.ships, file) && s.serverExports != nil || s.framework == svelteKit && strings.HasPrefix(path.Base(file), "+")
		rendersOnServer := s.framework == nextJS && isComponentFile(file) && !isRoute && !a.linked(file).isClient()
		if len(a.linked(file).keyNames) == 0 || !isRoute && !rendersOnServer {
			continue
		}
		v := a.view(viewKey{file: file})
		if v == nil {
			continue
		}
		f := newFlow(a, v)
		if isRoute {
			f.loaderResults()
		} else {
			f.clientProps()
		}
		keys = append(keys, f.keys...)
	}
	return keys
}

// A flow follows values through the literals and constants of one file.
type flow struct {
	*Analysis
	file *view
	// constants holds nil for a name that is declared more than once.
	constants map[string]*script.Node
	followed  map[*script.Node]bool
	keys      []Key
}

func newFlow(a *Analysis, file *view) *flow {
	f := &flow{Analysis: a, file: file, constants: map[string]*script.Node{}, followed: map[*script.Node]bool{}}
	a.walkFile(file.Path, func(n *script.Node) bool {
		if n.Is(script.Declare) && n.Kids[0].Is(script.Name) {
			name := n.Kids[0].Text
			_, repeated := f.constants[name]
			if f.constants[name] = n.Kids[1]; repeated {
				f.constants[name] = nil
			}
		}
		return true
	})
	return f
}

func (f *flow) loaderResults() {
	for _, export := range f.file.Exports {
		loader := f.constants[export.Local]
		if !slices.Contains(loaders, export.Name) || !loader.Is(script.Function) {
			continue
		}
		loader.Kids[0].Walk(func(n *script.Node) bool {
			if n.Is(script.Return) {
				f.send(n.Kids[0], export.Name+" returns it, and its result is sent to the browser")
			}
			return !n.Is(script.Function)
		})
	}
}

func (f *flow) clientProps() {
	f.walkFile(f.file.Path, func(n *script.Node) bool {
		if !n.Is(script.Element) {
			return true
		}
		if imp, ok := f.file.imports[n.Kids[0].Dotted()]; ok && f.linked(f.in.Modules.Resolve(f.file.Path, imp.Specifier).File).isClient() {
			f.send(n.Kids[1], "it is a prop of the client component "+imp.Local)
		}
		return true
	})
}

// send reports the keys that are part of a value, and not merely used to compute it.
func (f *flow) send(value *script.Node, cause string) {
	if value == nil || f.followed[value] {
		return
	}
	f.followed[value] = true
	for _, part := range f.parts(value) {
		f.send(part, cause)
	}
	if value.Is(script.Member) || value.Is(script.Name) {
		for _, read := range f.keyReads(f.file.File, value) {
			if read.fromEnv && read.Range == value.Range {
				f.keys = append(f.keys, Key{Exposure: Shipped, At: f.file.Span(read.Range), Name: read.name, Cause: cause})
			}
		}
	}
}

func (f *flow) parts(value *script.Node) []*script.Node {
	switch value.Kind {
	case script.Name:
		return []*script.Node{f.constants[value.Text]}
	case script.Object, script.Property, script.Array, script.Spread:
		return value.Kids
	case script.Binary:
		if value.Text == "||" || value.Text == "??" {
			return value.Kids
		}
	case script.Call:
		if len(value.Kids) > 1 && slices.Contains([]string{"json", "data", "defer", "Response.json"}, value.Kids[0].Dotted()) {
			return value.Kids[1:2]
		}
	}
	return nil
}
