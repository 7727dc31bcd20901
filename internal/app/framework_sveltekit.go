package app

import (
	"path"
	"slices"
	"strings"
)

const svelteKitName = "SvelteKit"

func svelteKitFramework() framework {
	return framework{words: []string{"$app/server"}, library: addSvelteKit, jobs: svelteKitJobs}
}

// A remoteFunction is a query, a form or a command of $app/server.
type remoteFunction struct{ handler value }

func (f *remoteFunction) call(m *machine, call *invocation) value { return m.apply(f.handler, call) }

// A hookSequence is several handle hooks, or Astro's middleware, in order.
type hookSequence struct{ hooks []value }

func addSvelteKit(l library) {
	l.add("@sveltejs/kit", "redirect error", throws)
	l.add("@sveltejs/kit", "json text fail", responds)
	l.add("@sveltejs/kit", "sequence", sequence)
	l.add("$app", "query form command batch", func(_ *machine, call *invocation) value {
		return one(&remoteFunction{call.arg(len(call.args) - 1)})
	})
	l.add("$app", "getRequestEvent", currentEvent)
	l.add("sveltekit-superforms", "superValidate", func(m *machine, _ *invocation) value {
		return one(record(map[string]value{"valid": trueOrFalse, "data": m.validated(sends("body")(m, nil))}))
	})
}

func sequence(_ *machine, call *invocation) value { return one(&hookSequence{call.args}) }

// currentEvent gives the object that the framework made for the running request.
func currentEvent(m *machine, _ *invocation) value {
	if m.request == nil || m.request.event == nil {
		return unknown
	}
	return m.request.event
}

// throughHooks runs one hook, or each of a sequence.
func (m *machine) throughHooks(hook value, depth int, args func(next value) []value) {
	if s, ok := first[*hookSequence](hook); !ok {
		m.through(hook, args)
	} else if depth < maxNesting {
		for _, inner := range s.hooks {
			m.throughHooks(inner, depth+1, args)
		}
	}
}

func svelteKitJobs(p *program) (jobs []job) {
	for _, file := range p.sources {
		add := func(run func(m *machine, mod *module)) { jobs = append(jobs, fileJob(svelteKitName, file, run)) }
		name := stem(path.Base(file))
		if root, _, ok := p.under(file, "src"); ok && p.marks[file].has("$app/server") && (name == "remote" || strings.HasSuffix(name, ".remote")) {
			add(func(m *machine, mod *module) { m.svelteKitRemote(root, mod) })
		}
		root, rest, ok := p.under(file, "src/routes")
		switch {
		case !ok || !isCode(file):
		case name == "+server":
			add(func(m *machine, mod *module) { svelteKitRoute{m, root, path.Dir(rest), mod}.endpoints() })
		case name == "+page.server", name == "+layout.server":
			add(func(m *machine, mod *module) {
				svelteKitRoute{m, root, path.Dir(rest), mod}.page(name == "+page.server")
			})
		}
	}
	return jobs
}

// A svelteKitRoute is one file in the folder id, below root/src/routes.
type svelteKitRoute struct {
	*machine
	root, id string
	mod      *module
}

func (s svelteKitRoute) entry(method string) Entry {
	return Entry{Framework: svelteKitName, Method: method, Route: fileRoute(s.id)}
}

func (s svelteKitRoute) endpoints() {
	for _, name := range append(slices.Clone(httpMethods), "QUERY", "fallback") {
		if handler, at := s.exported(s.mod, name); handler != nil {
			s.serve(s.mod, at, s.entry(strings.Replace(name, "fallback", "ANY", 1)), func(r *request) value {
				return s.invoke(handler, r.from, s.event(r))
			})
		}
	}
}

func (s svelteKitRoute) page(isPage bool) {
	if load, at := s.exported(s.mod, "load"); load != nil {
		var layout Guard
		s.rehearse(s.mod, at, &Entry{Route: fileRoute(s.id)}, func(r *request) value {
			s.parentData(s.event(r), isPage)
			layout = s.facts.guard()
			return nothing
		})
		s.serve(s.mod, at, s.entry("PAGE"), func(r *request) value {
			event := s.event(r)
			s.mayHaveRun(layout, "the check in the layout is enough, though a page's load can be run without it")
			s.store(event, "parent", function(later(func(*machine, *invocation) value { return s.parentData(event, isPage) })), place{})
			return s.invoke(load, r.from, event)
		})
	}
	exported, at := s.exported(s.mod, "actions")
	actions, ok := first[*object](exported)
	if !ok {
		return
	}
	for _, name := range actions.keys {
		entry := s.entry("ACTION")
		if name != "default" {
			entry.Route += "?/" + name
		}
		if f := actions.field(name); f.at.file == s.mod.file {
			at = f.at.node.Range
		}
		s.serve(s.mod, at, entry, func(r *request) value { return s.invoke(s.fieldOf(actions, name), r.from, s.event(r)) })
	}
}

// parentData runs the loads of the layouts above, as `await parent()` does.
func (s svelteKitRoute) parentData(event value, isPage bool) value {
	data := &object{}
	r := s.request
	wasInMiddleware := r.inMiddleware
	r.inMiddleware = true
	for _, folder := range ancestors(path.Join(s.root, "src/routes"), s.mod.file.Path) {
		if !isPage && folder == path.Dir(s.mod.file.Path) {
			break
		}
		if load, _ := s.exported(s.moduleAt(folder+"/+layout.server"), "load"); load != nil {
			s.store(event, "parent", function(gives(one(data))), place{})
			s.spread(data, s.await(s.invoke(load, r.from, event)))
		}
	}
	r.inMiddleware = wasInMiddleware
	return one(data)
}

// event makes the request event, and passes it through the handle hook.
func (s svelteKitRoute) event(r *request) value {
	r.event = one(r.context(map[string]value{
		"request": r.web(), "url": r.sent("url"), "params": r.sent("params"), "cookies": r.sent("cookies"), "locals": one(r.context(nil)),
		"route": one(record(map[string]value{"id": one(text(path.Join("/", s.id)))})), "fetch": function(fetch),
		"depends": one(computed), "setHeaders": one(computed), "getClientAddress": r.sent("ip"),
	}))
	if handle, _ := s.exported(s.moduleAt(path.Join(s.root, "src/hooks.server")), "handle"); handle != nil {
		s.throughHooks(handle, 0, func(next value) []value {
			return []value{one(record(map[string]value{"event": r.event, "resolve": next}))}
		})
	}
	return r.event
}

func (m *machine) svelteKitRemote(root string, mod *module) {
	for _, e := range mod.file.Exports {
		if remote, at := m.exported(mod, e.Name); remote.any(is[*remoteFunction]) {
			m.serve(mod, at, Entry{Framework: svelteKitName, Method: "ACTION", Route: mod.file.Path + "#" + e.Name}, func(r *request) value {
				svelteKitRoute{m, root, ".", mod}.event(r)
				return m.invoke(remote, r.from, m.validated(r.sent("body")))
			})
		}
	}
}
