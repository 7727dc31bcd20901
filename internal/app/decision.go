package app

import "fmt"

// decide runs a function. If it set out to check the caller and answers yes or
// no, but neither answer proves as much, it decides by something that was not
// followed, such as a table of permissions. Testing its answer is then a doubt.
func (m *machine) decide(c *closure, call *invocation) value {
	outer := m.attempted
	m.attempted = GuardNone
	v := m.run(c, call)
	attempted := min(m.attempted, GuardRole)
	m.attempted = max(outer, m.attempted)
	if attempted < GuardToken || m.request == nil || m.dead || m.facts.proves(attempted) || call.node == nil {
		return v
	}
	if p, ok := first[*promise](v); ok && len(v) == 1 && len(p.value) > 0 {
		p.value = m.doubtAnswer(p.value, attempted, c, call)
		return v
	}
	return m.doubtAnswer(v, attempted, c, call)
}

func (m *machine) doubtAnswer(v value, attempted GuardKind, c *closure, call *invocation) value {
	if c.name == "" || !v.may(yes) && !v.may(no) || v.any(func(t thing) bool { return !isAnswer(t) }) {
		return v
	}
	truthy, falsy := m.split(v)
	if len(truthy) == 0 || len(falsy) == 0 {
		return v
	}
	for _, side := range []value{truthy, falsy} {
		if proved := m.common(side); proved.proves(attempted) || proved.hasTie() || proved.guard().Doubt.Message != "" {
			return v
		}
	}
	test := m.eitherWay(doubtful(call.span(), fmt.Sprintf("%s(), whose decision could not be followed, is enough", c.name)))
	return append(m.as(truthy, yes).given(facts{test}), m.as(falsy, no).given(facts{test.opposite})...)
}

// isAnswer reports whether a thing may be a yes or a no, rather than data.
func isAnswer(t thing) bool {
	if s, ok := t.(*symbol); ok {
		return s.provenance == fromParts || s.provenance == fromRow && s.parent != nil && answerName.has(s.name)
	}
	return t == yes || t == no || t == computed || t == anything || isNullish(t)
}
