package app

import "slices"

// A promise is the result of code that has run but has not been awaited. What
// it proved, and what it threw, count only from the await: a guard that is not
// awaited stops nobody.
type promise struct {
	// value is empty when the promise always rejects.
	value  value
	proved facts
	thrown []outcome
}

// postpone turns what has happened since start into a promise.
func (m *machine) postpone(start state, thrown int, result value) value {
	p := &promise{thrown: slices.Clone(m.thrown[thrown:])}
	m.thrown = m.thrown[:thrown]
	if m.dead {
		m.state = start
	} else {
		p.value, p.proved = result, m.facts.without(start.facts)
		m.facts = start.facts
	}
	return one(p)
}

// promised runs code as an async function would.
func (m *machine) promised(run func() value) value {
	start, thrown := m.state, len(m.thrown)
	return m.postpone(start, thrown, m.await(run()))
}

func isAwaitable(t thing) bool { return is[*promise](t) || is[*query](t) }

func (m *machine) await(v value) value {
	if m.dead || !v.any(isAwaitable) {
		return v
	}
	return m.each(v, func(t thing) value {
		switch t := t.(type) {
		case *query:
			return m.execute(t)
		case *promise:
			for _, rejected := range t.thrown {
				m.thrown = append(m.thrown, outcome{state{facts: m.facts.and(rejected.facts), writes: m.writes}, rejected.value})
			}
			m.dead = len(t.value) == 0
			m.assume(t.proved)
			return t.value
		}
		return one(t)
	})
}

// promiseMethod runs then, catch and finally.
func (m *machine) promiseMethod(call *invocation) value {
	var fulfilled, rejected value
	switch call.method {
	case "then":
		fulfilled, rejected = call.arg(0), call.arg(1)
	case "catch":
		rejected = call.arg(0)
	case "finally":
		m.aside(func() value { return m.invoke(call.arg(0), call) })
		return call.this
	default:
		return nil
	}
	return m.promised(func() value {
		thrown := len(m.thrown)
		start := m.outcome(one(failure))
		v := m.await(call.this)
		failures := append(slices.Clone(m.thrown[thrown:]), start)
		if rejected.any(isFunction) {
			m.thrown = m.thrown[:thrown]
		}
		if fulfilled.any(isFunction) {
			v = m.await(m.invoke(fulfilled, call, v))
		}
		if !rejected.any(isFunction) {
			return v
		}
		succeeded := m.outcome(v)
		caught := m.merge(failures...)
		m.recovering(succeeded.facts, func() { v = m.await(m.invoke(rejected, call, caught)) })
		return m.merge(succeeded, m.outcome(v))
	})
}

func promiseAll(m *machine, call *invocation) value {
	return m.promised(func() value {
		elements, ok := m.elements(call.arg(0))
		if !ok {
			results := m.mapList(call.arg(0), m.await)
			// A check is left out of such a list when there is nothing to check.
			for _, o := range m.items(call.arg(0)) {
				if p, ok := o.thing.(*promise); ok {
					m.assume(p.proved.ties())
				}
			}
			return results
		}
		results := make([]value, len(elements))
		for i, e := range elements {
			results[i] = m.await(e)
		}
		return one(m.listOf(results...))
	})
}

func promiseAllSettled(m *machine, call *invocation) value {
	return m.mapList(call.arg(0), func(v value) value {
		settled := m.aside(func() value {
			return one(record(map[string]value{"status": one(text("fulfilled")), "value": m.await(v)}))
		})
		return m.union(settled, one(record(map[string]value{"status": one(text("rejected")), "reason": one(failure)})))
	})
}

// promiseRace takes the first promise to win: the others are timeouts.
func promiseRace(m *machine, call *invocation) value {
	if racers, ok := m.elements(call.arg(0)); ok && len(racers) > 0 {
		return racers[0]
	}
	return m.items(call.arg(0))
}

func newPromise(m *machine, call *invocation) value {
	return m.promised(func() value {
		var resolved []outcome
		resolve := function(func(m *machine, call *invocation) value {
			resolved = append(resolved, m.outcome(call.arg(0)))
			return nothing
		})
		start := m.state
		m.invoke(call.arg(0), call, resolve, function(func(m *machine, call *invocation) value { return m.throw(call.arg(0)) }))
		if len(resolved) == 0 {
			m.state = start
			return unknown
		}
		return m.merge(resolved...)
	})
}
