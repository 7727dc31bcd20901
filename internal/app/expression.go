package app

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

// eval never returns an empty value.
func (m *machine) eval(n *script.Node) value {
	if n == nil {
		return nothing
	}
	if m.dead {
		m.revive(n)
		return nothing
	}
	if !m.spend() {
		return unknown
	}
	v := m.evalBare(n)
	if n.Has(script.Awaited) {
		v = m.await(v)
	}
	if len(v) == 0 {
		return unknown
	}
	return v
}

func (m *machine) evalBare(n *script.Node) value {
	switch n.Kind {
	case script.Name:
		return m.lookup(n)
	case script.This:
		if c := m.scope.find(thisName); c != nil {
			return c.initial
		}
	case script.String:
		return constant(m.strings, n.Text, func(s string) thing { return text(s) })
	case script.Literal:
		return constant(m.literals, n.Text, func(s string) thing { return literal(s) })
	case script.Regexp:
		return one(regex(n.Text))
	case script.Template:
		return m.concat(m.evalAll(n.Kids)...)
	case script.Object:
		return m.object(n)
	case script.Array:
		return m.array(n.Kids)
	case script.Member:
		return m.member(m.receiver(n), n.Text)
	case script.Index:
		return m.index(m.receiver(n), m.eval(n.Kids[1]))
	case script.Call, script.New, script.Tagged:
		return m.evalCall(n)
	case script.Require:
		return m.require(n)
	case script.Function:
		return m.closure(n)
	case script.Class:
		return m.class(n)
	case script.Unary:
		return m.unary(n)
	case script.Binary:
		return m.binary(n, n.Text)
	case script.Assign:
		return m.assign(n)
	case script.Conditional:
		return m.branch(m.eval(n.Kids[0]), func() value { return m.eval(n.Kids[1]) }, func() value { return m.eval(n.Kids[2]) })
	case script.Element:
		return m.element(n)
	case script.Opaque, script.Spread:
		return m.opaque(n)
	}
	return unknown
}

// constant makes each constant's value once: most of what is evaluated is one.
func constant(known map[string]value, spelling string, made func(string) thing) value {
	v := known[spelling]
	if v == nil {
		spelling = strings.Clone(spelling) // or a server would keep each version of the file
		v = one(made(spelling))
		known[spelling] = v
	}
	return v
}

func (m *machine) opaque(n *script.Node) value {
	last := one(computed)
	for _, kid := range n.Kids {
		if kid != nil && kid.Kind >= script.Block {
			m.exec(kid)
		} else {
			last = m.eval(kid)
		}
	}
	return last
}

func (m *machine) evalAll(nodes []*script.Node) []value {
	values := make([]value, len(nodes))
	for i, n := range nodes {
		values[i] = m.eval(n)
	}
	return values
}

func (m *machine) lookup(n *script.Node) value {
	if c := m.scope.find(n.Text); c != nil {
		return m.possible(m.get(c))
	}
	if v := m.topLevel(m.scope.module, n.Text); v != nil {
		return m.possible(v)
	}
	return m.global(n.Text)
}

// receiver evaluates the x of x.y. Reading from null throws, so `user.id` stops
// a caller who has no user as surely as a test does.
func (m *machine) receiver(n *script.Node) value {
	v := m.eval(n.Kids[0])
	if isOptionalChain(n) {
		return v
	}
	return m.dereference(v)
}

func (m *machine) dereference(v value) value {
	present := v.present()
	if len(present) == 0 {
		return unknown // set by code that was not run
	}
	if len(present) < len(v) {
		m.assume(m.common(present))
	}
	return present
}

func isOptionalChain(n *script.Node) bool {
	for ; n.Is(script.Member) || n.Is(script.Index) || n.Is(script.Call); n = n.Kids[0] {
		if n.Has(script.Optional) {
			return true
		}
	}
	return false
}

func (m *machine) object(n *script.Node) value {
	o := newObject(len(n.Kids))
	for _, kid := range n.Kids {
		v := m.eval(kid.Kids[0])
		switch {
		case kid.Is(script.Spread):
			m.spread(o, v)
		case len(kid.Kids) > 1:
			m.storeAt(one(o), m.eval(kid.Kids[1]), v, m.here(kid))
		default:
			if f, ok := first[*closure](v); ok && kid.Has(script.Getter) {
				v = one(getter{f})
			} else if ok && kid.Kids[0].Is(script.Function) {
				f.home, f.name = one(o), kid.Text
			}
			o.define(kid.Text, v, m.here(kid))
		}
	}
	return one(o)
}

