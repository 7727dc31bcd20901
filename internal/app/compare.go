package app

import (
	"slices"
	"strings"
)

// split parts a value into the options that may be truthy and those that may be
// falsy, each with what that proves.
func (m *machine) split(v value) (truthy, falsy value) {
	options := m.possible(v)
	for i, o := range options {
		s, isSymbol := o.thing.(*symbol)
		alone := options[i : i+1 : i+1]
		switch {
		case isSymbol && !s.alwaysTruthy():
			test := m.truthOf(s)
			if !m.facts.has(test.opposite) {
				truthy = truthy.plus(alone.given(facts{test}))
			}
			if !m.facts.has(test) {
				falsy = falsy.plus(alone.given(facts{test.opposite}.and(m.nobodys(s)).and(m.pin(s))))
			}
		case o.thing == anything, o.thing == computed:
			truthy, falsy = truthy.plus(alone), falsy.plus(alone)
		case isFalsyConstant(o.thing):
			falsy = falsy.plus(alone)
		default:
			truthy = truthy.plus(alone)
		}
	}
	return truthy, falsy
}

func isFalsyConstant(t thing) bool { return isNullish(t) || t == no || t == zero || t == text("") }

// splitNullish parts a value for the ?? operator.
func (m *machine) splitNullish(v value) (present, missing value) {
	for _, o := range m.possible(v) {
		truthy, falsy := m.split(value{o})
		if isConstant(o.thing) && !isNullish(o.thing) {
			present = append(present, o)
		} else {
			present, missing = append(present, truthy...), append(missing, falsy...)
		}
	}
	return present, missing
}

// alwaysTruthy holds for a row or a user, whose absence is an option of its
// own, and for a string with fixed parts.
func (s *symbol) alwaysTruthy() bool {
	if s.provenance == fromIdentity || s.provenance == fromSession {
		return s.parent == nil || slices.Contains([]string{"id", "sub", "user", "userId", "access_token"}, s.name)
	}
	if s.provenance == fromEnv {
		// Without these the app could reach no database.
		return strings.Contains(s.name, "SUPABASE") && !strings.Contains(s.name, "HOOK") || s.name == "DATABASE_URL"
	}
	return s.sample != "" || s.parent == nil && (s.provenance == fromRow || strings.Trim(s.pattern, Hole) != "")
}

// as returns one thing, with what all the options prove.
func (m *machine) as(options value, t thing) value {
	if len(options) == 0 {
		return nil
	}
	return value{{t, m.common(options)}}
}

func (m *machine) toBoolean(v value) value {
	truthy, falsy := m.split(v)
	return append(m.as(truthy, yes), m.as(falsy, no)...)
}

func (m *machine) not(v value) value {
	truthy, falsy := m.split(v)
	return append(m.as(falsy, yes), m.as(truthy, no)...)
}

// verdict is a boolean that is true when a test passes, and then proves more.
func verdict(test *fact, proved facts) value {
	return value{{yes, facts{test}.and(proved)}, {no, facts{test.opposite}}}
}

func (m *machine) compare(operator string, left, right value, at place) value {
	if positive, negated := strings.CutPrefix(operator, "!"); negated {
		return m.not(m.compare("="+positive, left, right, at))
	}
	m.testAt = at
	left, right = m.possible(left), m.possible(right)
	if !left.any(isNullish) && !right.any(isNullish) || len(left) > 1 && len(right) > 1 {
		examine(left, right)
	}
	if operator[0] == '=' {
		left, right = asManyAs(left, right), asManyAs(right, left)
	}
	// A lookup that found nothing is not taken to match a key that is there.
	isLookup := left.any(is[*symbol]) && right.any(is[*symbol]) && operator[0] == '='
	result := m.flatMap(left, func(a thing) value {
		return m.flatMap(right, func(b thing) value {
			if isLookup && (isFalsyConstant(a) || isFalsyConstant(b)) {
				return boolean(false)
			}
			switch operator {
			case "==":
				if isNullish(a) && isNullish(b) {
					return boolean(true)
				}
				return m.equal(a, b)
			case "===":
				return m.equal(a, b)
			case "in":
				return m.hasKey(b, a)
			case "instanceof":
				return instanceOf(a, b)
			}
			return m.order(operator, a, b)
		})
	})
	if operator[0] == '=' {
		result = m.withFallback(m.withFallback(result, left, right), right, left)
	}
	return m.possible(result)
}

