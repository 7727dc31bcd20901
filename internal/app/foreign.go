package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

// A library maps "package name" to what calling that export does. The name is
// the whole path from the package or its last part, and "default" for the
// package itself. A package may be a scope. Globals have their path alone.
type library map[string]behaviour

// add gives one behaviour to several names, parted by spaces, in several packages.
func (l library) add(packages, names string, run behaviour) {
	for name := range strings.FieldsSeq(names) {
		if packages == "" {
			l[name] = run
		}
		for pkg := range strings.FieldsSeq(packages) {
			l[pkg+" "+name] = run
		}
	}
}

func (l library) find(s *symbol) behaviour {
	path := s.path()
	if s.module == "" {
		return l[path]
	}
	if path == "" {
		path = script.Default
	}
	scope, _, _ := strings.Cut(s.module, "/")
	for _, key := range []string{s.module + " " + path, s.module + " " + strings.TrimPrefix(path, s.callee+"."), s.module + " " + s.name, scope + " " + s.name} {
		if run := l[key]; run != nil {
			return run
		}
	}
	return nil
}

// purePackages compute their results from their arguments, and send nothing anywhere.
var purePackages = strings.Fields(`zod valibot yup joi arktype superstruct @sinclair/typebox zod-form-data lodash lodash-es ramda es-toolkit
	date-fns date-fns-tz dayjs moment luxon uuid nanoid ulid @paralleldrive/cuid2 slugify clsx cookie qs validator superjson
	papaparse csv csv-stringify json2csv @json2csv/plainjs json-2-csv fast-csv js-yaml yaml xlsx exceljs jszip pdf-lib jspdf sharp marked dompurify isomorphic-dompurify sanitize-html tiny-invariant crypto-js
	jwt-decode js-base64 crypto buffer path url util querystring`)

func isPure(module string) bool {
	return module == "" || strings.HasPrefix(module, "node:") || strings.HasPrefix(module, "@std/") ||
		strings.HasPrefix(module, "@noble/") || slices.Contains(purePackages, module)
}

func (m *machine) callSymbol(s *symbol, call *invocation) value {
	if s.provenance == fromPackage {
		if run := m.library.find(s); run != nil {
			if v := run(m, call); v != nil {
				return v
			}
		}
		if comparisonName.has(s.name) && len(call.args) == 2 {
			return equals(m, call)
		}
		if v := m.rawSQL(s, call); v != nil {
			return v
		}
	}
	if v := m.byShape(s, call); v != nil {
		return v
	}
	switch {
	case s.provenance == fromEnv && s.name == "":
		return one(s) // env(c), as in Hono
	case s.parent == nil && len(s.callbacks) > 0 && !call.callbacks().any(isFunction):
		return m.callWrapped(s, call)
	case s.provenance == fromPackage && isPure(s.module):
		return m.callPure(s, call)
	case s.provenance == fromPackage, s.provenance == fromAmbient:
		return m.callForeign(s, call)
	}
	return m.callUnknown(call)
}

// callUnknown calls something of which nothing is known.
func (m *machine) callUnknown(call *invocation) value {
	if v := m.byShape(nil, call); v != nil {
		return v
	}
	inputs := append([]value{call.this}, call.args...)
	examine(inputs...)
	result := m.blend(inputs...)
	if call.this == nil || call.this.may(anything) {
		m.expose(Forwarded, call.args...)
		if name := call.name(); m.mayBeGate(name, call, false) {
			return m.passGate(newSymbol(root{parts: m.sources(inputs...)}), name, call, true)
		}
	}
	if returned := m.runCallbacks(call, result); returned != nil {
		return m.blend(append(inputs, returned)...)
	}
	if call.this == nil && result.may(computed) {
		return unknown
	}
	return result
}

// name spells the function that is called.
func (c *invocation) name() string {
	if c.node == nil || len(c.node.Kids) == 0 {
		return ""
	}
	if dotted := c.node.Kids[0].Dotted(); dotted != "" {
		return dotted
	}
	return c.method
}