func (m *machine) array(elements []*script.Node) value {
	var values []value
	exact := true
	for _, n := range elements {
		v := m.eval(n)
		if !n.Is(script.Spread) {
			values = append(values, v)
		} else if known, ok := m.elements(v); ok {
			values = append(values, known...)
		} else {
			values, exact = append(values, m.items(v)), false
		}
	}
	l := m.listOf(values...)
	l.exact = exact
	return one(l)
}

func (m *machine) unary(n *script.Node) value {
	if target := n.Kids[0]; n.Text == "delete" && target.Is(script.Member) {
		m.store(m.eval(target.Kids[0]), target.Text, one(absent), m.here(target))
		return trueOrFalse
	} else if n.Text == "delete" && target.Is(script.Index) {
		m.storeAt(m.eval(target.Kids[0]), m.eval(target.Kids[1]), one(absent), m.here(target))
		return trueOrFalse
	}
	v := m.eval(n.Kids[0])
	switch n.Text {
	case "!":
		return m.not(v)
	case "void":
		return nothing
	case "typeof":
		return m.flatMap(v, typeOf)
	case "-":
		if _, ok := number(v[0].thing); ok && len(v) == 1 {
			return one("-" + v[0].thing.(literal))
		}
		return m.difference(v)
	case "+":
		return v
	}
	return m.blend(v)
}

func typeOf(t thing) value {
	_, isNumber := number(t)
	switch {
	case is[text](t):
		return one(text("string"))
	case t == undefined:
		return one(text("undefined"))
	case t == yes, t == no:
		return one(text("boolean"))
	case isNumber, t == positive:
		return one(text("number"))
	case is[*closure](t), is[*native](t):
		return one(text("function"))
	case t == anything:
		return unknown
	case is[*symbol](t), t == computed, t == failure:
		return one(someType)
	}
	return one(text("object"))
}

// someType is the type of a value that exists, whichever it is.
const someType literal = "some type"

func (m *machine) binary(n *script.Node, operator string) value {
	left := m.eval(n.Kids[0])
	if operator == "&&" || operator == "||" || operator == "??" {
		return m.logical(operator, left, n.Kids[1])
	}
	right := m.eval(n.Kids[1])
	switch operator {
	case "+":
		if left.any(isString) || right.any(isString) {
			return m.concat(left, right)
		}
	case "-":
		return m.difference(left, right)
	case "==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "instanceof":
		return m.compare(operator, left, right, m.here(n))
	}
	return m.blend(left, right)
}

func (m *machine) difference(operands ...value) value {
	v := m.blend(operands...)
	if s, ok := first[*symbol](v); ok {
		s.subtracts = true
	}
	return v
}

// isString reports whether a thing is known to be one. Adding any others may be a sum.
func isString(t thing) bool {
	s, ok := t.(*symbol)
	return is[text](t) || ok && (s.parent == nil && s.pattern != "" || s.serialized != nil || s.isSetting())
}

func (m *machine) logical(operator string, left value, right *script.Node) value {
	var kept, passed value
	switch operator {
	case "&&":
		passed, kept = m.split(left)
		// The falsy side of a symbol holds none of its data.
		kept = m.falsified(kept)
	case "||":
		kept, passed = m.split(left)
	default:
		kept, passed = m.splitNullish(left)
	}
	start := m.state
	m.enter(kept)
	short := m.outcome(kept)
	m.state = start
	m.enter(passed)
	long := m.outcome(m.eval(right))
	// `process.env.KEY ?? ""` is the variable: a deployment sets what it needs.
	if s, ok := first[*symbol](left); ok && operator != "&&" && s.provenance == fromEnv && !long.dead && !long.value.any(isDecision) {
		m.state = start
		return left
	}
	return m.merge(short, long)
}

func isDecision(t thing) bool {
	s, ok := t.(*symbol)
	return t == yes || t == no || ok && s.provenance != fromEnv && s.provenance != fromPackage
}

func (m *machine) falsified(v value) (out value) {
	for _, o := range v {
		if !isConstant(o.thing) {
			o.thing = undefined
		}
		out = m.union(out, value{o})
	}
	return out
}