// withFallback ties what was asked for in `asked ?? user.id` when the whole equals
// something of the caller's: it is then either theirs or missing.
func (m *machine) withFallback(equal, v, other value) value {
	if len(v) < 2 || !other.any(is[*symbol]) || m.origin(other, m.facts) != OriginCaller {
		return equal
	}
	var tied facts
	for _, o := range v {
		s, ok := o.thing.(*symbol)
		if !ok || !s.isInput() || s.tests[nil] == nil {
			continue
		}
		if !slices.ContainsFunc(v, func(fallback option) bool { return fallback.thing != s && !fallback.given.has(s.tests[nil].opposite) }) {
			tied = tied.and(m.tie(s))
		}
	}
	if len(tied) == 0 {
		return equal
	}
	same, different := m.split(equal)
	return slices.Concat(same.given(tied), different)
}

// asManyAs takes a count of rows that equals a count of keys to be above zero.
// With no keys, what follows has no row to act on.
func asManyAs(count, other value) value {
	if len(other) != 1 || other[0].thing != computed || !count.may(positive) {
		return count
	}
	return count.filter(func(t thing) bool { return t != zero })
}

func (m *machine) equal(a, b thing) value {
	if is[*symbol](b) && !is[*symbol](a) {
		a, b = b, a
	}
	if s, ok := a.(*symbol); ok {
		return m.symbolEquals(s, b)
	}
	if isConstant(a) && !isConstant(b) {
		a, b = b, a
	}
	n, isNumber := number(b)
	switch {
	case a == anything || b == anything:
		return trueOrFalse
	case a == someType:
		if b == text("undefined") {
			return boolean(false)
		}
		return trueOrFalse
	case a == positive && isNumber && n < 1, b == zero && a == positive:
		return boolean(false)
	case (a == computed || a == failure || a == positive) && isNullish(b):
		return boolean(false)
	case a == computed, b == computed, a == failure, b == failure, a == positive, b == positive:
		return trueOrFalse
	}
	return boolean(a == b)
}

func (m *machine) symbolEquals(s *symbol, other thing) value {
	if o, ok := other.(*symbol); ok {
		if o == s {
			return trueOrFalse
		}
		return m.match(s, o)
	}
	constant, isText := other.(text)
	switch {
	case s.sample != "" && isText:
		return boolean(s.sample == string(constant))
	case isText && s.isLocalTest(string(constant)):
		return m.onLocalHost(m.testAt.span())
	case isNullish(other), other == no, other == text(""):
		// A caller cannot send undefined to match a user that is missing.
		return m.not(one(s))
	case other == yes:
		return m.toBoolean(one(s))
	case other == anything && s.draws((*symbol).isCredential):
		return verdict(m.newTest(), m.proof(m.unsureSecret()))
	case !isConstant(other):
		if test := m.opaqueTest(s); test != nil {
			return verdict(test, nil)
		}
		return trueOrFalse
	}
	return verdict(m.testOf(s, other), nil)
}

func (m *machine) order(operator string, a, b thing) value {
	x, xKnown := number(a)
	y, yKnown := number(b)
	// All that is known of a positive number is that it is at least 1.
	if a == positive && yKnown && (y < 1 || y == 1 && (operator == "<" || operator == ">=")) {
		x, xKnown = 1, true
	}
	if isNullish(a) && yKnown {
		x, xKnown = 0, true
	}
	if xKnown && yKnown {
		return boolean(x < y && operator[0] == '<' || x > y && operator[0] == '>' || x == y && len(operator) == 2)
	}
	if s, ok := first[*symbol](m.blend(one(a), one(b))); ok {
		if test := m.opaqueTest(s); test != nil {
			return verdict(test, nil)
		}
	}
	return trueOrFalse
}

func (m *machine) hasKey(container, key thing) value {
	name, known := key.(text)
	switch t := container.(type) {
	case *object:
		if f := t.field(string(name)); known && f != nil {
			return m.flatMap(m.get(&f.cell), func(t thing) value { return boolean(t != absent) })
		}
		if known && len(m.get(&t.rest)) == 0 && t.class == nil {
			return boolean(false)
		}
	case literal:
		if known && (t == response || t == onward) {
			return boolean(memberOfLiteral(t, string(name)).may(failure))
		}
	case *symbol:
		if known && t.parent == nil && t.provenance == fromIdentity && name == "error" {
			return boolean(false)
		}
	}
	return trueOrFalse
}

func instanceOf(t, constructor thing) value {
	name := ""
	if s, ok := constructor.(*symbol); ok {
		name = s.path()
	}
	isResponse := strings.HasSuffix(name, "Response")
	switch t := t.(type) {
	case *object:
		return boolean(t.class.extends(constructor))
	case *symbol:
		if isResponse && t.provenance != fromPackage && t.provenance != fromParts || t.provenance == fromIdentity || t.provenance == fromRow {
			return boolean(false)
		}
		return trueOrFalse
	case literal:
		if t == anything || t == computed || t == failure && !isResponse {
			return trueOrFalse
		}
		return boolean(isResponse && (t == response || t == onward))
	}
	return boolean(false)
}
