package app

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/script"
)

// Names under which a function's scope holds what no identifier declares.
const (
	thisName  = "this"
	superName = "super"
)

// A closure is a function of the project's, with the scope that it was made in.
type closure struct {
	node  *script.Node
	scope *scope
	// name is what the code calls it, if anything.
	name string
	// owner is the class whose method it is.
	owner *class
	// home is the object that it is a method of, for a search to call it on.
	home value
}

func (c *closure) place() place { return place{c.scope.module.file, c.node} }

// A native is a function of a library's whose effect is modelled.
type native struct{ run behaviour }

type behaviour func(m *machine, call *invocation) value

func function(run behaviour) value { return one(&native{run}) }

// A callee is a thing of a library's that can be called.
type callee interface {
	call(m *machine, call *invocation) value
}

func (n *native) call(m *machine, call *invocation) value { return n.run(m, call) }

// An invocation is one call with its arguments.
type invocation struct {
	place
	this value
	args []value
	// method is the name after the dot, if there is one.
	method string
}

func (c *invocation) arg(i int) value {
	if i < 0 || i >= len(c.args) {
		return nothing
	}
	return c.args[i]
}

// argPlace is the expression that gives an argument, or else the call.
func (c *invocation) argPlace(i int) place {
	if c.node != nil && c.node.Is(script.Call) && i+1 < len(c.node.Kids) {
		return place{c.file, c.node.Kids[i+1]}
	}
	return c.place
}

// with returns a call from the same place with other arguments.
func (c *invocation) with(args ...value) *invocation { return &invocation{place: c.place, args: args} }

func (m *machine) closure(n *script.Node) value {
	c := &closure{node: n, scope: m.scope, name: n.Text}
	m.scope.capture()
	if m.search != nil {
		m.search.note(c)
	}
	if m.request != nil && n.Has(script.UseServer) {
		m.request.actions = append(m.request.actions, inlineAction{c, m.state})
	}
	return one(c)
}

// named gives a function the name that it is declared under.
func (m *machine) named(pattern *script.Node, v value) value {
	if c, ok := first[*closure](v); ok && c.name == "" && pattern.Is(script.Name) {
		c.name = pattern.Text
	}
	return v
}

func (m *machine) evalCall(n *script.Node) value {
	target := n.Kids[0]
	call := &invocation{place: m.here(n)}
	if configured := m.configured(target); configured != nil {
		call.args = m.arguments(n)
		return configured(m, call)
	}
	if m.search != nil && m.search.skips(m, n) {
		return m.searchArguments(n, call)
	}
	if !target.Is(script.Member) {
		function := m.eval(target)
		call.args = m.arguments(n)
		return m.apply(function, call)
	}
	receiver := m.receiver(target)
	call.args, call.method = m.arguments(n), target.Text
	if m.dead {
		return nothing
	}
	if m.search != nil {
		m.search.visit(n)
	}
	// Whichever of several builders this is, it gets the filter.
	if len(receiver) > 1 && len(receiver.filter(is[*query])) == len(receiver) && !slices.Contains([]string{"then", "catch", "finally"}, call.method) {
		for _, o := range receiver {
			m.callMethod(o.thing, call)
		}
		return receiver
	}
	return m.each(receiver, func(t thing) value { return m.callMethod(t, call) })
}

func (m *machine) arguments(n *script.Node) []value {
	if n.Is(script.Tagged) {
		var fixed []value
		args := []value{nil}
		for i, kid := range n.Kids[1].Kids {
			if i%2 == 0 {
				fixed = append(fixed, one(text(kid.Text)))
			} else {
				args = append(args, m.eval(kid))
			}
		}
		args[0] = one(m.listOf(fixed...))
		return args
	}
	args := make([]value, 0, len(n.Kids)-1)
	for _, kid := range n.Kids[1:] {
		v := m.eval(kid)
		if !kid.Is(script.Spread) {
			args = append(args, v)
		} else if known, ok := m.elements(v); ok {
			args = append(args, known...)
		} else if items := m.items(v); len(items) > 0 {
			args = append(args, items)
		}
	}
	return args
}

// invoke calls a value from the place of another call.
func (m *machine) invoke(function value, from *invocation, args ...value) value {
	return m.apply(function, from.with(args...))
}

func (m *machine) apply(function value, call *invocation) value {
	if m.dead {
		return nothing
	}
	if present := function.present(); len(present) > 0 {
		function = present
	}
	v := m.each(function, func(t thing) value {
		switch t := t.(type) {
		case *closure:
			return m.callClosure(t, call)
		case *class:
			return m.construct(t, call)
		case callee:
			return t.call(m, call)
		case *symbol:
			return m.callSymbol(t, call)
		}
		if isNullish(t) {
			return nothing
		}
		return m.callUnknown(call)
	})
	if len(v) == 0 {
		return nothing
	}
	return v
}

