package app

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

func nuxtFramework() framework {
	return framework{words: []string{"ventHandler"}, library: addNuxt, global: nuxtAutoImport, jobs: nuxtJobs}
}

func addNuxt(l library) {
	// Nuxt imports these by itself, so each is a global as well.
	add := func(names string, run behaviour) {
		l.add("", names, run)
		l.add("h3 nitro nitropack #imports #supabase #app", names, run)
	}
	add("defineEventHandler eventHandler defineCachedEventHandler defineHandler", eventHandler)
	add("createError", gives(one(failure)))
	add("sendRedirect sendError", responds)
	add("getQuery", sends("url", "searchParams"))
	add("getRequestURL", sends("url"))
	add("getRouterParams", sends("params"))
	add("getHeaders getRequestHeaders", sends("headers"))
	add("readBody readRawBody readFormData readMultipartFormData", sends("body"))
	for name, part := range map[string]string{"getRouterParam": "params", "getHeader": "headers", "getRequestHeader": "headers", "getCookie": "cookies"} {
		add(name, func(m *machine, call *invocation) value {
			if m.request == nil {
				return unknown
			}
			return m.read(m.request.input.member(part), call.with(call.arg(1)))
		})
	}
	for name, part := range map[string][]string{"readValidatedBody": {"body"}, "getValidatedQuery": {"url", "searchParams"}, "getValidatedRouterParams": {"params"}} {
		add(name, func(m *machine, call *invocation) value { return m.validated(sends(part...)(m, call)) })
	}
	add("useRuntimeConfig", func(m *machine, _ *invocation) value {
		return one(m.packageNamed("node:config", "").member("runtimeConfig"))
	})
	add("useSupabaseClient serverSupabaseClient", clientOf(RoleCaller))
	add("serverSupabaseServiceRole", clientOf(RoleService))
	add("serverSupabaseUser", later(verifiesOrNull))
	add("serverSupabaseSession", unverifiedSession)
	add("requireUserSession", later(verifiesOrThrows))
	add("getUserSession", func(m *machine, call *invocation) value { return one(fieldsOfSession(m, call)) })
}

// eventHandler takes a function, or an object with onRequest and handler.
func eventHandler(_ *machine, made *invocation) value {
	options := made.arg(0).filter(is[*object])
	if len(options) == 0 {
		return made.arg(0)
	}
	return function(func(m *machine, call *invocation) value {
		checks := m.member(options, "onRequest")
		all, ok := m.elements(checks)
		if !ok {
			all = []value{checks}
		}
		for _, check := range all {
			m.await(m.apply(check, call))
		}
		return m.apply(m.member(options, "handler"), call)
	})
}

// nuxtAutoImport finds a name among the exports of the folders that Nuxt imports from.
func nuxtAutoImport(m *machine, name string) value {
	file := m.scope.module.file.Path
	root, _, onServer := m.under(file, "server")
	folders := []string{"server/utils", "shared/utils"}
	if !onServer {
		pkg := m.manifests.PackageOf(file)
		if pkg == nil || !m.manifests.DependsOn(file, "nuxt") {
			return nil
		}
		root, folders = pkg.Dir, []string{"composables", "utils", "app/composables", "app/utils"}
	}
	for _, folder := range folders {
		for _, candidate := range m.filesUnder(path.Join(root, folder)) {
			if !isCode(candidate) || !m.mayExport(candidate, name) || m.module(candidate) == nil {
				continue
			}
			if mod := m.module(candidate); m.exports(mod, name) {
				return m.export(mod, name)
			}
		}
	}
	return nil
}

func nuxtJobs(p *program) (jobs []job) {
	for _, file := range p.sources {
		root, rest, ok := p.under(file, "server")
		if !ok || !isCode(file) || !strings.HasPrefix(rest, "api/") && !strings.HasPrefix(rest, "routes/") {
			continue
		}
		if p.marks[file].has("ventHandler") || p.manifests.DependsOn(file, "nuxt") {
			jobs = append(jobs, fileJob("Nuxt", file, func(m *machine, mod *module) { m.nuxtRoute(root, mod, strings.TrimPrefix(stem(rest), "routes/")) }))
		}
	}
	return jobs
}

func (m *machine) nuxtRoute(root string, mod *module, name string) {
	handler, at := m.exported(mod, script.Default)
	if !handler.any(isHandler) {
		return
	}
	method := "ANY"
	if suffix := strings.ToUpper(strings.TrimPrefix(path.Ext(name), ".")); slices.Contains(httpMethods, suffix) {
		name, method = stem(name), suffix
	}
	m.servePerMethod(mod, at, Entry{Framework: "Nuxt", Method: method, Route: fileRoute(name)}, func(r *request) value {
		return m.invoke(handler, r.from, m.nuxtEvent(root, r))
	})
}

// nuxtEvent makes the event, and passes it through the server's middleware in the order of their names.
func (m *machine) nuxtEvent(root string, r *request) value {
	r.input.member("url").sample = r.path
	req := r.web()
	event := one(r.context(map[string]value{
		"context": one(r.context(map[string]value{"params": r.sent("params")})), "path": r.sent("url", "pathname"), "method": r.sent("method"),
		"headers": r.sent("headers"), "req": req, "url": r.sent("url"), "node": one(record(map[string]value{"req": req, "res": one(computed)})),
	}))
	for _, file := range m.filesUnder(path.Join(root, "server/middleware")) {
		if middleware, _ := m.exported(m.module(file), script.Default); middleware != nil {
			m.before(middleware, event)
		}
	}
	return event
}
