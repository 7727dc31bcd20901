package app

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/secrets"
)

// A client is a supabase-js client. The key and the forwarded header decide its
// role, never what the code calls it.
type client struct {
	Client
	schema string
	// cookies says that it reads the caller's session from cookies, and so uses
	// its own key only for a caller who sends none.
	cookies bool
	// sentKey and sentToken say that the request gave its key, or its bearer token.
	sentKey, sentToken bool
	// signedIn is true once a user has signed in on it.
	signedIn *cell
}

func newClient(role Role, at place) *client {
	return &client{Client: Client{Role: role, At: at.span()}, schema: "public", signedIn: &cell{}}
}

func addSupabase(l library) {
	l.add("@supabase/supabase-js", "createClient SupabaseClient", createClient)
	l.add("@supabase/ssr @supabase/auth-helpers-remix", "createServerClient createBrowserClient", createSessionClient)
	l.add("@supabase", "createClientComponentClient createPagesBrowserClient createBrowserSupabaseClient createServerComponentClient "+
		"createRouteHandlerClient createServerActionClient createMiddlewareClient createPagesServerClient createServerSupabaseClient "+
		"createMiddlewareSupabaseClient createSupabaseServerClient createSupabaseLoadClient", createHelperClient)
	l.add("@supabase/auth-helpers-react", "useSupabaseClient", clientOf(RoleCaller))
	l.add("@supabase/auth-helpers-react", "useSessionContext", func(_ *machine, call *invocation) value {
		context := record(map[string]value{"supabaseClient": one(newClient(RoleCaller, call.place))})
		context.rest.initial = unknown
		return one(context)
	})
}

func clientOf(role Role) behaviour {
	return func(_ *machine, call *invocation) value { return one(newClient(role, call.place)) }
}

func createClient(m *machine, call *invocation) value {
	return m.clientsFor(call.arg(1), call.arg(2), call, func(*client) {})
}

func createSessionClient(m *machine, call *invocation) value {
	return m.clientsFor(call.arg(1), call.arg(2), call, func(c *client) {
		if c.Role == RoleService {
			c.cookies = m.readsCookies(call)
		} else {
			c.Role = RoleCaller
		}
	})
}

func createHelperClient(m *machine, call *invocation) value {
	c := newClient(RoleCaller, call.place)
	for _, arg := range call.args {
		if role, key := m.roleOfKey(m.member(arg, "supabaseKey")[0].thing); role == RoleService {
			c.Role, c.Key, c.cookies = role, key, true
		}
	}
	return one(c)
}

// readsCookies is false for the empty adapter that admin clients are given.
func (m *machine) readsCookies(call *invocation) bool {
	adapter := m.member(call.arg(2), "cookies")
	reader, ok := first[*closure](m.union(m.member(adapter, "getAll"), m.member(adapter, "get")))
	if !ok {
		return adapter.any(is[*symbol])
	}
	reads := false
	m.bodyOf(reader).Walk(func(n *script.Node) bool {
		reads = reads || n.Is(script.Call) || n.Is(script.Member)
		return !reads
	})
	return reads
}

// clientsFor makes a client for each role that the key and the options allow.
func (m *machine) clientsFor(key, options value, call *invocation, adjust func(*client)) value {
	if known := key.filter(func(t thing) bool { role, _ := m.roleOfKey(t); return role != RoleUnknown }); len(known) > 0 {
		key = known
	}
	bearer := m.bearer(options, call)
	made := map[Client]*client{}
	return m.flatMap(m.possible(key), func(t thing) value {
		return m.flatMap(bearer, func(token thing) value {
			c := newClient(RoleUnknown, call.place)
			c.Role, c.Key = m.roleOfKey(t)
			if role, name := m.roleOfKey(token); role == RoleService {
				c.Role, c.Key = role, name
			} else if !isNullish(token) && role != RoleAnon || c.Role == RoleAnon && len(bearer) > 1 {
				c.Role = RoleCaller
			}
			if schema, ok := m.at(options, "db", "schema").text(); ok {
				c.schema = schema
			}
			c.sentKey = c.Role != RoleService && m.carries((*symbol).isInput, key)
			c.sentToken = c.Role != RoleService && m.carries((*symbol).isInput, bearer)
			adjust(c)
			made[c.Client] = cmp.Or(made[c.Client], c)
			return one(made[c.Client])
		})
	})
}

// bearer returns the token that a client sends in place of its key, or undefined.
func (m *machine) bearer(options value, call *invocation) value {
	if callback := m.member(options, "accessToken").filter(isFunction); len(callback) > 0 {
		// When the callback gives nothing, the client falls back on its own key.
		token := m.aside(func() value { return m.await(m.invoke(callback, call)) })
		_, missing := m.split(token.filter(func(t thing) bool { return isNullish(t) || isInput(t) }))
		if len(missing) > 0 && m.request != nil {
			return value{{thing: computed}, {thing: undefined}}
		}
		return one(computed)
	}
	headers := m.at(options, "global", "headers")
	return m.flatMap(headers, func(t thing) value {
		switch t := t.(type) {
		case *object:
			if i := slices.IndexFunc(t.keys, func(key string) bool { return strings.EqualFold(key, "authorization") }); i >= 0 {
				return m.fieldOf(t, t.keys[i])
			}
		case *symbol:
			if t.isInput() {
				return one(t)
			}
		}
		return nothing
	})
}

