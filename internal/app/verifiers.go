package app

import "strings"

// verification starts a check of the caller. When the test passes, the facts
// hold and the value is who they are.
func (m *machine) verification(kind GuardKind, call *invocation) (test *fact, proved facts, identity value) {
	test, proved = m.newTest(), m.proof(Guard{Kind: kind, At: call.span()})
	// What else is read from a token that has been verified can be trusted too.
	if token, ok := first[*symbol](call.arg(0)); ok && token.isCredential() && len(token.members) == 0 {
		proved = proved.and(m.tie(token))
	}
	return test, proved, one(newSymbol(root{provenance: fromIdentity, at: call.span()}))
}

func verifiesOrNull(m *machine, call *invocation) value {
	test, proved, identity := m.verification(GuardUser, call)
	return append(identity.given(facts{test}.and(proved)), option{null, facts{test.opposite}})
}

func verifiesOrThrows(m *machine, call *invocation) value { return m.verifyOrThrow(GuardUser, call) }

func verifiesSignature(m *machine, call *invocation) value { return m.verifyOrThrow(GuardSecret, call) }

func (m *machine) verifyOrThrow(kind GuardKind, call *invocation) value {
	_, proved, identity := m.verification(kind, call)
	m.throwUnless(proved)
	return identity
}

// later makes a behaviour asynchronous: what it proves counts once it is awaited.
func later(run behaviour) behaviour {
	return func(m *machine, call *invocation) value { return m.promised(func() value { return run(m, call) }) }
}

func checksSignature(m *machine, call *invocation) value {
	test, proved, _ := m.verification(GuardSecret, call)
	return verdict(test, proved)
}

// fieldsOfSession is an object whose fields are all empty for a caller who is not signed in.
func fieldsOfSession(m *machine, call *invocation) *object {
	return &object{rest: cell{initial: verifiesOrNull(m, call)}}
}

func addVerifiers(l library) {
	l.add("jose @panva/jose", "jwtVerify jwtDecrypt compactVerify", later(verifiesOrThrows))
	l.add("djwt @zaubrik/djwt hono", "verify", later(verifiesOrThrows))
	l.add("jsonwebtoken", "verify", verifyWebToken)
	l.add("firebase-admin google-auth-library", "verifyIdToken verifySessionCookie", later(verifiesOrThrows))
	l.add("@privy-io", "verifyAuthToken", later(verifiesOrThrows))
	l.add("jose @panva/jose jwt-decode jsonwebtoken djwt", "decodeJwt jwtDecode decode", decodesOrTrusts)
	l.add("jwt-decode", "default", decodesOrTrusts)

	l.add("stripe", "constructEvent", verifiesSignature)
	l.add("stripe", "constructEventAsync", later(verifiesSignature))
	l.add("stripe", "checkout.sessions.retrieve paymentIntents.retrieve", later(func(m *machine, call *invocation) value {
		return m.verifyOrThrow(GuardToken, call) // only the payer knows the id
	}))
	l.add("svix standardwebhooks resend", "verify", verifiesSignature)
	l.add("@polar-sh/sdk @paddle/paddle-node-sdk @mux/mux-node openai @clerk", "validateEvent unmarshal unwrap verifyWebhook", verifiesSignature)
	l.add("@mux/mux-node", "verifySignature", verifiesSignature)
	l.add("twilio @octokit/webhooks @octokit/webhooks-methods @upstash/qstash razorpay discord-interactions tweetnacl @noble node:crypto",
		"validateRequest verify verifyKey validateWebhookSignature", checksSignature)
	l.add("", "crypto.subtle.verify", checksSignature)
	l.add("@upstash/qstash", "verifySignature verifySignatureAppRouter verifySignatureEdge", wrapsWith(verifiesSignature))

	l.add("next-auth @auth", "getServerSession unstable_getServerSession getToken getSession", later(verifiesOrNull))
	l.add("next-auth", "auth", authJS)
	l.add("next-auth", "withAuth", nextAuthMiddleware)
	l.add("better-auth @auth0/nextjs-auth0", "getSession", later(verifiesOrNull))
	l.add("@auth0/nextjs-auth0", "withApiAuthRequired withPageAuthRequired", wrapsWith(verifiesOrThrows))
	l.add("iron-session", "getIronSession unsealData", func(m *machine, call *invocation) value { return one(fieldsOfSession(m, call)) })
	l.add("@remix-run react-router", "createCookieSessionStorage", cookieSessionStorage)
	addClerk(l)
}

// asksAuthServer is the request that getUser() makes, written by hand.
func asksAuthServer(m *machine, call *invocation) value {
	test, proved, user := m.verification(GuardUser, call)
	passed, failed := facts{test}.and(proved), facts{test.opposite}
	answer := record(map[string]value{
		"ok": verdict(test, proved), "status": {{literal("200"), passed}, {literal("401"), failed}},
		"json": function(gives(append(user.given(passed), option{&object{}, failed}))),
	})
	answer.rest.initial = one(computed)
	return one(answer)
}

// wrapsWith makes a wrapper that runs a check before the handler that it is given.
func wrapsWith(check behaviour) behaviour {
	return func(_ *machine, wrapping *invocation) value {
		return function(func(m *machine, call *invocation) value {
			check(m, wrapping)
			return m.apply(wrapping.callbacks(), call)
		})
	}
}

