package app

import "slices"

type (
	// authAPI is client.auth.
	authAPI struct{ client *client }
	// adminAPI is client.auth.admin.
	adminAPI struct{ client *client }
)

// result is the { data, error } of supabase-js. Its data is one value when the
// test passes, and otherwise another.
func result(test *fact, proved facts, data, otherwise value) value {
	passed, failed := facts{test}.and(proved), facts{test.opposite}
	return one(record(map[string]value{
		"data":  slices.Concat(data.given(passed), otherwise.given(failed)),
		"error": {{null, passed}, {failure, failed}},
	}))
}

func (a authAPI) member(_ *machine, name string) value {
	if name == "admin" {
		return one(adminAPI(a))
	}
	return one(computed)
}

func (a authAPI) respond(m *machine, call *invocation) value {
	switch call.method {
	case "getUser":
		return signsIn(m, call)
	case "signInWithPassword", "signInWithIdToken", "verifyOtp", "exchangeCodeForSession", "setSession", "refreshSession", "signUp", "signInAnonymously":
		if m.request != nil {
			m.set(a.client.signedIn, boolean(true))
		}
		return signsIn(m, call)
	case "getClaims":
		test, proved, claims := m.verification(GuardUser, call)
		outcome := result(test, proved, one(record(map[string]value{"claims": claims})), one(null))
		if len(call.args) == 0 {
			// With no session there is no error either.
			outcome[0].thing.(*object).define("error", value{{thing: null}, {failure, facts{test.opposite}}}, place{})
		}
		return outcome
	case "getSession":
		return one(record(map[string]value{
			"data":  one(record(map[string]value{"session": unverifiedSession(m, call)})),
			"error": {{thing: null}, {thing: failure}},
		}))
	}
	return nil
}

// signsIn asks the Auth server who the caller is. It does not throw: the result must be tested.
func signsIn(m *machine, call *invocation) value {
	test, proved, user := m.verification(GuardUser, call)
	data := func(user, session value) value {
		return one(record(map[string]value{"user": user, "session": session}))
	}
	return result(test, proved, data(user, user), data(one(null), one(null)))
}

func unverifiedSession(m *machine, call *invocation) value {
	test := m.newTest()
	session := newSymbol(root{provenance: fromSession, at: call.span()})
	return value{{session, facts{test}.and(m.proof(Guard{Kind: GuardSession, At: call.span()}))}, {null, facts{test.opposite}}}
}

// adminOperations maps each method to whether its first argument picks a user.
var adminOperations = map[string]bool{
	"getUserById": true, "updateUserById": true, "deleteUser": true, "signOut": true,
	"listUsers": false, "createUser": false, "inviteUserByEmail": false, "generateLink": false,
}

func (a adminAPI) member(*machine, string) value { return one(computed) }

func (a adminAPI) respond(m *machine, call *invocation) value {
	picksUser, known := adminOperations[call.method]
	if !known {
		return nil
	}
	if a.triesKey(m, call) {
		m.newQuery(newClient(RoleService, call.place), Call{Kind: AuthAdminCall, Operation: call.method}, call)
		return result(m.newTest(), m.proof(Guard{Kind: GuardSecret, At: call.span()}), one(computed), one(null))
	}
	q := m.newQuery(a.client, Call{Kind: AuthAdminCall, Operation: call.method}, call)
	switch {
	case picksUser:
		m.addFilter(q, "id", call.arg(0))
		q.payload = call.arg(1)
	case call.method == "generateLink":
		// These two kinds of link make the account, and fail if it exists.
		if kind, _ := m.member(call.arg(0), "type").text(); kind != "signup" && kind != "invite" {
			m.addFilter(q, "email", m.member(call.arg(0), "email"))
		}
	case call.method != "listUsers":
		q.payload = call.arg(0)
	}
	return m.execute(q)
}

// triesKey reports whether a call only finds out if the caller sent a service key, with which alone it succeeds.
func (a adminAPI) triesKey(m *machine, call *invocation) bool {
	return call.method == "listUsers" && m.request != nil &&
		(a.client.sentKey || a.client.sentToken && m.member(call.arg(0), "perPage").may(literal("1")))
}