func (c *invocation) callbacks() (functions value) {
	for _, arg := range c.args {
		functions = append(functions, arg.filter(isFunction)...)
	}
	return functions
}

func (m *machine) callPure(s *symbol, call *invocation) value {
	inputs := append([]value{one(s)}, call.args...)
	inputs = append(inputs, m.runCallbacks(call, m.blend(inputs...)))
	examine(call.args...)
	if parts := m.sources(inputs...); len(parts) > 0 {
		return one(newSymbol(root{parts: parts, converted: converter.has(s.module+" "+s.path()) || isConverted(inputs)}))
	}
	return one(s.result(call))
}

func isConverted(values []value) bool {
	return slices.ContainsFunc(values, func(v value) bool {
		s, ok := first[*symbol](v)
		return ok && s.converted
	})
}

// result makes the symbol that calling a package's export gives.
func (s *symbol) result(call *invocation) *symbol {
	result := newSymbol(root{provenance: fromPackage, module: s.module, callee: s.name + "()", at: call.span(), gate: s.gate})
	if s.parent == nil {
		result.callee = s.callee
	}
	result.callbacks, result.shape = s.callbacks, schemaKeys(s, call)
	for _, arg := range call.args {
		if arg.any(isHandler) {
			result.callbacks = append(slices.Clip(result.callbacks), arg)
		}
	}
	return result
}

// isHandler reports whether a thing is a function of the project's, wrapped or not.
func isHandler(t thing) bool {
	s, ok := t.(*symbol)
	return isFunction(t) || ok && s.parent == nil && len(s.callbacks) > 0
}

// callForeign calls a package that is not modelled, or an import that was not found.
func (m *machine) callForeign(s *symbol, call *invocation) value {
	if name, ok := call.arg(0).text(); ok && isVariableName(name) {
		return m.env(name) // a config service
	}
	result := s.result(call)
	label := s.module + " " + s.path()
	// What a service answers is not the key that it was called with.
	result.parts = slices.DeleteFunc(m.sources(append([]value{one(s)}, call.args...)...), func(part *symbol) bool {
		return part.provenance == fromEnv || part.provenance == fromRow && !part.query.aboutCaller || part.provenance == fromPackage && part.gate == nil
	})
	if notAGate.has(label) {
		result.gate = nil
		return m.afterCallbacks(call, result)
	}
	m.expose(Forwarded, call.args...)
	if id, ok := first[*symbol](call.arg(0)); ok && id.isInput() && (s.name == "retrieve" || s.name == "get" || s.name == "fetch") {
		id.asked = true
	}
	unresolved := strings.HasPrefix(s.module, unresolvedMark) || s.provenance == fromAmbient
	if m.mayBeGate(label, call, unresolved) {
		m.passGate(result, call.name(), call, true)
	} else if unresolved || m.carries((*symbol).isCredential, call.args...) || !servesUsers.has(s.module) && m.carries(m.identifiesCaller, call.args...) {
		m.passGate(result, call.name(), call, false)
	}
	return m.afterCallbacks(call, result)
}

func (m *machine) identifiesCaller(s *symbol) bool {
	return s.isCredential() || s.provenance == fromIdentity || s.provenance == fromRow && s.query.aboutCaller
}

// afterCallbacks runs the functions that a package was given. One that is the
// last argument, as in transaction(fn), gives the call's result.
func (m *machine) afterCallbacks(call *invocation, result *symbol) value {
	returned := m.runCallbacks(call, one(result))
	if returned = returned.present(); len(returned) > 0 && call.arg(len(call.args)-1).any(is[*closure]) && call.node.Has(script.Awaited) {
		return returned
	}
	result.parts = append(result.parts, m.sources(returned)...)
	return one(result)
}

// mayBeGate reports whether a call that cannot be followed could stop a caller by throwing.
func (m *machine) mayBeGate(name string, call *invocation, unresolved bool) bool {
	if notAGate.has(name) {
		return false
	}
	givenRequest := slices.ContainsFunc(call.args, func(v value) bool {
		o, ok := first[*object](v)
		return ok && o.isRequest
	})
	if unresolved {
		return givenRequest || gateName.has(name)
	}
	return gateName.has(name) && (givenRequest || len(call.args) == 0 || call.callbacks().any(isFunction) || m.carries(m.identifiesCaller, call.args...))
}

