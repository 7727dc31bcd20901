package app

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A dialect is what sets one router framework apart from the others.
type dialect struct {
	name string
	// mountsBelow says that middleware given a path also covers what lies below it.
	mountsBelow bool
	// arguments returns, for one request, what handlers are called with.
	arguments func(m *machine, r *request) func(next value) []value
}

// A router holds handlers in the order in which they were registered, which is
// the order in which they run.
type router struct {
	dialect *dialect
	made    place
	// base is put before the paths that are registered through this value.
	base string
	*registry
}

type registry struct {
	id         routerID
	layers     []layer
	parameters []parameterCheck
	// mounted says that another router serves this one; partial, that it is meant to be.
	mounted, partial bool
}

// A parameterCheck runs before each route of its router that has the parameter.
type parameterCheck struct {
	name string
	run  value
}

// withChecks puts before a route's handlers those of its parameters.
func (r *registry) withChecks(route layer) layer {
	for _, check := range slices.Backward(r.parameters) {
		if slices.Contains(routeParameter.FindAllString(route.path, -1), ":"+check.name) {
			route.handlers = slices.Insert(slices.Clone(route.handlers), 0, function(func(m *machine, call *invocation) value {
				return m.invoke(check.run, call, call.arg(0), call.arg(1), call.arg(2), m.request.sent("params", check.name))
			}))
		}
	}
	return route
}

// A layer is one call of use, get, post and their kin.
type layer struct {
	at place
	// root is the file whose top level registered it.
	root string
	// method is "" for middleware.
	method, path string
	// pathKnown is false for middleware whose path is not a constant.
	pathKnown bool
	handlers  []value
	// chained marks the all() of route(path).all(check).get(handler).
	chained bool
}

// A routerID finds a router again on another machine.
type routerID struct {
	// root is the top-level call that made it, and nth counts those that it made before.
	root source.Span
	nth  int
}

// rootPlace returns the call at the top level of a module that led to a place.
func (m *machine) rootPlace(at place) source.Span {
	for f := m.frame; f.caller != nil; f = f.caller {
		if f.from.node != nil {
			at = f.from
		}
	}
	return at.span()
}

func (m *machine) newRouter(d *dialect, call *invocation, partial bool) value {
	r := &router{dialect: d, made: call.place, registry: &registry{partial: partial}}
	if m.request == nil && m.search == nil {
		r.id = routerID{root: m.rootPlace(call.place)}
		for _, earlier := range m.routers {
			if earlier.id.root == r.id.root {
				r.id.nth++
			}
		}
		m.routers = append(m.routers, r)
	}
	return one(r)
}

func (r *router) member(*machine, string) value { return one(computed) }

func (r *router) respond(m *machine, call *invocation) value {
	method := strings.ToUpper(call.method)
	prefix, _ := call.arg(0).text()
	switch {
	case m.request != nil || m.search != nil:
	case call.method == "basePath", call.method == "route" && len(call.args) == 1:
		return one(&router{r.dialect, r.made, path.Join(r.base, prefix), r.registry})
	case call.method == "use", call.method == "route":
		r.register(m, "", call.args, call.place)
	case call.method == "on":
		for _, method := range m.rows(call.arg(0)).texts() {
			r.register(m, strings.ToUpper(method), call.args[1:], call.place)
		}
	case call.method == "openapi":
		method, _ := m.member(call.arg(0), "method").text()
		args := slices.Concat([]value{m.member(call.arg(0), "path"), m.member(call.arg(0), "middleware").filter(is[*list])}, call.args[1:min(2, len(call.args))])
		r.register(m, strings.ToUpper(method), args, call.place)
	case call.method == "param" && prefix != "":
		r.parameters = append(r.parameters, parameterCheck{prefix, call.arg(1)})
	case call.method == "all":
		r.register(m, "ANY", call.args, call.place)
	case slices.Contains(httpMethods, method):
		r.register(m, method, call.args, call.place)
	}
	return one(r)
}

func (r *router) register(m *machine, method string, args []value, at place) {
	paths, known := []string{""}, true
	if len(args) > 1 && !m.rows(args[0]).any(func(t thing) bool { return isHandler(t) || is[*router](t) || isPackageResult(t) }) {
		if paths = m.rows(args[0]).texts(); len(paths) == 0 {
			paths, known = []string{"/:unknown"}, false
		}
		args = args[1:]
	}
	var handlers []value
	for _, arg := range args {
		if elements, ok := m.elements(arg); ok {
			handlers = append(handlers, elements...)
		} else if len(arg.present()) > 0 {
			handlers = append(handlers, arg)
		}
	}
	for _, handler := range handlers {
		if inner, ok := first[*router](handler); ok && inner.registry != r.registry {
			inner.mounted = true
		}
	}
	for _, p := range paths {
		if method == "" && p == "" {
			p = "*"
		}
		r.layers = append(r.layers, layer{at, m.rootPlace(at).File, method, path.Join("/", r.base, p), known, handlers, method == "ANY" && p == ""})
	}
}

func isPackageResult(t thing) bool {
	s, ok := t.(*symbol)
	return ok && s.provenance == fromPackage
}

// runRouters runs the files that make routers. A function that makes one, and
// that nothing has called, is called here.
func (m *machine) runRouters(files []string) {
	var mods []*module
	for _, file := range files {
		if mod := m.module(file); mod != nil && isCode(file) {
			mods = append(mods, mod)
			m.start(mod, true)
		}
	}
	for _, mod := range mods {
		m.readPart(mod, routerMakersPart)
		for _, n := range mod.routerMakers() {
			isNew := func(made *script.Node) bool {
				return !slices.ContainsFunc(m.routers, func(r *router) bool { return r.made == place{mod.file, made} })
			}
			m.declared(mod, n.Kids[0].Text)
			if slices.ContainsFunc(routersMadeIn(m.bodyOf(&closure{node: n.Kids[1], scope: &scope{module: mod}})), isNew) {
				m.isolated(mod, func() {
					m.callWith(m.topLevel(mod, n.Kids[0].Text), &invocation{place: m.here(n)}, unknown)
					m.commit()
				})
			}
		}
	}
}