// verifyWebToken throws, or tells a callback.
func verifyWebToken(m *machine, call *invocation) value {
	callback := call.arg(len(call.args) - 1)
	if !callback.any(is[*closure]) {
		return verifiesOrThrows(m, call)
	}
	test, proved, claims := m.verification(GuardUser, call)
	outcome := result(test, proved, claims, nothing)
	return m.invoke(callback, call, m.member(outcome, "error"), m.member(outcome, "data"))
}

// decodesToken returns the claims of a bearer token that the gateway has
// verified, and nil for anything else.
func decodesToken(m *machine, call *invocation) value {
	isBearer := func(s *symbol) bool { return s.isInput() && strings.EqualFold(s.name, "authorization") }
	if m.request == nil || !m.request.tokenVerified || !m.carries(isBearer, call.arg(0)) {
		return nil
	}
	return verifiesOrThrows(m, call)
}

func decodesOrTrusts(m *machine, call *invocation) value {
	if claims := decodesToken(m, call); claims != nil {
		return claims
	}
	return call.arg(0)
}

// authJS is the auth() of Auth.js 5: it gives the session, wraps a handler, or is middleware.
func authJS(m *machine, call *invocation) value {
	handler := call.callbacks()
	if len(handler) > 0 {
		return function(func(m *machine, later *invocation) value {
			m.store(later.arg(0), "auth", verifiesOrNull(m, call), call.place)
			return m.apply(handler, later)
		})
	}
	if m.request != nil && m.request.inMiddleware && len(call.args) > 0 {
		m.assume(m.proof(doubtful(call.span(), "the authorized callback of Auth.js refuses the request")))
		return one(onward)
	}
	return later(verifiesOrNull)(m, call)
}

// nextAuthMiddleware is the withAuth of NextAuth 4, which by default lets only signed-in users through.
func nextAuthMiddleware(_ *machine, wrapping *invocation) value {
	return function(func(m *machine, call *invocation) value {
		token := verifiesOrNull(m, wrapping)
		allowed := token
		if decide := m.at(wrapping.arg(len(wrapping.args)-1), "callbacks", "authorized"); decide.any(isFunction) {
			allowed = m.await(m.invoke(decide, call, one(record(map[string]value{"token": token, "req": call.arg(0)}))))
		}
		return m.branch(allowed, func() value {
			m.store(call.arg(0), "nextauth", one(record(map[string]value{"token": token})), wrapping.place)
			if handler := wrapping.callbacks(); len(handler) > 0 {
				return m.apply(handler, call)
			}
			return one(onward)
		}, func() value { return one(response) })
	})
}

// cookieSessionStorage keeps sessions in a signed cookie, whose values the server put there.
func cookieSessionStorage(_ *machine, _ *invocation) value {
	storage := record(map[string]value{"getSession": function(func(m *machine, call *invocation) value {
		values := verifiesOrNull(m, call)
		read := function(func(m *machine, call *invocation) value { return m.index(values, call.arg(0)) })
		session := record(map[string]value{"get": read, "has": read, "data": one(&object{rest: cell{initial: values}})})
		session.rest.initial = one(computed)
		return one(session)
	})})
	storage.rest.initial = one(computed)
	return one(storage)
}

func addClerk(l library) {
	l.add("@clerk @hono/clerk-auth", "auth getAuth", clerkAuth)
	l.add("@clerk", "currentUser", later(verifiesOrNull))
	l.add("@clerk", "verifyToken protect", later(clerkProtect))
	l.add("@clerk", "requireAuth", func(_ *machine, made *invocation) value {
		return function(func(m *machine, call *invocation) value {
			verifiesOrThrows(m, made)
			m.store(call.arg(0), "auth", clerkAuth(m, made), made.place)
			return m.invoke(call.callbacks(), call)
		})
	})
	l.add("@clerk", "clerkMiddleware", clerkMiddleware)
	l.add("@clerk", "createRouteMatcher", func(m *machine, made *invocation) value {
		patterns := m.union(m.items(made.arg(0).filter(is[*list])), made.arg(0).filter(is[text]))
		return function(func(m *machine, _ *invocation) value {
			if m.request == nil {
				return trueOrFalse
			}
			return m.matchesAny(patterns, m.request.path)
		})
	})
}

func clerkAuth(m *machine, call *invocation) value {
	auth := fieldsOfSession(m, call)
	user := auth.rest.initial
	auth.define("isAuthenticated", m.toBoolean(user), place{})
	auth.define("protect", function(clerkProtect), place{})
	auth.define("redirectToSignIn", function(throws), place{})
	auth.define("has", function(func(m *machine, call *invocation) value {
		return verdict(m.newTest(), m.proof(Guard{Kind: GuardRole, At: call.span()}))
	}), place{})
	return one(auth)
}

func clerkProtect(m *machine, call *invocation) value {
	if len(m.member(call.arg(0).filter(is[*object]), "role").filter(is[text])) > 0 || call.arg(0).any(isFunction) {
		return m.verifyOrThrow(GuardRole, call)
	}
	return verifiesOrThrows(m, call)
}

// clerkFunction is the auth that middleware is given: a function that also has protect.
type clerkFunction struct{}

func (clerkFunction) call(m *machine, call *invocation) value { return clerkAuth(m, call) }

func (clerkFunction) member(*machine, string) value { return function(clerkProtect) }

func clerkMiddleware(_ *machine, made *invocation) value {
	return function(func(m *machine, call *invocation) value {
		if handler := made.callbacks(); len(handler) > 0 {
			return m.invoke(handler, call, one(clerkFunction{}), call.arg(0))
		}
		if next := call.callbacks(); len(next) > 0 {
			return m.invoke(next, call)
		}
		return one(onward)
	})
}
