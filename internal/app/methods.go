package app

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
)

// builtinMethod runs a method that JavaScript or the web platform gives a
// thing. It returns nil for any other.
func (m *machine) builtinMethod(t thing, call *invocation) value {
	switch t := t.(type) {
	case text:
		return m.textMethod(string(t), call)
	case regex:
		return m.regexMethod(t, call)
	case *list:
		return m.listMethod(call)
	case *promise:
		return m.promiseMethod(call)
	case *closure, *native:
		return m.functionMethod(call)
	case *symbol:
		if t.assigned[call.method] == nil {
			return m.symbolMethod(t, call)
		}
	case *object:
		if t.field(call.method) == nil && t.class == nil {
			return m.promiseMethod(call)
		}
	case literal:
		if t == failure && call.method == "set" && m.request != nil {
			return m.request.setHeader(m, call)
		}
		if t == anything {
			return nil
		}
		return m.promiseMethod(call)
	}
	return nil
}

var (
	// readers give the part of a request that their argument names, or all of it.
	readers = []string{"get", "getAll", "param", "query", "queries", "header"}
	// cleaners give back the same value in another form.
	cleaners = []string{
		"trim", "trimStart", "trimEnd", "toString", "toLowerCase", "toUpperCase", "normalize", "valueOf", "clone",
		"replace", "replaceAll", "slice", "substring", "substr", "padStart", "padEnd", "entries", "values", "toObject",
	}
	searches = []string{"includes", "startsWith", "endsWith", "has"}
)

func (m *machine) symbolMethod(s *symbol, call *invocation) value {
	if s.provenance == fromPackage && (s.parent != nil || len(s.parts) == 0) || s.provenance == fromAmbient {
		if call.method == "then" || call.method == "catch" {
			return m.promiseMethod(call)
		}
		if s.provenance == fromPackage && len(s.parts) > 0 && slices.Contains([]string{"toLowerCase", "toUpperCase", "trim"}, call.method) {
			return one(s)
		}
		return nil
	}
	if s.sample != "" {
		if v := m.sampleMethod(s, call); v != nil {
			return v
		}
	}
	switch {
	case slices.Contains(readers, call.method) && s.provenance != fromPackage:
		return m.read(s, call)
	case call.method == "set" && s.isInput():
		m.storeAt(one(s), m.headerName(s, call.arg(0)), call.arg(1), call.place)
		return nothing
	case slices.Contains(cleaners, call.method):
		return one(s)
	case slices.Contains(searches, call.method):
		return m.contains(s, call)
	case call.method == "indexOf":
		return m.position(m.contains(s, call))
	case call.method == "split" && (s.provenance == fromEnv || s.isStoredSetting()):
		return one(s)
	case call.method == "split" && s.isInput():
		return one(newSymbol(root{provenance: fromRequest, parts: m.sources(one(s))}).like(s))
	}
	if v := m.promiseMethod(call); v != nil {
		return v
	}
	if v := m.listMethod(call); v != nil || s.provenance == fromPackage {
		return v
	}
	return m.callUnknown(call)
}

// like gives a symbol the name of the one that it was cut from.
func (s *symbol) like(whole *symbol) *symbol {
	s.name, s.credential = whole.name, whole.credential
	return s
}

func (m *machine) read(s *symbol, call *invocation) value {
	if len(call.args) == 0 {
		return one(s)
	}
	return m.index(one(s), m.headerName(s, call.arg(0)))
}

func (m *machine) headerName(s *symbol, name value) value {
	if spelled, ok := name.text(); ok && s.name == "headers" {
		return one(text(strings.ToLower(spelled)))
	}
	return name
}

// contains takes finding a value in a symbol for being equal to it.
func (m *machine) contains(s *symbol, call *invocation) value {
	if needle, ok := call.arg(0).text(); ok && s.isLocalTest(needle) {
		return m.onLocalHost(call.span())
	} else if ok && s.isInput() {
		return verdict(m.testOf(s.member(call.method+" "+needle), nil), nil)
	}
	return m.compare("===", one(s), call.arg(0), call.place)
}

// sampleMethod answers questions about the route's own path.
func (m *machine) sampleMethod(s *symbol, call *invocation) value {
	m.noteEffect()
	switch call.method {
	case "startsWith", "endsWith", "includes", "match", "indexOf":
		if v := m.textMethod(s.sample, call); !v.any(is[*symbol]) && !v.may(computed) {
			return v
		}
	case "toLowerCase", "toUpperCase", "toString", "trim":
		return one(s)
	case "replace", "slice", "substring":
		cut := newSymbol(root{provenance: fromRequest, parts: []*symbol{s}})
		if cut.sample, _ = m.textMethod(s.sample, call).text(); cut.sample != "" {
			return one(cut)
		}
	}
	if m.request != nil {
		m.request.undecided = true
	}
	return nil
}