// concat joins strings. What is not constant leaves a Hole in the pattern.
func (m *machine) concat(parts ...value) value {
	patterns := []string{""}
	var holes []value
	for _, part := range parts {
		spellings, inner := spell(part)
		if len(patterns)*len(spellings) > maxOptions/4 {
			spellings, inner = []string{Hole}, []value{part}
		}
		holes = append(holes, inner...)
		var longer []string
		for _, pattern := range patterns {
			for _, spelling := range spellings {
				longer = append(longer, pattern+spelling)
			}
		}
		if patterns = longer; len(patterns[0]) > maxTextLength {
			return m.blend(parts...)
		}
	}
	if len(holes) > 0 {
		if len(holes) == 1 && patterns[0] == Hole && len(patterns) == 1 {
			return holes[0]
		}
		return one(newSymbol(root{parts: m.sources(parts...), pattern: patterns[len(patterns)-1], holes: holes}))
	}
	var out value
	for _, pattern := range patterns {
		out = m.union(out, one(text(pattern)))
	}
	return out
}

// maxTextLength stops a string that doubles at every step.
const maxTextLength = 1 << 16

// spell returns the strings that a value may be, and the values of their holes.
func spell(v value) (spellings []string, holes []value) {
	if all := v.texts(); len(all) == len(v) {
		return all, nil
	}
	if s, ok := first[*symbol](v); ok && len(v) == 1 && s.parent == nil && strings.Contains(s.pattern, Hole) {
		return []string{s.pattern}, s.holes
	}
	return []string{Hole}, []value{v}
}

func (m *machine) assign(n *script.Node) value {
	var v value
	if n.Text == "=" {
		v = m.eval(n.Kids[1])
	} else {
		v = m.binary(n, strings.TrimSuffix(n.Text, "="))
	}
	if !m.dead {
		m.bind(n.Kids[0], v, m.reassign)
	}
	return v
}

func (m *machine) reassign(name string, v value) {
	if c := m.scope.find(name); c != nil {
		m.set(c, v)
	} else if b := m.declared(m.scope.module, name); b != nil {
		m.force(m.scope.module, b)
		m.set(&b.cell, v)
	}
}

// bind matches a value against a pattern, and gives each name its part.
func (m *machine) bind(pattern *script.Node, v value, give func(string, value)) {
	if pattern == nil {
		return
	}
	switch pattern.Kind {
	case script.Name:
		give(pattern.Text, v)
	case script.Member:
		m.store(m.eval(pattern.Kids[0]), pattern.Text, v, m.here(pattern))
	case script.Index:
		m.storeAt(m.eval(pattern.Kids[0]), m.eval(pattern.Kids[1]), v, m.here(pattern))
	case script.Assign:
		m.bind(pattern.Kids[0], m.withDefault(v, pattern.Kids[1]), give)
	case script.Property:
		m.bind(pattern.Kids[0], v, give)
	case script.Object:
		m.bindObject(pattern, m.dereference(v), give)
	case script.Array:
		for i, kid := range pattern.Kids {
			if kid.Is(script.Spread) {
				m.bind(kid.Kids[0], v, give)
			} else {
				m.bind(kid, m.index(v, integer(i)), give)
			}
		}
	}
}

func (m *machine) withDefault(v value, fallback *script.Node) value {
	given := v.filter(func(t thing) bool { return t != undefined })
	// What a caller may leave out could also be anything that they choose.
	if len(given) == len(v) {
		return v
	}
	return m.union(given, m.eval(fallback).given(m.common(v.filter(func(t thing) bool { return t == undefined }))))
}

func (m *machine) bindObject(pattern *script.Node, v value, give func(string, value)) {
	for i, kid := range pattern.Kids {
		switch {
		case kid.Is(script.Spread):
			rest := &object{}
			m.spread(rest, v)
			for _, taken := range pattern.Kids[:i] {
				rest.define(taken.Text, one(absent), place{})
			}
			m.bind(kid.Kids[0], one(rest), give)
		case len(kid.Kids) > 1:
			m.bind(kid.Kids[0], m.index(v, m.eval(kid.Kids[1])), give)
		default:
			m.bind(kid.Kids[0], m.member(v, kid.Text), give)
		}
	}
}
