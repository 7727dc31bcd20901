package app

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// httpMethods are the exports of a file that handles each method on its own.
var httpMethods = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}

// A framework finds the entry points of one kind of application, and runs them.
type framework struct {
	// words are searched for in every file, for jobs to go by.
	words []string
	// library adds what the framework's own functions do.
	library func(library)
	// global gives a name that is in scope without an import, or nil.
	global func(m *machine, name string) value
	// jobs lists the work of running the entry points.
	jobs func(p *program) []job
}

// A request is one run of an entry point.
type request struct {
	entry *Entry
	// path is a URL path that the route matches.
	path string
	// input has everything that the caller sends as its members.
	input *symbol
	// from is the call that the framework makes.
	from *invocation
	uses []*Use
	// uploads are the files that it has stored rows in.
	uploads []upload
	// tokenVerified says that a gateway has checked the bearer token's signature.
	tokenVerified bool
	inMiddleware  bool
	// next is the function by which the running middleware passes the request on.
	next thing
	// undecided says that a test of the path could not be worked out.
	undecided bool
	// recovering is what the enclosing try blocks checked, while a catch block runs.
	recovering facts
	// avoidable is the strongest guard that may have run, but need not have.
	avoidable Guard
	actions   []inlineAction
	// selfDeclared is a test of a right that users can give themselves.
	selfDeclared source.Span
	// event is the framework's own object for the request, if its code can ask for it.
	event value
}

// An inlineAction is a server action declared inside a component, with what held there.
type inlineAction struct {
	function *closure
	state    state
}

var routeParameter = regexp.MustCompile(`\[+[^\]]*\]+|[:$]\w+\??|\*`)

// samplePath returns a URL path that a route matches.
func samplePath(route string) string { return routeParameter.ReplaceAllString(route, "1") }

// serve runs an entry point. handle returns the handler's result.
func (m *machine) serve(mod *module, at script.Range, entry Entry, handle func(*request) value) *request {
	entry.At = mod.file.Span(at)
	r := m.rehearse(mod, at, &entry, handle)
	entry.Uses = r.uses
	for i, use := range r.uses {
		if g := &use.Guard; g.Kind < r.avoidable.Kind && g.Kind != GuardSession && g.Doubt.Message == "" {
			g.Kind, g.Doubt = max(g.Kind, GuardUnknown), r.avoidable.Doubt
		}
		if i == 0 || entry.Guard.Kind > use.Guard.Kind {
			entry.Guard = use.Guard
		}
	}
	// The queries that make up a guard run before it holds.
	if checked := slices.DeleteFunc(slices.Clone(r.uses), (*Use).isCheck); len(checked) > 0 {
		entry.Guard = slices.MinFunc(checked, func(a, b *Use) int { return int(a.Guard.Kind) - int(b.Guard.Kind) }).Guard
	}
	m.entries = append(m.entries, &entry)
	return r
}

func (u *Use) isCheck() bool {
	return u.InMiddleware || u.IsRead() && u.Exposure == Tested && u.Guard.Kind < GuardUser
}

// rehearse runs a request without making it an entry point. It leaves in the
// entry the strongest guard with which the handler answers.
func (m *machine) rehearse(mod *module, at script.Range, entry *Entry, handle func(*request) value) *request {
	r := &request{entry: entry, input: newSymbol(root{provenance: fromRequest})}
	r.path = samplePath(entry.Route)
	r.from = &invocation{place: place{mod.file, &script.Node{Range: at}}}
	if m.ctx.Err() != nil {
		return r
	}
	m.isolated(mod, func() {
		m.request = r
		url := r.input.member("url")
		url.member("pathname").sample = r.path
		if slices.Contains(httpMethods, entry.Method) {
			r.input.member("method").sample = entry.Method
		}
		answer := m.await(handle(r))
		m.expose(Returned, answer)
		entry.Guard = m.facts.guard()
		for _, o := range answer {
			if guard := m.facts.and(o.given).guard(); guard.Kind > entry.Guard.Kind {
				entry.Guard = guard
			}
		}
		if m.steps >= maxSteps {
			m.gap(mod.file.Span(at), "this entry point runs too much code to be followed to its end")
		}
	})
	return r
}

