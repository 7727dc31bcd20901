package app

func expressFramework() framework {
	d := &dialect{name: "Express", mountsBelow: true, arguments: expressArguments}
	words := []string{`"express"`, `'express'`, "npm:express"}
	return framework{
		words: words,
		library: func(l library) {
			l.add("express", "default", func(m *machine, call *invocation) value { return m.newRouter(d, call, false) })
			l.add("express", "Router", func(m *machine, call *invocation) value { return m.newRouter(d, call, true) })
			l.add("express-async-handler", "default", firstArgument)
			l.add("express-jwt express-oauth2-jwt-bearer", "expressjwt auth default", requiresToken("auth"))
			l.add("express-session cookie-session", "default", keepsSession)
			l.add("passport", "session", passportSession)
		},
		jobs: func(p *program) []job { return p.routerJobs(d, p.marked(words...)) },
	}
}

func expressArguments(_ *machine, r *request) func(next value) []value {
	req, res := r.web(), one(&nodeResponse{one(r.context(nil))})
	return func(next value) []value { return []value{req, res, next} }
}

// requiresToken makes middleware that verifies a token and leaves its claims in a field of the request.
func requiresToken(field string) behaviour {
	return func(_ *machine, made *invocation) value {
		return function(func(m *machine, call *invocation) value {
			m.store(call.arg(0), field, verifiesOrThrows(m, made), made.place)
			return m.invoke(call.callbacks(), call)
		})
	}
}

// keepsSession makes middleware that gives a request the values that the server
// stored for it, under a signed cookie.
func keepsSession(_ *machine, made *invocation) value {
	return function(func(m *machine, call *invocation) value {
		m.store(call.arg(0), "session", one(fieldsOfSession(m, made)), made.place)
		return m.invoke(call.callbacks(), call)
	})
}

func passportSession(_ *machine, made *invocation) value {
	return function(func(m *machine, call *invocation) value {
		user := verifiesOrNull(m, made)
		m.store(call.arg(0), "user", user, made.place)
		m.store(call.arg(0), "isAuthenticated", function(gives(m.toBoolean(user))), made.place)
		return m.invoke(call.callbacks(), call)
	})
}
