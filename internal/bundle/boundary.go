package bundle

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
)

// A Violation is code on the wrong side of the line between server and browser.
type Violation struct {
	Path
	// Module is the server-only module that browser code imports, or else Hook
	// is the client hook that a server component calls.
	Module, Hook string
	// Unrouted says that no route was seen to load the root, so the app may still build.
	Unrouted bool
	// NeedsNode says that Module is no framework's marker, but cannot run in a browser.
	NeedsNode bool
}

var (
	serverModules = []string{
		"server-only", "next/headers", "$env/static/private", "$env/dynamic/private", "$app/env/private", "$app/server",
		"astro:env/server", "#supabase/server", "@tanstack/react-start/server", "@tanstack/react-start/server-only",
	}
	// nodeModules need Node.js. A bundler can be told to leave them out.
	nodeModules = []string{"node:fs", "node:child_process", "node:net", "node:tls", "pg", "postgres", "nodemailer"}
	// clientHooks are those that the react-server builds of these modules lack.
	clientHooks = map[string][]string{
		"react": {
			"useState", "useEffect", "useLayoutEffect", "useInsertionEffect", "useReducer", "useRef", "useContext", "createContext",
			"useImperativeHandle", "useTransition", "useDeferredValue", "useSyncExternalStore", "useOptimistic", "useActionState",
		},
		"react-dom":       {"useFormStatus", "useFormState"},
		"next/navigation": {"useRouter", "usePathname", "useSearchParams", "useParams", "useSelectedLayoutSegment", "useSelectedLayoutSegments"},
		"next/router":     {"useRouter"},
	}
)

// Violations lists the server-only imports of browser code, and the client
// hooks of server components.
func (a *Analysis) Violations() []Violation {
	byPath := func(v Violation) Path { return v.Path }
	return slices.Concat(shortestPaths(a.serverImports(), byPath), shortestPaths(a.hookCalls(), byPath))
}

func (s site) refuses(target modules.Target) bool {
	if target.File != "" {
		return s.matches(s.serverOnly, target.File)
	}
	return slices.Contains(serverModules, target.Module()) || slices.Contains(nodeModules, target.Package)
}

// isCrossing reports whether an import in an app's browser code is a fault.
// import() is the accepted way to load a module on the server only, and what a
// server-only file imports in turn is no further fault.
func (s site) isCrossing(at visit, imp script.Import, target modules.Target) bool {
	return s.refuses(target) && !imp.Dynamic && !s.matches(s.serverOnly, at.Path) && (at.used || !slices.Contains(nodeModules, target.Package))
}

func (a *Analysis) serverImports() []Violation {
	within := a.leadingTo(search{
		roots: a.roots(), stop: a.isEndpoint,
		marked: func(f *linkedFile) bool { return slices.ContainsFunc(f.targets, a.siteOf(f.path).refuses) },
		inImport: func(at visit, imp script.Import, target modules.Target) bool {
			return a.siteOf(at.Path).isCrossing(at, imp, target)
		},
	})
	var found []Violation
	for _, r := range a.roots() {
		seen := map[string]bool{}
		walk{Analysis: a, root: r, browser: true, within: within, onImport: func(at visit, imp script.Import, target modules.Target) {
			if !seen[at.Path] && r.site.isCrossing(at, imp, target) {
				seen[at.Path] = true
				found = append(found, Violation{
					Path: at.path(r, imp.Range), Module: imp.Specifier, Unrouted: r.byDirective, NeedsNode: slices.Contains(nodeModules, target.Package),
				})
			}
		}}.start()
	}
	if slices.ContainsFunc(found, func(v Violation) bool { return v.Unrouted }) {
		routed := a.routedFiles()
		for i, v := range found {
			found[i].Unrouted = !routed[a.byPath[v.Root].index]
		}
	}
	return found
}

// routedFiles marks, by index, the files that some route may load.
func (a *Analysis) routedFiles() []bool {
	routes := lists.Filter(a.roots(), func(r root) bool {
		return !r.byDirective || r.site.matches(serverComponentFile, r.file) || r.site.matches(clientRouteFile, r.file)
	})
	return a.reached(append(routes, a.serverRoots()...), func(*linkedFile) bool { return false })
}

func (a *Analysis) serverRoots() []root {
	var roots []root
	for _, file := range a.in.Sources {
		if s := a.siteOf(file); s.framework == nextJS && s.matches(serverComponentFile, file) && !a.linked(file).isClient() {
			roots = append(roots, root{file: file, site: s})
		}
	}
	return roots
}

func (f *linkedFile) isClient() bool { return f.directive == "client" }

func (a *Analysis) hookCalls() []Violation {
	roots := a.serverRoots()
	within := a.leadingTo(search{roots: roots, stop: (*linkedFile).isClient, marked: func(f *linkedFile) bool { return f.callsHooks }})
	var found []Violation
	for _, r := range roots {
		seen := map[string]bool{}
		walk{Analysis: a, root: r, within: within, onCode: func(at visit, code *script.Node) {
			if !at.used || seen[at.Path] {
				return
			}
			if call, hook := a.firstHookCall(at, code); call != nil {
				seen[at.Path] = true
				found = append(found, Violation{Path: at.path(r, call.Range), Hook: hook})
			}
		}}.start()
	}
	return found
}

func (a *Analysis) firstHookCall(at visit, code *script.Node) (call *script.Node, hook string) {
	callees := map[*script.Node]*script.Node{}
	code.Walk(func(n *script.Node) bool {
		if n.Is(script.Call) {
			if callees[n.Kids[0]] = n; n.Kids[0].Is(script.Member) {
				callees[n.Kids[0].Kids[0]] = n
			}
		}
		return true
	})
	for _, m := range a.mentionsIn(code) {
		imp, imported := at.imports[m.Text]
		if !imported || callees[m.Node] == nil {
			continue
		}
		name := imp.Name
		if name == script.Namespace || name == script.Default {
			name = cmp.Or(m.member, imp.Local)
		}
		target := a.in.Modules.Resolve(at.Path, imp.Specifier)
		if slices.Contains(clientHooks[target.Module()], name) || isHook(name) && target.File != "" && a.linked(target.File).isClient() {
			return callees[m.Node], name
		}
	}
	return nil, ""
}