// sent returns a part of what the caller sends.
func (r *request) sent(names ...string) value {
	s := r.input
	for _, name := range names {
		s = s.member(name)
	}
	return one(s)
}

// ambient stands for what code that was not seen may have put on the request.
func ambient(gate Guard) *symbol { return newSymbol(root{provenance: fromAmbient, gate: &gate}) }

// context makes an object on which middleware leaves values for the handler.
func (r *request) context(fields map[string]value) *object {
	o := record(fields)
	o.isRequest = true
	o.rest.initial = one(ambient(doubtful(r.from.span(), "code that was not found puts a verified caller on the request")))
	return o
}

// web makes the platform's Request, with the fields that Node.js and Next.js add.
func (r *request) web() value {
	body := function(gives(r.sent("body")))
	o := r.context(map[string]value{
		"method": r.sent("method"), "url": r.sent("url"), "nextUrl": r.sent("url"), "headers": r.sent("headers"), "cookies": r.sent("cookies"),
		"body": r.sent("body"), "json": body, "text": body, "formData": body, "arrayBuffer": body, "blob": body,
		"query": r.sent("url", "searchParams"), "params": r.sent("params"), "file": r.sent("file"), "files": r.sent("files"),
		"path": r.sent("url", "pathname"), "originalUrl": r.sent("url", "pathname"), "ip": r.sent("ip"), "signal": one(computed),
	})
	header := function(func(m *machine, call *invocation) value { return m.read(r.input.member("headers"), call) })
	o.define("get", header, place{})
	o.define("header", header, place{})
	o.define("clone", function(gives(one(o))), place{})
	return one(o)
}

// arguments are those of an action, which are all the caller's to choose.
func (r *request) arguments() []value {
	args := make([]value, maxInjected)
	for i := range args {
		args[i] = r.sent(fmt.Sprintf("argument %d", i+1))
	}
	return args
}

// setHeader lets middleware hand a value to the handler in a header.
func (r *request) setHeader(m *machine, call *invocation) value {
	if name, ok := call.arg(0).text(); ok && r.inMiddleware {
		m.store(r.sent("headers"), strings.ToLower(name), call.arg(1), call.place)
	}
	return nothing
}

// A nodeResponse is the res of Node.js. Calling it does not end the handler.
type nodeResponse struct{ locals value }

func (n *nodeResponse) member(_ *machine, name string) value {
	if name == "locals" {
		return n.locals
	}
	return one(computed)
}

func (n *nodeResponse) respond(m *machine, call *invocation) value {
	m.expose(Returned, call.args...)
	m.runCallbacks(call, unknown)
	return one(n)
}

// through runs middleware, and goes on along the paths on which it calls next.
// It returns what next was given.
func (m *machine) through(middleware value, args func(next value) []value) value {
	r := m.request
	if s, ok := first[*symbol](middleware); ok && len(s.callbacks) == 0 {
		m.throughPackage(s)
		return nothing
	}
	var passed []outcome
	next := function(func(m *machine, call *invocation) value {
		m.noteEffect()
		// Express takes next(error) as a refusal.
		if arg := call.arg(0); arg.any(func(t thing) bool { return !isError(t) }) {
			passed = append(passed, m.outcome(arg.filter(func(t thing) bool { return !isError(t) })))
		}
		return one(onward)
	})
	start, outerNext, wasInMiddleware := m.state, r.next, r.inMiddleware
	r.next, r.inMiddleware, r.undecided = next[0].thing, true, false
	m.await(m.invoke(middleware, r.from, args(next)...))
	r.next, r.inMiddleware = outerNext, wasInMiddleware
	if len(passed) == 0 {
		m.state = start
		m.assume(m.proof(doubtful(m.placeOf(middleware), "this middleware, which was not seen to pass requests on, checks the caller")))
		return nothing
	}
	return m.passOn(middleware, passed)
}