// passGate marks a result as one whose test could be a guard. If the call could
// also throw, the doubt holds from here on.
func (m *machine) passGate(result *symbol, name string, call *invocation, throws bool) value {
	if name == "" {
		name = "this call"
	} else {
		name += "()"
	}
	gate := doubtful(call.span(), fmt.Sprintf("%s, which could not be followed, checks the caller", name))
	result.gate = &gate
	m.noteEffect()
	if throws && m.request != nil {
		m.assume(m.proof(gate))
	}
	return one(result)
}

// callWrapped calls what a package made of a function, as in withTracing(handler).
func (m *machine) callWrapped(s *symbol, call *invocation) value {
	if s.gate != nil {
		m.assume(m.proof(*s.gate))
	}
	args := slices.Clone(call.args)
	if s.gate != nil {
		args = append(args, one(ambient(*s.gate)))
	}
	return m.apply(s.callbacks[len(s.callbacks)-1].filter(isHandler), call.with(args...))
}

// runCallbacks runs the functions among a call's arguments, which may run at any
// time, and sends the queries among them. It returns what they give.
func (m *machine) runCallbacks(call *invocation, arg value) (returned value) {
	if m.request == nil {
		return nil // a search runs them itself, and only those that it needs
	}
	var pending value
	for _, v := range call.args {
		m.walk(v, nil, maxNesting, func(t thing, _ facts) {
			if is[*closure](t) || is[*query](t) || t == m.request.next {
				pending = append(pending, option{thing: t})
			}
		})
	}
	for _, o := range pending {
		returned = m.union(returned, m.aside(func() value {
			switch t := o.thing.(type) {
			case *closure:
				if t.node.Has(script.UseServer) || t.scope.module.file.HasDirective("use server") && t.scope.parent == nil {
					return nil
				}
				if s := m.summaries[t.node]; s != nil && !s.matters && s.steps > cheapCall {
					return m.blend(arg)
				}
				return m.await(m.callWith(one(t), call, arg))
			case *query:
				return m.execute(t)
			}
			return m.invoke(one(o.thing), call)
		}))
	}
	return returned
}

// byShape recognises calls by their form, on a receiver that could not be resolved.
func (m *machine) byShape(s *symbol, call *invocation) value {
	if v := m.validation(call); v != nil {
		return v
	}
	if s != nil && s.provenance == fromPackage && (isPure(s.module) || slices.Contains(unreadLayers, s.module) || slices.Contains(sqlPackages, s.module)) {
		return nil
	}
	return m.unresolvedClient(call)
}

// configured returns the behaviour of a function that the config names as a guard.
func (m *machine) configured(target *script.Node) behaviour {
	code := m.config.Code
	if len(code.Guards)+len(code.Verifiers) == 0 || !target.Is(script.Name) && !target.Is(script.Member) {
		return nil
	}
	named := func(names []string) bool {
		return slices.Contains(names, target.Text) || slices.Contains(names, target.Dotted())
	}
	switch {
	case named(code.Verifiers):
		return verifiesOrNull
	case named(code.Guards):
		return configuredGuard
	}
	return nil
}

// configuredGuard stops a caller who is not signed in. Given a function, it wraps
// it; outside a request, it makes middleware.
func configuredGuard(m *machine, call *invocation) value {
	if m.request != nil {
		user := verifiesOrThrows(m, call)
		if handler := call.callbacks(); len(handler) > 0 {
			return m.invoke(handler, call, user)
		}
		return user
	}
	return function(func(m *machine, later *invocation) value {
		user := verifiesOrThrows(m, call)
		if handler := call.callbacks(); len(handler) > 0 {
			return m.invoke(handler, later, append(slices.Clone(later.args), user)...)
		}
		return m.invoke(later.callbacks(), later)
	})
}
