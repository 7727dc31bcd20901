package app

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

// NextJS is the Framework of a Next.js entry point.
const NextJS = "Next.js"

func nextFramework() framework {
	return framework{words: []string{"use server", "getServerSideProps"}, library: addNext, jobs: nextJobs}
}

func addNext(l library) {
	l.add("next", "redirect permanentRedirect notFound unauthorized forbidden", throws)
	l.add("next", "NextResponse NextResponse.json NextResponse.redirect ImageResponse", responds)
	l.add("next", "NextResponse.next", gives(one(onward)))
	l.add("next", "NextResponse.rewrite", func(m *machine, call *invocation) value {
		// A rewrite to a fixed page is a refusal; one that keeps the path is not.
		if _, fixed := m.union(call.arg(0).filter(is[text]), m.member(call.arg(0), "pathname").filter(is[text])).text(); fixed {
			return one(response)
		}
		return one(onward)
	})
	l.add("next", "unstable_cache NextRequest", firstArgument)
	l.add("next", "revalidatePath revalidateTag updateTag", gives(nothing))
	l.add("next-safe-action", "createSafeActionClient", startsPipeline("ctx", "parsedInput", "clientInput"))
	l.add("next-safe-action", "createMiddleware", startsPipeline("ctx"))
	l.add("zsa", "createServerAction", startsPipeline("ctx", "input"))
	l.add("next", "headers", sends("headers"))
	l.add("next", "cookies", sends("cookies"))
}

// sends makes a function that gives a part of the running request.
func sends(names ...string) behaviour {
	return func(m *machine, _ *invocation) value {
		if m.request == nil {
			return unknown
		}
		return m.request.sent(names...)
	}
}

func nextJobs(p *program) (jobs []job) {
	// In a Remix app the directive is left over from elsewhere, and means nothing.
	runsActions := !slices.ContainsFunc(p.sources, func(file string) bool { return strings.HasSuffix(file, "app/root.tsx") }) ||
		slices.ContainsFunc(p.tree.Paths(), func(file string) bool { return strings.HasPrefix(path.Base(file), "next.config.") })
	for _, file := range p.sources {
		if !isCode(file) || p.marks[file].clientOnly {
			continue
		}
		add := func(run func(m *machine, mod *module)) { jobs = append(jobs, fileJob(NextJS, file, run)) }
		if root, rest, ok := p.under(file, "app"); ok && isRouteFile(file) {
			add(func(m *machine, mod *module) { m.nextRoute(root, mod, fileRoute(path.Dir(rest))) })
		} else if ok && stem(path.Base(file)) == "page" {
			add(func(m *machine, mod *module) { m.nextPage(root, mod, fileRoute(path.Dir(rest))) })
		} else if root, rest, ok := p.under(file, "pages"); ok && (strings.HasPrefix(rest, "api/") || p.marks[file].has("getServerSideProps")) {
			add(func(m *machine, mod *module) { m.nextPagesRoute(root, mod, fileRoute(stem(rest))) })
		}
		if p.marks[file].has("use server") && runsActions {
			jobs = append(jobs, fileJob("server actions", file, (*machine).nextActions))
		}
	}
	return jobs
}

func (m *machine) nextRoute(root string, mod *module, route string) {
	for _, method := range httpMethods {
		if handler, at := m.exported(mod, method); handler != nil {
			m.serve(mod, at, Entry{Framework: NextJS, Method: method, Route: route}, func(r *request) value {
				m.nextMiddleware(root)
				return m.invoke(handler, r.from, r.web(), one(r.context(map[string]value{"params": r.sent("params")})))
			})
		}
	}
}

func pageProps(r *request) value {
	return one(record(map[string]value{"params": r.sent("params"), "searchParams": r.sent("url", "searchParams"), "children": one(computed)}))
}

func (m *machine) nextPage(root string, mod *module, route string) {
	page, at := m.exported(mod, script.Default)
	if page == nil {
		return
	}
	var layout Guard
	for _, folder := range ancestors(path.Join(root, "app"), mod.file.Path) {
		if guard := m.layoutGuard(folder, route); guard.Kind > layout.Kind {
			layout = guard
		}
	}
	r := m.serve(mod, at, Entry{Framework: NextJS, Method: "PAGE", Route: route}, func(r *request) value {
		m.nextMiddleware(root)
		m.mayHaveRun(layout, "the check in the layout is enough, though a page can be fetched without its layout")
		return m.invoke(page, r.from, pageProps(r))
	})
	for _, action := range r.actions {
		if at := action.function.place().span(); !slices.ContainsFunc(m.entries, func(e *Entry) bool { return e.At == at }) {
			m.nextAction(action.function.scope.module, action.function.node.Range, action.function.name, one(action.function), action.state)
		}
	}
}