// routerMakers lists the declarations of a file's functions that make a router.
func routerMakers(file *script.File) (makers []*script.Node) {
	for _, n := range file.Body {
		if n.Is(script.Declare) && n.Kids[0].Is(script.Name) && n.Kids[1].Is(script.Function) && len(routersMadeIn(n.Kids[1].Kids[0])) > 0 {
			makers = append(makers, n)
		}
	}
	return makers
}

func routersMadeIn(body *script.Node) (calls []*script.Node) {
	body.Walk(func(n *script.Node) bool {
		switch calledName(n) {
		case "express", "Router", "Hono", "OpenAPIHono":
			calls = append(calls, n)
		}
		return true
	})
	return calls
}

// An endpoint is a route with its handlers, behind the middleware that was registered before it.
type endpoint struct {
	layer
	before []layer
}

// routesOf lists the routes of a router, and the files whose top levels built it.
func (m *machine) routesOf(top *router) (routes []endpoint, roots []string) {
	var visit func(r *router, prefix string, before []layer, depth int) []layer
	visit = func(r *router, prefix string, before []layer, depth int) []layer {
		for _, l := range r.layers {
			l.path, roots = path.Join(prefix, l.path), append(roots, l.root)
			if l.method != "" && !m.passesOn(l) {
				routes = append(routes, endpoint{r.withChecks(l), before})
				continue
			}
			for _, handler := range l.handlers {
				if inner, ok := first[*router](handler); !ok {
					before = append(before, layer{l.at, l.root, l.method, l.path, l.pathKnown, []value{handler}, false})
				} else if depth < maxNesting {
					// The inner router's middleware also runs for what is registered after it.
					before = visit(inner, strings.TrimSuffix(l.path, "*"), before, depth+1)
				}
			}
		}
		return before
	}
	visit(top, "/", nil, 0)
	return routes, append(roots, top.id.root.File)
}

// middlewareOf returns the layers that may run before a route's own handlers.
func (m *machine) middlewareOf(r endpoint, d *dialect) []layer {
	path := samplePath(r.path)
	return lists.Filter(r.before, func(l layer) bool { return m.covers(l, r.method, path, d) })
}

// verifiesTokens reports whether a gateway checks the tokens that a router gets.
func (m *machine) verifiesTokens(top *router) bool {
	_, settings, isEdge := m.edgeFunction(top.made.file.Path)
	return isEdge && !settings.SkipsJWT
}

// passesOn reports whether a route is only middleware, as app.all("/admin/*", check) is.
func (m *machine) passesOn(l layer) bool {
	if len(l.handlers) == 0 || !strings.HasSuffix(l.path, "*") && !l.chained {
		return len(l.handlers) == 0
	}
	c, ok := first[*closure](l.handlers[len(l.handlers)-1])
	return !ok || slices.ContainsFunc(c.node.Kids[1:], func(param *script.Node) bool { return param.Text == "next" })
}

func (m *machine) serveRoute(top *router, route endpoint) *Entry {
	at := route.at.node
	// In a chain of routes, the call starts where the chain does.
	where := script.Range{Start: at.Start, End: at.End}
	if at.Is(script.Call) && at.Kids[0].Is(script.Member) && at.Kids[0].Kids[0].Is(script.Call) {
		where.Start = at.Kids[0].End - int32(len(at.Kids[0].Text))
	}
	entry := Entry{Framework: top.dialect.name, Method: route.method, Route: route.path}
	return m.serve(m.module(route.at.file.Path), where, entry, func(r *request) value {
		r.tokenVerified = m.verifiesTokens(top)
		if top.partial {
			m.assume(m.proof(doubtful(top.made.span(), "this router, which was not seen to be mounted, is mounted behind a check")))
		}
		args := top.dialect.arguments(m, r)
		for _, l := range m.middlewareOf(route, top.dialect) {
			m.throughLayer(l, args)
		}
		last := len(route.handlers) - 1
		for _, middleware := range route.handlers[:last] {
			m.through(middleware, args)
		}
		return m.invoke(route.handlers[last], r.from, args(one(computed))...)
	}).entry
}

const plainInRoute = "/-_abcdefghijklmnopqrstuvwxyz0123456789"

// covers reports whether middleware may run for a request.
func (m *machine) covers(l layer, method, path string, d *dialect) bool {
	if c, ok := first[*closure](l.handlers[0]); ok && len(c.node.Kids) > 4 {
		return false // an error handler
	}
	if l.method != "" && l.method != "ANY" && l.method != method {
		return false
	}
	if !l.pathKnown || l.path == "/*" {
		return true
	}
	// Most layers of a large app differ from the path before their first parameter.
	plain := l.path[:len(l.path)-len(strings.TrimLeft(l.path, plainInRoute))]
	plain = plain[:max(0, strings.LastIndexByte(plain, '/'))]
	return strings.HasPrefix(path, plain) && m.matches(routeRegex(l.path, d.mountsBelow && l.method == ""), path).may(yes)
}

func (m *machine) throughLayer(l layer, args func(next value) []value) {
	if l.pathKnown {
		m.through(l.handlers[0], args)
		return
	}
	var guard Guard
	m.aside(func() value { m.through(l.handlers[0], args); guard = m.facts.guard(); return nil })
	m.mayHaveRun(guard, "the middleware whose path is not a constant covers the route")
}
