package app

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

func remixFramework() framework {
	return framework{words: []string{"loader", " action"}, library: addRemix, jobs: remixJobs}
}

// A routeConfig is an entry of routes.ts.
type routeConfig struct {
	path, file string
	children   value
}

// A contextKey is what createContext of React Router makes.
type contextKey struct{ cell }

func addRemix(l library) {
	l.add("@remix-run react-router @vercel/remix", "json data defer redirect redirectDocument replace", responds)
	l.add("react-router", "createContext unstable_createContext", func(*machine, *invocation) value {
		return one(&contextKey{cell{initial: one(null)}})
	})
	configure := func(pathAt, fileAt int) behaviour {
		return func(_ *machine, call *invocation) value {
			route, _ := call.arg(pathAt).text()
			file, _ := call.arg(fileAt).text()
			return one(&routeConfig{route, file, call.arg(len(call.args) - 1).filter(is[*list])})
		}
	}
	l.add("@react-router/dev @remix-run/route-config", "route", configure(0, 1))
	l.add("@react-router/dev @remix-run/route-config", "index layout", configure(-1, 0))
	l.add("@react-router/dev @remix-run/route-config", "prefix", func(m *machine, call *invocation) value {
		return one(m.listOf(configure(0, -1)(m, call)))
	})
}

// A remixRoute is a route module, with the modules that it is nested in.
type remixRoute struct {
	url     string
	parents []string
}

func remixJobs(p *program) (jobs []job) {
	configured := map[string]remixRoute{}
	for _, file := range p.sources {
		if stem(path.Base(file)) == "routes" && p.tree.Has(path.Dir(file)+"/root.tsx") || strings.HasSuffix(stem(file), "app/routes") {
			maps.Copy(configured, plan(p, "route config "+file, func(m *machine) map[string]remixRoute {
				found := map[string]remixRoute{}
				routes, _ := m.exported(m.module(file), script.Default)
				m.configuredRoutes(found, path.Dir(file), routes, remixRoute{url: "/", parents: []string{path.Dir(file) + "/root"}})
				return found
			}))
		}
	}
	for _, file := range p.marked("loader", " action") {
		route, ok := configured[file]
		if !ok {
			route, ok = p.flatRoute(file)
		}
		if ok && isCode(file) {
			jobs = append(jobs, fileJob("React Router", file, func(m *machine, mod *module) { m.remixModule(mod, route) }, fmt.Sprint(route)))
		}
	}
	return jobs
}

func (m *machine) configuredRoutes(found map[string]remixRoute, folder string, routes value, parent remixRoute) {
	l, ok := first[*list](routes)
	if !ok || len(parent.parents) > maxCalls {
		return
	}
	// A long list has more options than a value keeps, but it keeps its elements.
	for _, element := range l.elements {
		for _, o := range element.filter(is[*routeConfig]) {
			config := o.thing.(*routeConfig)
			route := remixRoute{path.Join(parent.url, config.path), parent.parents}
			if config.file != "" {
				file := path.Join(folder, config.file)
				found[file] = route
				route.parents = append(slices.Clip(route.parents), stem(file))
			}
			m.configuredRoutes(found, folder, config.children, route)
		}
	}
}

// flatRoute reads the file conventions, in which dots and folders both part segments.
func (p *program) flatRoute(file string) (remixRoute, bool) {
	root, rest, ok := p.under(file, "routes")
	isRoot := func(extension string) bool { return p.tree.Has(root + "/root" + extension) }
	if strings.HasSuffix(stem(file), "app/root") {
		return remixRoute{url: "/"}, true
	}
	if !ok || path.Base(root) != "app" && !slices.ContainsFunc(codeExtensions, isRoot) || strings.HasSuffix(stem(file), ".server") {
		return remixRoute{}, false
	}
	route := remixRoute{parents: []string{root + "/root"}}
	name := strings.TrimSuffix(stem(rest), "/route")
	for i, c := range name {
		if c == '.' || c == '/' {
			prefix := path.Join(root, "routes", name[:i])
			route.parents = append(route.parents, prefix, prefix+"/route", prefix+"/_layout")
		}
	}
	var segments []string
	for _, segment := range strings.FieldsFunc(name, func(c rune) bool { return c == '.' || c == '/' }) {
		if !strings.HasPrefix(segment, "_") && segment != "index" {
			segments = append(segments, strings.TrimRight(segment, "_+"))
		}
	}
	route.url = "/" + strings.Join(segments, "/")
	return route, true
}

// remixModule runs a loader and an action. A parent's loader does not guard
// them, since they run side by side, but its middleware does.
func (m *machine) remixModule(mod *module, route remixRoute) {
	for _, export := range [][2]string{{"loader", "GET"}, {"action", "ACTION"}} {
		handler, at := m.exported(mod, export[0])
		if !handler.any(isHandler) {
			continue
		}
		m.serve(mod, at, Entry{Framework: "React Router", Method: export[1], Route: route.url}, func(r *request) value {
			context := r.context(map[string]value{"get": function(getContext), "set": function(setContext)})
			args := one(record(map[string]value{"request": r.web(), "params": r.sent("params"), "context": one(context)}))
			for _, owner := range append(slices.Clone(route.parents), stem(mod.file.Path)) {
				m.remixMiddleware(owner, args)
			}
			return m.invoke(handler, r.from, args)
		})
	}
}

func (m *machine) remixMiddleware(owner string, args value) {
	for _, name := range []string{"middleware", "unstable_middleware"} {
		exported, _ := m.exported(m.moduleAt(owner), name)
		chain, _ := m.elements(exported)
		for _, middleware := range chain {
			// One that does not call next has it called when it returns.
			m.before(middleware, args, function(gives(one(onward))))
		}
	}
}

func getContext(m *machine, call *invocation) value {
	if key, ok := first[*contextKey](call.arg(0)); ok {
		return m.get(&key.cell)
	}
	return unknown
}

func setContext(m *machine, call *invocation) value {
	if key, ok := first[*contextKey](call.arg(0)); ok {
		m.set(&key.cell, call.arg(1))
	}
	return nothing
}
