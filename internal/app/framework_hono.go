package app

func honoFramework() framework {
	d := &dialect{name: "Hono", arguments: honoArguments}
	return framework{
		words:   []string{"Hono"},
		library: func(l library) { addHono(l, d) },
		jobs:    func(p *program) []job { return p.routerJobs(d, p.marked("Hono")) },
	}
}

func addHono(l library, d *dialect) {
	const packages = "hono @hono/hono @hono/zod-openapi"
	l.add(packages, "Hono OpenAPIHono createApp", func(m *machine, call *invocation) value { return m.newRouter(d, call, false) })
	l.add(packages, "createMiddleware createRoute", firstArgument)
	l.add(packages, "HTTPException", gives(one(failure)))
	l.add(packages, "getCookie", func(m *machine, call *invocation) value { return m.index(sends("cookies")(m, call), call.arg(1)) })
	l.add(packages, "getSignedCookie", later(verifiesOrNull))
	l.add(packages, "jwt jwk", honoCheck(GuardUser))
	l.add(packages, "bearerAuth basicAuth", honoCheck(GuardSecret))
	l.add(packages, "every", func(_ *machine, made *invocation) value {
		return function(func(m *machine, call *invocation) value {
			for _, middleware := range made.args {
				m.through(middleware, func(next value) []value { return []value{call.arg(0), next} })
			}
			return m.invoke(call.arg(1), call)
		})
	})
}

func honoCheck(kind GuardKind) behaviour {
	return func(_ *machine, made *invocation) value {
		return function(func(m *machine, call *invocation) value {
			m.store(m.member(call.arg(0), "var"), "jwtPayload", m.verifyOrThrow(kind, made), made.place)
			return m.invoke(call.arg(1), call)
		})
	}
}

func honoArguments(m *machine, r *request) func(next value) []value {
	variables := one(r.context(nil))
	reader := func(names ...string) value {
		return function(func(m *machine, call *invocation) value { return m.read(r.sent(names...)[0].thing.(*symbol), call) })
	}
	raw := r.web()
	req := r.web()[0].thing.(*object)
	req.define("raw", raw, place{})
	req.define("param", reader("params"), place{})
	req.define("query", reader("url", "searchParams"), place{})
	req.define("queries", reader("url", "searchParams"), place{})
	req.define("parseBody", function(sends("body")), place{})
	req.define("valid", function(func(m *machine, call *invocation) value {
		switch target, _ := call.arg(0).text(); target {
		case "param":
			return r.sent("params")
		case "query":
			return r.sent("url", "searchParams")
		}
		return m.validated(r.sent("body"))
	}), place{})
	fields := map[string]value{
		"req": one(req), "var": variables, "env": one(m.variable("")), "res": one(response), "executionCtx": one(computed),
		"header": one(computed), "status": one(computed),
		"get": function(func(m *machine, call *invocation) value { return m.index(variables, call.arg(0)) }),
		"set": function(func(m *machine, call *invocation) value {
			m.storeAt(variables, call.arg(0), call.arg(1), call.place)
			return nothing
		}),
	}
	for _, name := range []string{"json", "text", "html", "body", "redirect", "notFound", "newResponse"} {
		fields[name] = function(responds)
	}
	context := one(r.context(fields))
	return func(next value) []value { return []value{context, next} }
}
