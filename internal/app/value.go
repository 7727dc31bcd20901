package app

import (
	"slices"
	"strconv"
)

// maxOptions bounds the options of a value. Past it they are blended into one.
const maxOptions = 32

// A thing is one abstract JavaScript value: a text, a literal, a *symbol, an
// *object, a *list, a *closure, a *promise, or what a library makes. All are comparable.
type thing any

type (
	// A text is a string whose content is known.
	text string
	// A literal is a number, a boolean, null or undefined, or one of the marks below.
	literal string
)

const (
	null      literal = "null"
	undefined literal = "undefined"
	yes       literal = "true"
	no        literal = "false"
	zero      literal = "0"
	// positive is some number above zero.
	positive literal = "positive"
	// anything is a value of which nothing is known.
	anything literal = "anything"
	// computed is a value that the server made up, such as the time.
	computed literal = "computed"
	// failure is an error, and whatever is read from one.
	failure literal = "failure"
	// response is an HTTP response. What it holds was exposed when it was made.
	response literal = "response"
	// onward is the response by which middleware lets a request through.
	onward literal = "onward"
	// absent is a field that was deleted, or a filter that was not applied.
	absent literal = "absent"
)

// An option is a thing that a value may be, and what holds when it is.
type option struct {
	thing thing
	given facts
}

// A value is everything that an expression may give. Nobody changes it.
type value []option

var (
	unknown     = one(anything)
	nothing     = one(undefined)
	trueOrFalse = value{{thing: yes}, {thing: no}}
)

func one(t thing) value { return value{{thing: t}} }

func boolean(b bool) value {
	if b {
		return trueOrFalse[:1:1]
	}
	return trueOrFalse[1:]
}

// given adds facts to each option, and drops those that they rule out.
func (v value) given(fs facts) value {
	if len(fs) == 0 || len(v) == 0 {
		return v
	}
	out := make(value, 0, len(v))
	for _, o := range v {
		if !fs.contradicts(o.given) {
			out = append(out, option{o.thing, o.given.and(fs)})
		}
	}
	return out
}

// possible drops the options that the current path rules out.
func (m *machine) possible(v value) value {
	impossible := func(o option) bool { return m.facts.contradicts(o.given) }
	if len(v) > 1 && slices.ContainsFunc(v, impossible) {
		if left := slices.DeleteFunc(slices.Clone(v), impossible); len(left) > 0 {
			return left
		}
	}
	return v
}

func (m *machine) union(a, b value) value {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	if a.covers(b) {
		return a
	}
	all := append(make(value, 0, len(a)+len(b)), a...)
	for _, o := range b {
		if i := slices.IndexFunc(all, func(e option) bool { return e.thing == o.thing }); i >= 0 {
			all[i].given = m.either(all[i].given, o.given)
		} else {
			all = append(all, o)
		}
	}
	if len(all) > maxOptions {
		return m.widen(all)
	}
	return all
}

// plus appends to a value that is being made. Most have one option, which need not be copied.
func (v value) plus(more value) value {
	if len(v) == 0 {
		return slices.Clip(more)
	}
	return append(v, more...)
}

// covers reports whether v has each of another's options, on no further condition.
func (v value) covers(other value) bool {
	if len(other) > len(v) || len(v) > maxOptions {
		return false
	}
	for _, o := range other {
		i := slices.IndexFunc(v, func(e option) bool { return e.thing == o.thing })
		if i < 0 || len(v[i].given) > 0 && !slices.Equal(v[i].given, o.given) {
			return false
		}
	}
	return true
}

// widen keeps the first options and blends the others, with what they all prove.
func (m *machine) widen(v value) value {
	kept, rest := v[:maxOptions/2:maxOptions/2], v[maxOptions/2:]
	return append(kept, option{m.blend(rest)[0].thing, m.common(rest)})
}

// common returns what holds whichever option a value takes.
func (m *machine) common(v value) facts {
	if len(v) == 0 {
		return nil
	}
	fs := v[0].given
	for _, o := range v[1:] {
		fs = m.either(fs, o.given)
	}
	if len(v) == 2 {
		fs = fs.and(m.implication(v[0].given, v[1].given)).and(m.implication(v[1].given, v[0].given))
	}
	return fs
}

// flatMap replaces each option by what step makes of it. step runs no code.
func (m *machine) flatMap(v value, step func(thing) value) value {
	var out value
	for _, o := range v {
		out = m.union(out, step(o.thing).given(o.given))
	}
	if len(out) == 0 {
		return unknown
	}
	return out
}

func (v value) filter(keep func(thing) bool) value {
	drop := func(o option) bool { return !keep(o.thing) }
	if !slices.ContainsFunc(v, drop) {
		return v
	}
	return slices.DeleteFunc(slices.Clone(v), drop)
}

func (v value) any(test func(thing) bool) bool {
	return slices.ContainsFunc(v, func(o option) bool { return test(o.thing) })
}

func (v value) may(t thing) bool { return v.any(func(e thing) bool { return e == t }) }

// present drops null and undefined.
func (v value) present() value { return v.filter(func(t thing) bool { return !isNullish(t) }) }

func isNullish(t thing) bool { return t == null || t == undefined || t == absent }

func is[T any](t thing) bool {
	_, ok := t.(T)
	return ok
}

// first returns the first option of a type.
func first[T any](v value) (T, bool) {
	for _, o := range v {
		if t, ok := o.thing.(T); ok {
			return t, true
		}
	}
	var none T
	return none, false
}

// text returns the string that the value certainly is.
func (v value) text() (string, bool) {
	if len(v) != 1 {
		return "", false
	}
	t, ok := v[0].thing.(text)
	return string(t), ok
}

// texts lists the strings that the value may be.
func (v value) texts() []string {
	var all []string
	for _, o := range v {
		if t, ok := o.thing.(text); ok {
			all = append(all, string(t))
		}
	}
	return all
}

func number(t thing) (float64, bool) {
	l, ok := t.(literal)
	if !ok || l == "" || l[0] > '9' {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(l), 64)
	return n, err == nil
}

func integer(n int) value { return one(literal(strconv.Itoa(n))) }

// isConstant reports whether a thing is one known string, number or keyword.
func isConstant(t thing) bool {
	_, isNumber := number(t)
	return isNumber || is[text](t) || t == yes || t == no || isNullish(t)
}