func (m *machine) textMethod(s string, call *invocation) value {
	switch call.method {
	case "trim":
		return one(text(strings.TrimSpace(s)))
	case "toString":
		return one(text(s))
	case "toLowerCase":
		return one(text(strings.ToLower(s)))
	case "toUpperCase":
		return one(text(strings.ToUpper(s)))
	case "match":
		if pattern, ok := first[regex](call.arg(0)); ok {
			return m.flatMap(m.matches(pattern, s), func(t thing) value {
				if t == no {
					return one(null)
				}
				return someOf(one(computed))
			})
		}
	case "replace", "replaceAll":
		if replaced, ok := m.replace(s, call); ok {
			return one(text(replaced))
		}
	case "indexOf":
		if needle, ok := call.arg(0).text(); ok && len(call.args) == 1 {
			return integer(strings.Index(s, needle))
		}
	case "startsWith", "endsWith", "includes", "split":
		return m.flatMap(call.arg(0), func(t thing) value { return m.searchText(s, call.method, t) })
	}
	return m.blend(call.args...)
}

func (m *machine) searchText(s, method string, t thing) value {
	arg, ok := t.(text)
	switch {
	case !ok:
		return m.blend(one(t))
	case method == "startsWith":
		return boolean(strings.HasPrefix(s, string(arg)))
	case method == "endsWith":
		return boolean(strings.HasSuffix(s, string(arg)))
	case method == "includes":
		return boolean(strings.Contains(s, string(arg)))
	}
	var pieces []value
	for _, piece := range strings.SplitN(s, string(arg), maxElements) {
		pieces = append(pieces, one(text(piece)))
	}
	return one(m.listOf(pieces...))
}

func (m *machine) replace(s string, call *invocation) (string, bool) {
	with, ok := call.arg(1).text()
	count := 1
	if call.method == "replaceAll" {
		count = -1
	}
	if old, isText := call.arg(0).text(); ok && isText && len(s)*len(with) < maxTextLength {
		return strings.Replace(s, old, with, count), true
	}
	pattern, isRegex := first[regex](call.arg(0))
	if !ok || !isRegex || m.compile(pattern) == nil || len(s)*len(with) >= maxTextLength {
		return "", false
	}
	if strings.Contains(pattern.flags(), "g") {
		count = -1
	}
	replaced, err := m.compile(pattern).Replace(s, with, -1, count)
	return replaced, err == nil
}

// A regex is the source of a regular expression, with its slashes and flags.
type regex string

// maxMatchTime stops a pattern that backtracks without end.
const maxMatchTime = 100 * time.Millisecond

func (r regex) flags() string { return string(r[strings.LastIndexByte(string(r), '/')+1:]) }

// compile returns nil for a pattern that cannot be compiled. Go's own regexp has
// no lookahead, which most Next.js matchers use.
func (m *machine) compile(r regex) *regexp2.Regexp {
	return remembered(&m.regexes, r, regex.compile)
}

func remembered[K comparable, V any](known *sync.Map, key K, compute func(K) V) V {
	v, found := known.Load(key)
	if !found {
		v, _ = known.LoadOrStore(key, compute(key))
	}
	return v.(V)
}

func (r regex) compile() *regexp2.Regexp {
	end := strings.LastIndexByte(string(r), '/')
	if end < 1 {
		return nil
	}
	options := regexp2.RegexOptions(regexp2.ECMAScript)
	if strings.Contains(r.flags(), "i") {
		options |= regexp2.IgnoreCase
	}
	compiled, err := regexp2.Compile(string(r[1:end]), options)
	if err != nil {
		return nil
	}
	compiled.MatchTimeout = maxMatchTime
	return compiled
}

func (m *machine) matches(r regex, s string) value {
	// The first try also times out if the process is suspended meanwhile.
	for compiled, tries := m.compile(r), 0; compiled != nil && tries < 2; tries++ {
		if matched, err := compiled.MatchString(s); err == nil {
			return boolean(matched)
		}
	}
	return trueOrFalse
}

func newRegExp(m *machine, call *invocation) value {
	if pattern, ok := call.arg(0).text(); ok {
		flags, _ := call.arg(1).text()
		return one(regex("/" + pattern + "/" + flags))
	}
	return m.blend(call.args...)
}

func (m *machine) regexMethod(r regex, call *invocation) value {
	if call.method != "test" {
		return m.blend(call.args...)
	}
	examine(call.arg(0))
	return m.flatMap(call.arg(0), func(t thing) value {
		if s, ok := t.(*symbol); ok && s.sample != "" {
			return m.matches(r, s.sample)
		}
		if s, ok := t.(text); ok {
			return m.matches(r, string(s))
		}
		if s, ok := t.(*symbol); ok {
			if s.isLocalTest(string(r)) {
				return m.onLocalHost(call.span())
			}
			if v := m.matchesStaff(r, s); v != nil {
				return v
			}
		}
		return trueOrFalse
	})
}
