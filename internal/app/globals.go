package app

import (
	"slices"
	"strings"
)

func (m *machine) global(name string) value {
	switch name {
	case "window", "document":
		if m.request != nil {
			return nothing
		}
		return unknown
	case "arguments":
		return unknown
	case "globalThis", "global":
		return one(m.globalThis)
	case "import.meta":
		return one(m.packageOfGlobals.member(name))
	}
	mod := m.scope.module
	if v := mod.globals[name]; v != nil {
		return v
	}
	for _, f := range m.frameworks {
		if f.global != nil {
			if v := f.global(m, name); v != nil {
				return v
			}
		}
	}
	mod.globals[name] = one(m.packageOfGlobals.member(name))
	return mod.globals[name]
}

// libraryValue returns the value of a package's member that is not a function, or nil.
func (m *machine) libraryValue(s *symbol) value {
	if s.name == "env" {
		return one(m.variable(""))
	}
	return nil
}

// env reads an environment variable, as production would have it.
func (m *machine) env(name string) value {
	switch {
	case stageVariable.has(name):
		return one(text("production"))
	case developmentFlag.has(name) && !secretVariable.has(strings.ReplaceAll(name, "AUTH", "")):
		return nothing
	}
	return one(m.variable(name))
}

// variable returns the symbol of an environment variable, or for "" of them all.
func (m *machine) variable(name string) *symbol {
	if m.variables[name] == nil {
		m.variables[name] = newSymbol(root{provenance: fromEnv})
		m.variables[name].name = name
	}
	return m.variables[name]
}

func firstArgument(_ *machine, call *invocation) value { return call.arg(0) }

func gives(v value) behaviour { return func(*machine, *invocation) value { return v } }

func throws(m *machine, _ *invocation) value { return m.throw(one(response)) }

// responds makes a response, and so shows the caller what goes into it.
func responds(m *machine, call *invocation) value {
	m.expose(Returned, call.args...)
	return one(response)
}

// asserts stops the request unless its first argument is truthy.
func asserts(m *machine, call *invocation) value {
	return m.branch(call.arg(0), func() value { return nothing }, func() value { return m.throw(one(failure)) })
}

func equals(m *machine, call *invocation) value {
	return m.compare("===", call.arg(0), call.arg(1), call.place)
}

func addGlobals(l library) {
	l.add("", "Response Response.json Response.redirect Response.error", responds)
	l.add("", "Error TypeError RangeError SyntaxError", gives(one(failure)))
	l.add("", "console.log console.info console.warn console.error console.debug", gives(nothing))
	l.add("", "Date Date.now Math.random crypto.randomUUID performance.now", gives(one(computed)))
	l.add("", "String Number parseInt parseFloat BigInt Number.parseInt decodeURIComponent encodeURIComponent decodeURI structuredClone "+
		"Object.freeze Promise.resolve Headers Request URLSearchParams Buffer.from", firstArgument)
	l.add("", "Boolean", func(m *machine, call *invocation) value { return m.toBoolean(call.arg(0)) })
	l.add("", "JSON.stringify", stringify)
	l.add("", "JSON.parse", parseJSON)
	l.add("", "URL", newURL)
	l.add("", "URLPattern", newURLPattern)
	l.add("next urlpattern-polyfill", "URLPattern", newURLPattern)
	l.add("", "fetch", fetch)
	l.add("", "Proxy", newProxy)
	l.add("", "RegExp", newRegExp)
	l.add("", "Promise", newPromise)
	l.add("", "Promise.all", promiseAll)
	l.add("", "Promise.allSettled", promiseAllSettled)
	l.add("", "Promise.race Promise.any", promiseRace)
	l.add("", "Promise.reject", func(m *machine, call *invocation) value {
		return m.promised(func() value { return m.throw(call.arg(0)) })
	})
	l.add("", "Set Array.from", newCollection)
	l.add("", "Map WeakMap", func(m *machine, call *invocation) value {
		return one(&list{keyed: true, keys: m.index(m.items(call.arg(0)), integer(0)).filter(isData), items: cell{initial: m.index(m.items(call.arg(0)), integer(1)).filter(isData)}})
	})
	l.add("", "Array.isArray", func(m *machine, call *invocation) value { return m.flatMap(call.arg(0), isArray) })
	addObjectFunctions(l)

	l.add("bcrypt bcryptjs argon2 @node-rs/argon2", "compare compareSync verify", equals)
	l.add("safe-compare tsscmp", "default", equals)
	l.add("node:assert tiny-invariant invariant @epic-web/invariant @std/assert", "default ok assert invariant invariantResponse", asserts)
	l.add("lodash lodash-es es-toolkit", "memoize once uniq compact cloneDeep", firstArgument)
	l.add("@t3-oss/env-nextjs @t3-oss/env-core @t3-oss/env-nuxt envalid", "createEnv cleanEnv", func(m *machine, _ *invocation) value {
		return one(m.variable(""))
	})
}

func isData(t thing) bool { return t != anything && !isNullish(t) }

func isArray(t thing) value {
	if is[*symbol](t) || t == anything || t == computed {
		return trueOrFalse
	}
	return boolean(is[*list](t))
}

func newCollection(m *machine, call *invocation) value {
	if call.arg(1).any(isFunction) {
		return m.mapItems(&invocation{place: call.place, this: call.arg(0), args: call.args[1:]})
	}
	if elements, ok := m.elements(call.arg(0)); ok {
		return one(m.listOf(elements...))
	}
	return someOf(m.items(call.arg(0)))
}

