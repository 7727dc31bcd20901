package app

import (
	"fmt"
	"slices"
)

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
		p.value = m.setApart(m.doubtAnswer(p.value, attempted, c, call))
		return v
	}
	return m.setApart(m.doubtAnswer(v, attempted, c, call))
}

// maxSetApart bounds the results of one function that are told apart.
const maxSetApart = 8

// setApart records that a result which passed a check is none of the others.
// Refusals for different reasons share no fact, so testing for "any refusal"
// would otherwise not rule it out.
func (m *machine) setApart(v value) value {
	if len(v) < 2 || len(v) > maxSetApart || len(v) == 2 && v[0].given.contradicts(v[1].given) {
		return v
	}
	apart := slices.Clone(v)
	for i, o := range v {
		if isConstant(o.thing) || len(checksAmong(o.given)) == 0 {
			continue
		}
		test := m.newTest()
		for j := range apart {
			if i == j {
				apart[j].given = apart[j].given.and(facts{test})
			} else {
				apart[j].given = apart[j].given.and(facts{test.opposite})
			}
		}
	}
	return apart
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