// roleOfKey returns the role of a key, and the name of the variable that holds it.
func (m *machine) roleOfKey(t thing) (Role, string) {
	if key, ok := t.(text); ok {
		switch {
		case slices.ContainsFunc(secrets.Find(string(key)), secrets.Secret.BypassesRLS):
			return RoleService, ""
		case strings.HasPrefix(string(key), "eyJ"), strings.HasPrefix(string(key), "sb_publishable_"):
			return RoleAnon, ""
		}
	}
	s, ok := t.(*symbol)
	if !ok {
		return RoleUnknown, ""
	}
	for _, source := range append([]*symbol{s}, s.parts...) {
		for ; source != nil && !source.isInput() && source.provenance != fromRow; source = source.parent {
			if role := m.roleOfVariable(source.name); role != RoleUnknown {
				return role, source.name
			}
		}
	}
	return RoleUnknown, s.name
}

func (m *machine) roleOfVariable(name string) Role {
	switch {
	case slices.Contains(m.config.Code.ServiceKeys, name), secrets.NamesServiceKey(name):
		return RoleService
	case publicVariable.has(name):
		return RoleAnon
	case serviceKey.has(name) && secretVariable.has(name) && !strings.Contains(name, "JWT"):
		return RoleService
	}
	return RoleUnknown
}

// actingAs returns the role that the client has here and now.
func (m *machine) actingAs(c *client) Client {
	acting := c.Client
	signedIn := m.get(c.signedIn)
	switch {
	case c.Role == RoleUnknown:
	case len(signedIn) > 0, c.cookies && (m.request == nil || m.facts.proves(GuardSession)):
		acting.Role = RoleCaller
	case c.Role == RoleAnon && (m.request == nil || m.traitsOf(c.At.File).clientOnly):
		// In a browser the client keeps the session itself.
		acting.Role = RoleCaller
	}
	return acting
}

func (c *client) member(_ *machine, name string) value {
	switch name {
	case "auth":
		return one(authAPI{c})
	case "storage":
		return one(storageAPI{c})
	case "from", "rpc", "schema":
		return function(func(m *machine, call *invocation) value {
			named := *call
			named.method = name
			return c.respond(m, &named)
		})
	case "functions", "realtime", "channel", "removeChannel":
		return one(computed)
	}
	return nothing
}

func (c *client) respond(m *machine, call *invocation) value {
	switch call.method {
	case "from":
		return m.forEachName(call, func(name string) thing { return &table{c, name, call} })
	case "rpc":
		return m.forEachName(call, func(name string) thing { return m.rpc(c, name, call) })
	case "schema":
		other := *c
		if other.schema, _ = call.arg(0).text(); other.schema == "" {
			other.schema = Hole
		}
		return one(&other)
	}
	return nil
}

// forEachName makes a thing for each name that the first argument may be, and
// one for "" if it may be something else.
func (m *machine) forEachName(call *invocation, named func(string) thing) value {
	names := m.possible(call.arg(0))
	if len(names.texts()) > 0 {
		names = names.present()
	}
	return m.flatMap(names, func(t thing) value {
		name, _ := t.(text)
		return one(named(string(name)))
	})
}

// unresolvedClient recognises supabase-js by the form of a call, when its
// receiver could not be resolved. It returns nil for any other call.
func (m *machine) unresolvedClient(call *invocation) value {
	if call.method == "" || call.node == nil || !call.node.Kids[0].Is(script.Member) {
		return nil
	}
	receiver := call.node.Kids[0].Kids[0]
	c := newClient(RoleUnknown, place{})
	switch {
	case receiver.Text == "admin" && receiver.Is(script.Member) && receiver.Kids[0].Text == "auth":
		// The admin API works with no other key.
		c.Role = RoleService
		return adminAPI{c}.respond(m, call)
	case receiver.Text == "auth" && receiver.Is(script.Member) && slices.Contains([]string{"getUser", "getClaims", "getSession"}, call.method):
		return authAPI{c}.respond(m, call)
	case receiver.Text == "storage" && call.method == "from":
		return storageAPI{c}.respond(m, call)
	case call.method == "from" && len(call.args) == 1 && !call.this.any(isValueClass),
		call.method == "rpc" && clientName.has(receiver.Text+"_"+receiver.Dotted()),
		call.method == "schema" && clientName.has(receiver.Text):
		return c.respond(m, call)
	}
	return nil
}

func isValueClass(t thing) bool {
	s, ok := t.(*symbol)
	return ok && s.provenance == fromPackage && s.callee == "" && !strings.HasPrefix(s.module, unresolvedMark) && !clientName.has(s.name)
}