func addObjectFunctions(l library) {
	l.add("", "Object.keys", func(m *machine, call *invocation) value {
		if body, ok := first[*symbol](call.arg(0)); ok && body.isInput() && len(call.arg(0)) == 1 {
			return someOf(m.keysOfSymbol(call.arg(0)))
		}
		o, ok := first[*object](call.arg(0))
		if !ok || len(call.arg(0)) > 1 || len(m.get(&o.rest)) > 0 || slices.ContainsFunc(m.contents(o), func(v value) bool { return v.may(absent) }) {
			return one(&list{items: cell{initial: m.items(call.arg(0))}, ifEmpty: m.ifBlank(call.arg(0))})
		}
		keys := make([]value, len(o.keys))
		for i, key := range o.keys {
			keys[i] = one(text(key))
		}
		return one(m.listOf(keys...))
	})
	l.add("", "Object.values", func(m *machine, call *invocation) value { return someOf(m.valuesOf(call.arg(0))) })
	l.add("", "Object.entries", func(m *machine, call *invocation) value {
		o, ok := first[*object](call.arg(0))
		if !ok || len(call.arg(0)) > 1 || len(m.get(&o.rest)) > 0 {
			return someOf(one(m.listOf(m.keysOfSymbol(call.arg(0)), m.union(m.valuesOf(call.arg(0)), nothing))))
		}
		var pairs []value
		for _, key := range o.keys {
			pairs = append(pairs, one(m.listOf(one(text(key)), m.fieldOf(o, key))))
		}
		return one(m.listOf(pairs...))
	})
	l.add("", "Object.fromEntries", func(m *machine, call *invocation) value {
		if s, ok := first[*symbol](call.arg(0)); ok && s.isInput() {
			return one(s)
		}
		o := &object{}
		for _, pair := range m.items(call.arg(0)) {
			m.storeAt(one(o), m.index(value{pair}, integer(0)), m.index(value{pair}, integer(1)), call.place)
		}
		return one(o)
	})
	l.add("", "Object.assign", func(m *machine, call *invocation) value {
		merged := &object{}
		for _, arg := range call.args {
			m.spread(merged, arg)
		}
		target, ok := first[*object](call.arg(0))
		if !ok {
			return call.arg(0)
		}
		for _, key := range merged.keys {
			m.store(one(target), key, merged.field(key).initial, merged.field(key).at)
		}
		m.set(&target.rest, merged.rest.initial)
		return call.arg(0)
	})
	l.add("", "Reflect.get", func(m *machine, call *invocation) value { return m.index(call.arg(0), call.arg(1)) })
}

// ifBlank returns the checks that have passed if an object has none of the fields that some paths give it.
func (m *machine) ifBlank(v value) (passed facts) {
	if o, ok := first[*object](v); ok && len(v) == 1 {
		for _, field := range m.contents(o) {
			passed = passed.and(checksAmong(m.common(field.filter(func(t thing) bool { return t == absent }))))
		}
	}
	return passed
}

func (m *machine) valuesOf(v value) (all value) {
	for _, o := range v {
		switch t := o.thing.(type) {
		case *object:
			for _, key := range t.keys {
				all = m.union(all, m.fieldOf(t, key))
			}
			all = m.union(all, m.items(m.get(&t.rest).filter(func(t thing) bool { return !is[*list](t) })))
			for _, filled := range m.get(&t.rest).filter(is[*list]) {
				all = m.union(all, m.get(&filled.thing.(*list).items))
			}
		case *symbol:
			all = m.union(all, m.anyMember(t, computed).given(o.given))
		default:
			all = m.union(all, m.items(value{o}))
		}
	}
	return all
}

// stringify keeps the data, which is all that matters of its text.
func stringify(m *machine, call *invocation) value {
	return one(newSymbol(root{parts: m.sources(call.arg(0)), serialized: call.arg(0)}))
}

func parseJSON(m *machine, call *invocation) value {
	if claims := decodesToken(m, call); claims != nil {
		return claims
	}
	if is[text](call.arg(0)[0].thing) && len(call.arg(0)) == 1 {
		return one(computed)
	}
	return call.arg(0).filter(func(t thing) bool { return !is[text](t) })
}

// newURL keeps the request's own URL, whose path is known.
func newURL(m *machine, call *invocation) value {
	if s, ok := first[*symbol](call.arg(0)); ok && s.isInput() {
		return one(s)
	}
	url := record(map[string]value{"pathname": call.arg(0)})
	url.rest.initial = m.blend(call.args...)
	return one(url)
}

// fetch asks another service, which may be checking the caller's token.
func fetch(m *machine, call *invocation) value {
	address, _ := spell(call.arg(0))
	if strings.HasSuffix(address[0], "/auth/v1/user") && m.request != nil {
		return asksAuthServer(m, call)
	}
	m.expose(Forwarded, call.args...)
	for _, s := range m.sources(call.arg(0)) {
		s.asked = s.isInput()
	}
	answer := m.packageNamed("fetch", "").result(call)
	answer.parts = slices.DeleteFunc(m.sources(call.args...), func(s *symbol) bool { return !s.isInput() })
	if m.carries((*symbol).isCredential, call.args...) && !notAGate.has(address[0]) && !strings.Contains(address[0], "siteverify") {
		return m.passGate(answer, "fetch", call, false)
	}
	return one(answer)
}

// A proxy answers its members through a get trap, as lazily made clients do.
type proxy struct {
	target, trap value
	made         *invocation
}

func newProxy(m *machine, call *invocation) value {
	trap := m.member(call.arg(1), "get")
	if !trap.any(isFunction) || call.arg(0).any(is[*client]) {
		return call.arg(0)
	}
	return one(&proxy{call.arg(0), trap, call})
}

func (p *proxy) member(m *machine, name string) value {
	return m.invoke(p.trap, p.made, p.target, one(text(name)), one(computed))
}