// A responder is a thing that answers calls of its methods itself. It returns
// nil for a method that it does not know.
type responder interface {
	respond(m *machine, call *invocation) value
}

func (m *machine) callMethod(t thing, shared *invocation) value {
	call := *shared
	call.this = one(t)
	if isNullish(t) {
		return nothing
	}
	if r, ok := t.(responder); ok {
		if v := r.respond(m, &call); v != nil {
			return v
		}
	}
	if v := m.builtinMethod(t, &call); v != nil {
		return v
	}
	method := m.memberOf(t, call.method)
	if len(method.present()) == 0 && !call.node.Has(script.Optional) {
		return m.callUnknown(&call)
	}
	return m.apply(method, &call)
}

func (m *machine) run(c *closure, call *invocation) value {
	if !m.canEnter(c) {
		return m.blend(call.args...)
	}
	caller, outer, start, thrown := m.frame, m.scope, m.state, len(m.thrown)
	m.frame = &frame{caller: caller, function: c, from: call.place, file: c.scope.module.file, depth: caller.depth + 1}
	m.scope = c.scope.child()
	m.bindParameters(c, call)
	m.exec(m.bodyOf(c))
	m.leave(&m.frame.returns, nothing)
	exits := m.frame.returns
	if c.node.Has(script.Async) {
		for i, exit := range exits {
			if m.state = exit.state; !m.dead {
				exits[i] = m.outcome(m.await(exit.value))
			}
		}
	}
	result := m.merge(exits...)
	m.scope.end()
	m.frame, m.scope = caller, outer
	if c.node.Has(script.Async) && (call.node == nil || !call.node.Has(script.Awaited)) {
		return m.postpone(start, thrown, result)
	}
	if len(result) == 0 {
		return nothing
	}
	return result
}

// canEnter allows a function twice on the stack, which a wrapper that is used
// at two levels needs, and ends recursion there.
func (m *machine) canEnter(c *closure) bool {
	nested := 0
	for f := m.frame; f != nil; f = f.caller {
		if f.function != nil && f.function.node == c.node {
			if nested++; f.function.scope == c.scope || nested > 3 {
				return false
			}
		}
	}
	if m.frame.depth >= maxCalls && !m.facts.proves(GuardUnknown) {
		m.assume(m.proof(doubtful(c.place().span(), "this function, which is nested too deeply to follow, checks the caller")))
	}
	return m.frame.depth < maxCalls
}

func (m *machine) bindParameters(c *closure, call *invocation) {
	if !c.node.Has(script.Arrow) {
		this := call.this
		if this == nil {
			this = unknown
		}
		m.scope.declare(thisName, this)
		if c.owner != nil {
			m.scope.declare(superName, one(&parentOf{c.owner, this}))
		}
	}
	m.scope.isFunction = true
	for i, param := range c.node.Kids[1:] {
		if param.Is(script.Spread) {
			m.bind(param.Kids[0], one(m.listOf(call.args[min(i, len(call.args)):]...)), m.scope.declare)
			break
		}
		m.bind(param, m.injected(param, call.arg(i)), m.scope.declare)
		if !param.Has(script.Field) {
			continue
		}
		if names := param.Bound(); len(names) == 1 {
			m.store(call.this, names[0], m.scope.own(names[0]).initial, m.here(param))
		}
	}
}

// callWith calls a function with the same value for each of its parameters.
func (m *machine) callWith(function value, from *invocation, arg value) value {
	count := 2
	if c, ok := first[*closure](function); ok {
		count = len(c.node.Kids) - 1
	}
	return m.invoke(function, from, slices.Repeat([]value{arg}, count)...)
}

func isFunction(t thing) bool { return is[*closure](t) || is[callee](t) }

// functionMethod runs bind, call and apply.
func (m *machine) functionMethod(call *invocation) value {
	rest := call.args[min(1, len(call.args)):]
	switch call.method {
	case "call":
		return m.apply(call.this, &invocation{place: call.place, this: call.arg(0), args: rest})
	case "apply":
		args, _ := m.elements(call.arg(1))
		return m.apply(call.this, &invocation{place: call.place, this: call.arg(0), args: args})
	case "bind":
		return function(func(m *machine, later *invocation) value {
			return m.apply(call.this, &invocation{place: later.place, this: call.arg(0), args: slices.Concat(rest, later.args)})
		})
	}
	return nil
}