// throughPackage passes middleware that cannot be read, such as a body parser.
func (m *machine) throughPackage(s *symbol) {
	name := strings.TrimPrefix(s.module, unresolvedMark) + " " + s.path()
	if !notAGate.has(name) && (gateName.has(name) || strings.HasPrefix(s.module, unresolvedMark)) {
		unless := fmt.Sprintf("the middleware from %q, which could not be followed, checks the caller", strings.TrimPrefix(s.module, unresolvedMark))
		m.assume(m.proof(doubtful(m.placeOf(one(s)), unless)))
	}
}

func isError(t thing) bool {
	o, isObject := t.(*object)
	s, isSymbol := t.(*symbol)
	return t == failure || isObject && o.class != nil || isSymbol && s.provenance == fromPackage
}

// passOn joins the paths on which middleware let the request through. If it
// checks the caller for some paths, and this one could not be told, that is a doubt.
func (m *machine) passOn(middleware value, passed []outcome) value {
	checks := slices.ContainsFunc(passed, func(o outcome) bool { return o.facts.proves(GuardUnknown) })
	given := m.merge(passed...)
	if checks && m.request.undecided {
		m.assume(m.proof(doubtful(m.placeOf(middleware), "this middleware, whose test of the path could not be worked out, covers the route")))
	}
	return given
}

// before runs middleware that lets a request through by not answering it.
func (m *machine) before(middleware value, args ...value) {
	r, start := m.request, m.state
	r.inMiddleware, r.undecided = true, false
	answer := m.await(m.invoke(middleware, r.from, args...))
	r.inMiddleware = false
	var passed []outcome
	for _, o := range answer {
		if s := m.state; o.thing != response && o.thing != failure && !m.dead {
			s.assume(o.given)
			passed = append(passed, outcome{state: s})
		}
	}
	if m.passOn(middleware, passed); m.dead {
		m.state = start
		m.assume(m.proof(doubtful(m.placeOf(middleware), "this middleware, which was not seen to pass requests on, checks the caller")))
	}
}

// mayHaveRun notes the guard of code that a caller can get around. It becomes a
// doubt about each call that has a weaker one.
func (m *machine) mayHaveRun(guard Guard, unless string) {
	if guard.Kind > max(GuardSession, m.request.avoidable.Kind) {
		m.request.avoidable = Guard{Kind: guard.Kind, Doubt: finding.Place{At: guard.At, Message: unless}}
	}
}

// callPath lists the calls that lead from the entry point to the running code.
func (m *machine) callPath() []finding.Place {
	var path []finding.Place
	for f := m.frame; f != nil; f = f.caller {
		if f.function == nil || f.from.node == nil || f.from.node == m.request.from.node {
			continue
		}
		message := "calls a function"
		if f.function.name != "" {
			message = "calls " + f.function.name
		}
		path = append(path, finding.Place{At: f.from.span(), Message: message})
	}
	slices.Reverse(path)
	return path
}

// placeOf returns where a function is written or made, or else the entry point.
func (m *machine) placeOf(function value) source.Span {
	if c, ok := first[*closure](function); ok {
		return c.place().span()
	}
	if s, ok := first[*symbol](function); ok && s.at.IsValid() {
		return s.at
	}
	return m.request.from.span()
}

// servePerMethod runs a handler that takes every method once for each that it
// tells apart, so that each is an entry point of its own.
func (m *machine) servePerMethod(mod *module, at script.Range, entry Entry, handle func(*request) value) {
	r := m.serve(mod, at, entry, handle)
	methods := slices.DeleteFunc(slices.Clone(httpMethods), func(method string) bool {
		return method == "OPTIONS" || method == "HEAD" || r.input.member("method").tests[text(method)] == nil
	})
	if entry.Method != "ANY" || len(methods) == 0 {
		return
	}
	all := m.entries[len(m.entries)-1]
	m.entries = m.entries[:len(m.entries)-1]
	var reached []*Call
	for _, entry.Method = range methods {
		for _, use := range m.serve(mod, at, entry, handle).uses {
			reached = append(reached, use.Call)
		}
	}
	// What is left is run by the methods that it does not name.
	all.Uses = slices.DeleteFunc(all.Uses, func(use *Use) bool { return slices.Contains(reached, use.Call) })
	if len(all.Uses) > 0 {
		m.entries = append(m.entries, all)
	}
}
