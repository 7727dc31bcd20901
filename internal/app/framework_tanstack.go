package app

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

const tanStackName = "TanStack Start"

func tanStackFramework() framework {
	return framework{words: []string{"createServerFn", "handlers:", "createServerFileRoute", "createAPIFileRoute"}, library: addTanStack, jobs: tanStackJobs}
}

// A fileRouteOptions is a file route and what it was given.
type fileRouteOptions struct {
	url     string
	options value
}

func (f *fileRouteOptions) call(_ *machine, call *invocation) value {
	return one(&fileRouteOptions{f.url, call.arg(0)})
}

func (f *fileRouteOptions) respond(m *machine, call *invocation) value {
	if call.method == "methods" {
		return f.call(m, call)
	}
	return unknown
}

func addTanStack(l library) {
	l.add("@tanstack", "createServerFn createMiddleware", startsPipeline("context", "data"))
	l.add("@tanstack", "createServerOnlyFn serverOnly", firstArgument)
	l.add("@tanstack", "redirect notFound json", responds)
	l.add("@tanstack", "getRequestHeaders getHeaders", sends("headers"))
	l.add("@tanstack", "getCookies", sends("cookies"))
	l.add("@tanstack", "getRequest getWebRequest", func(m *machine, _ *invocation) value {
		if m.request == nil {
			return unknown
		}
		return m.request.web()
	})
	l.add("@tanstack", "getRequestHeader getHeader getCookie", func(m *machine, call *invocation) value {
		if m.request == nil {
			return unknown
		}
		return m.read(m.request.input.member("headers"), call)
	})
	l.add("@tanstack", "createFileRoute createServerFileRoute createAPIFileRoute", func(_ *machine, call *invocation) value {
		url, _ := call.arg(0).text()
		return one(&fileRouteOptions{url: url})
	})
}

func tanStackJobs(p *program) (jobs []job) {
	for _, file := range p.marked("createServerFn") {
		jobs = append(jobs, fileJob("server functions", file, (*machine).serverFunctions))
	}
	for _, file := range p.marked("handlers:", "createServerFileRoute", "createAPIFileRoute") {
		if strings.Contains(file, "routes/") {
			jobs = append(jobs, fileJob("server routes", file, (*machine).serverRoutes))
		}
	}
	return jobs
}

func (m *machine) serverRoutes(mod *module) {
	for _, name := range []string{"Route", "ServerRoute", "APIRoute"} {
		exported, at := m.exported(mod, name)
		if route, ok := first[*fileRouteOptions](exported); ok {
			m.serverRoute(mod, at, route)
		}
	}
}

// serverFunctions runs each of a file's, exported or not: all are public.
func (m *machine) serverFunctions(mod *module) {
	for _, n := range mod.file.Body {
		if !n.Is(script.Declare) || !n.Kids[0].Is(script.Name) || !n.Kids[1].Is(script.Call) {
			continue
		}
		name := n.Kids[0].Text
		m.force(mod, m.declared(mod, name))
		if p, ok := first[*pipeline](m.declared(mod, name).initial); ok && p.handler != nil {
			m.serve(mod, n.Range, Entry{Framework: tanStackName, Method: "ACTION", Route: mod.file.Path + "#" + name}, func(r *request) value {
				return m.invoke(one(p), r.from, one(record(map[string]value{"data": r.sent("body")})))
			})
		}
	}
}

func (m *machine) serverRoute(mod *module, at script.Range, route *fileRouteOptions) {
	var server value
	m.isolated(mod, func() { server = m.member(route.options, "server").filter(is[*object]) })
	handlers, ok := first[*object](m.union(m.member(server, "handlers").filter(is[*object]), route.options))
	if !ok {
		return
	}
	for _, method := range handlers.keys {
		if !slices.Contains(httpMethods, method) && method != "ANY" {
			continue
		}
		if f := handlers.field(method); f.at.file == mod.file {
			at = f.at.node.Range
		}
		m.serve(mod, at, Entry{Framework: tanStackName, Method: method, Route: route.url}, func(r *request) value {
			chain := &pipeline{contextKey: "context"}
			chain.middleware, _ = m.elements(m.member(server, "middleware"))
			fields := map[string]value{"request": r.web(), "params": r.sent("params"), "context": one(&object{})}
			chain.runMiddleware(m, fields, 0)
			return m.invoke(m.fieldOf(handlers, method), r.from, one(record(fields)))
		})
	}
}