// layoutGuard returns what a folder's layout checks before it shows anything.
func (m *machine) layoutGuard(folder, route string) Guard {
	var guard Guard
	if !slices.ContainsFunc(codeExtensions, func(extension string) bool { return m.traitsOf(folder + "/layout" + extension).clientOnly }) {
		mod := m.moduleAt(folder + "/layout")
		if layout, at := m.exported(mod, script.Default); layout != nil {
			m.rehearse(mod, at, &Entry{Route: route}, func(r *request) value {
				m.await(m.invoke(layout, r.from, pageProps(r)))
				guard = m.facts.guard()
				return nothing
			})
		}
	}
	return guard
}

func (m *machine) nextPagesRoute(root string, mod *module, route string) {
	name, method := "getServerSideProps", "PAGE"
	if strings.HasPrefix(route+"/", "/api/") {
		name, method = script.Default, "ANY"
	}
	handler, at := m.exported(mod, name)
	if !handler.any(isHandler) {
		return
	}
	m.servePerMethod(mod, at, Entry{Framework: NextJS, Method: method, Route: route}, func(r *request) value {
		m.nextMiddleware(root)
		req, res := r.web(), one(&nodeResponse{one(r.context(nil))})
		if method == "ANY" {
			return m.invoke(handler, r.from, req, res)
		}
		return m.invoke(handler, r.from, one(r.context(map[string]value{
			"req": req, "res": res, "params": r.sent("params"), "query": r.sent("url", "searchParams"),
		})))
	})
}

func (m *machine) nextActions(mod *module) {
	if mod.file.HasDirective("use server") {
		for _, e := range mod.file.Exports {
			if action, at := m.exported(mod, e.Name); action.any(isHandler) {
				m.nextAction(mod, at, e.Name, action, state{})
			}
		}
		return
	}
	for _, n := range mod.file.Body {
		if n.Is(script.Declare) && n.Kids[0].Is(script.Name) && n.Kids[1].Is(script.Function) && n.Kids[1].Has(script.UseServer) {
			b := m.declared(mod, n.Kids[0].Text)
			m.force(mod, b)
			m.nextAction(mod, n.Kids[1].Range, n.Kids[0].Text, b.initial, state{})
		}
	}
}

// nextAction runs a server action. One that is declared in a component keeps the
// values that it closes over, which Next.js encrypts, but not the component's guard.
func (m *machine) nextAction(mod *module, at script.Range, name string, action value, declared state) {
	file := mod.file.Path
	root, rest, colocated := m.under(file, "app")
	page := "/" + stem(path.Base(file))
	if colocated && path.Dir(rest) != "." {
		page = fileRoute(path.Dir(rest))
	} else if !colocated {
		root = "."
		if source, _, ok := m.under(file, "src"); ok {
			root = path.Join(source, "src")
		} else if pkg := m.manifests.PackageOf(file); pkg != nil {
			root = pkg.Dir
		}
	}
	var middleware Guard
	m.rehearse(mod, at, &Entry{Method: "POST", Route: page}, func(*request) value {
		m.nextMiddleware(root)
		middleware = m.facts.guard()
		return nothing
	})
	m.serve(mod, at, Entry{Framework: NextJS, Method: "ACTION", Route: file + "#" + name}, func(r *request) value {
		m.writes = declared.writes
		m.assume(declared.facts.ties())
		if m.onlyRoutesImport(name) {
			m.mayHaveRun(Guard{Kind: GuardSecret}, "Next.js leaves the action out, since only route handlers import it")
		} else if middleware.Kind >= GuardUser {
			m.mayHaveRun(middleware, "the middleware covers every page that the action can be posted to")
		}
		return m.invoke(action, r.from, r.arguments()...)
	})
}

// onlyRoutesImport reports whether a name is imported, but by no page or component.
func (m *machine) onlyRoutesImport(name string) bool {
	files := m.importersOf(name)
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !isRouteFile(file) })
}

func isRouteFile(file string) bool { return stem(path.Base(file)) == "route" }

// nextMiddleware runs the app's middleware, if its matcher covers the request.
func (m *machine) nextMiddleware(root string) {
	// Next.js looks only beside the app and pages folders.
	mod := m.moduleAt(path.Join(root, "proxy"), path.Join(root, "middleware"))
	var middleware value
	for _, name := range []string{script.Default, "middleware", "proxy"} {
		if v, _ := m.exported(mod, name); v != nil {
			middleware = v
		}
	}
	if middleware == nil {
		return
	}
	r := m.request
	if config, _ := m.exported(mod, "config"); config != nil {
		if matcher := m.member(config, "matcher").present(); len(matcher) > 0 {
			entries := m.rows(matcher)
			patterns := m.union(entries.filter(is[text]), m.member(entries.filter(is[*object]), "source").filter(is[text]))
			if len(patterns) > 0 && !m.matchesAny(patterns, r.path).may(yes) {
				return
			}
		}
	}
	if s, ok := first[*symbol](middleware); ok && s.module == "next-auth" && s.path() == "" {
		middleware = nextAuthMiddleware(m, r.from)
	}
	m.before(middleware, r.web(), one(computed))
}
