package app

import "github.com/rlsvet/rlsvet/internal/script"

func (m *machine) exec(n *script.Node) {
	if n == nil || !m.spend() {
		return
	}
	if m.dead {
		m.revive(n)
		return
	}
	switch n.Kind {
	case script.Block:
		m.block(n.Kids)
	case script.Declare:
		m.declare(n)
	case script.If:
		m.branch(m.eval(n.Kids[0]), func() value { m.exec(n.Kids[1]); return nil }, func() value { m.exec(n.Kids[2]); return nil })
	case script.Loop:
		m.loop(n)
	case script.ForEach:
		m.forEach(n)
	case script.Switch:
		m.switchOn(n)
	case script.Try:
		m.try(n)
	case script.Return:
		m.leave(&m.frame.returns, m.eval(n.Kids[0]))
	case script.Throw:
		m.throw(m.eval(n.Kids[0]))
	case script.Break:
		m.leave(&m.frame.breaks, nil)
	case script.Continue:
		m.leave(&m.frame.continues, nil)
	default:
		m.eval(n)
	}
}

func (m *machine) leave(exits *[]outcome, v value) {
	*exits = append(*exits, m.outcome(v))
	m.dead = true
}

func (m *machine) block(statements []*script.Node) {
	outer := m.scope
	for _, n := range statements {
		if !n.Is(script.Declare) {
			continue
		}
		if m.scope == outer {
			m.scope = outer.child()
		}
		if n.Text == "function" {
			m.scope.declare(n.Kids[0].Text, m.eval(n.Kids[1]))
		}
	}
	for _, n := range statements {
		m.exec(n)
	}
	if m.scope != outer {
		m.scope.end()
	}
	m.scope = outer
}

func (m *machine) declare(n *script.Node) {
	if n.Text == "function" {
		return
	}
	into := m.scope
	// A var outlives its block, as in `try { var user = … }`.
	for n.Text == "var" && into.parent != nil && !into.isFunction {
		into = into.parent
	}
	m.bind(n.Kids[0], m.named(n.Kids[0], m.eval(n.Kids[1])), into.declare)
}

// branch runs one function where a value is truthy and another where it is not.
func (m *machine) branch(condition value, then, otherwise func() value) value {
	truthy, falsy := m.split(condition)
	start := m.state
	m.enter(truthy)
	taken := m.outcome(then())
	m.state = start
	m.enter(falsy)
	return m.merge(taken, m.outcome(otherwise()))
}

// enter goes on with the path on which a value takes one of these options.
func (m *machine) enter(options value) {
	m.dead = m.dead || len(options) == 0
	m.assume(m.common(options))
}

// loop runs the body once, and takes it that it does run: a loop that checks
// each item leaves none unchecked when there are none.
func (m *machine) loop(n *script.Node) {
	if n.Kids[0] != nil {
		truthy, _ := m.split(m.eval(n.Kids[0]))
		if len(truthy) == 0 {
			m.revive(n.Kids[1])
			return
		}
	}
	m.iterate(1, func(int) { m.exec(n.Kids[1]) })
}

// forEach runs the body for each element of a short list that is known, and
// otherwise once for all that the list may hold.
func (m *machine) forEach(n *script.Node) {
	subject := m.eval(n.Kids[1])
	elements, exact := m.elements(subject)
	if !exact || len(elements) > maxMapped || int(n.End-n.Start)*len(elements) > maxUnrolled {
		elements = []value{m.items(subject)}
	}
	if len(elements) == 0 || len(elements[0]) == 0 {
		m.revive(n.Kids[2])
		return
	}
	start, outer := m.state, m.scope
	m.iterate(len(elements), func(i int) {
		m.scope = outer.child()
		m.bind(n.Kids[0], elements[i], m.scope.declare)
		m.exec(n.Kids[2])
	})
	if m.scope = outer; m.dead && !exact {
		m.state = start
	}
}

// maxUnrolled bounds the bytes of code that repeating a loop's body may come to.
const maxUnrolled = 8000

func (m *machine) iterate(times int, body func(i int)) {
	f := m.frame
	breaks, continues := f.breaks, f.continues
	f.breaks = nil
	for i := 0; i < times && !m.dead; i++ {
		f.continues = nil
		body(i)
		m.merge(append(f.continues, m.outcome(nil))...)
	}
	m.merge(append(f.breaks, m.outcome(nil))...)
	f.breaks, f.continues = breaks, continues
}

func (m *machine) switchOn(n *script.Node) {
	subject := m.eval(n.Kids[0])
	entries := make([]state, len(n.Kids))
	fallback := 0
	for i, c := range n.Kids[1:] {
		if c.Kids[0] == nil {
			fallback = i + 1
			continue
		}
		equal, different := m.split(m.compare("===", subject, m.eval(c.Kids[0]), m.here(c)))
		start := m.state
		m.enter(equal)
		entries[i+1], m.state = m.state, start
		m.enter(different)
	}
	entries[0].dead = true
	entries[fallback] = m.state

	f := m.frame
	breaks := f.breaks
	f.breaks, m.dead = nil, true
	for i, c := range n.Kids[1:] {
		m.merge(m.outcome(nil), outcome{state: entries[i+1]})
		m.block(c.Kids[1:])
	}
	m.merge(append(f.breaks, m.outcome(nil), outcome{state: entries[0]})...)
	f.breaks = breaks
}

func (m *machine) try(n *script.Node) {
	if n.Kids[2] == nil {
		m.exec(n.Kids[0])
	} else {
		m.tryCatch(n)
	}
	if n.Kids[3] != nil && !m.dead {
		m.exec(n.Kids[3])
	} else {
		m.revive(n.Kids[3])
	}
}

func (m *machine) tryCatch(n *script.Node) {
	// Any statement may throw, so the catch block can count on nothing in the try block.
	outerThrown, returned := m.thrown, len(m.frame.returns)
	m.thrown = []outcome{m.outcome(one(failure))}
	m.exec(n.Kids[0])
	finished := m.outcome(nil)
	reached := finished.facts
	if exits := m.frame.returns[returned:]; finished.dead && len(exits) > 0 {
		reached = exits[len(exits)-1].facts
	}
	caught := m.merge(m.thrown...)
	m.thrown = outerThrown

	outer := m.scope
	m.scope = outer.child()
	m.bind(n.Kids[1], caught, m.scope.declare)
	m.recovering(reached, func() { m.exec(n.Kids[2]) })
	m.scope = outer
	m.merge(finished, m.outcome(nil))
}
