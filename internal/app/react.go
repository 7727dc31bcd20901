package app

import "github.com/rlsvet/rlsvet/internal/script"

// A reactContext is what createContext makes. It holds whatever any provider gives it.
type reactContext struct {
	provided value
	made     *module
	searched bool
}

func (c *reactContext) member(*machine, string) value { return one(c) }

func addReact(l library) {
	l.add("react", "cache useCallback memo forwardRef", firstArgument)
	l.add("react", "useMemo", func(m *machine, call *invocation) value { return m.invoke(call.arg(0), call) })
	l.add("react", "useRef", func(_ *machine, call *invocation) value {
		if call.arg(0).any(is[*client]) {
			return one(record(map[string]value{"current": call.arg(0)}))
		}
		return unknown
	})
	l.add("react", "useState", useState)
	l.add("react", "createContext", func(m *machine, call *invocation) value {
		return one(&reactContext{provided: call.arg(0).filter(is[*client]), made: m.scope.module})
	})
	l.add("react", "useContext use", useContext)
}

// useState keeps a client. Any other state may have been set to anything.
func useState(m *machine, call *invocation) value {
	current := call.arg(0)
	if current.any(isFunction) {
		current = m.aside(func() value { return m.invoke(current, call) })
	}
	if current = current.filter(is[*client]); len(current) == 0 {
		current = unknown
	}
	return one(m.listOf(current, one(computed)))
}

func useContext(m *machine, call *invocation) value {
	c, ok := first[*reactContext](call.arg(0))
	if !ok {
		return m.await(call.arg(0))
	}
	if !c.searched && m.traitsOf(c.made.file.Path).clients {
		c.searched = true
		m.explore(c.made, func(n *script.Node) bool {
			return n.Is(script.Element) && n.Kids[0] != nil && len(n.Kids[1].Kids) == 1 && n.Kids[1].Kids[0].Text == "value"
		})
	}
	if len(c.provided) == 0 {
		return unknown
	}
	return c.provided
}

// element runs JSX. On the server a component runs too, and what it is given is
// sent to the browser. Elsewhere it runs only when it is handed a client.
func (m *machine) element(n *script.Node) value {
	props := m.eval(n.Kids[1])
	children := m.evalAll(n.Kids[2:])
	tag := n.Kids[0]
	if m.search != nil {
		m.search.visit(n)
	}
	if m.request != nil && (tag == nil || m.isClientComponent(tag)) {
		m.expose(Returned, append(children, props)...)
		return one(response)
	}
	isProvider := tag != nil && len(n.Kids[1].Kids) == 1 && n.Kids[1].Kids[0].Text == "value"
	if tag == nil || m.request == nil && !isProvider && !m.holdsClient(props) {
		return one(response)
	}
	component := m.eval(tag)
	if c, ok := first[*reactContext](component); ok {
		c.provided = m.union(c.provided, m.member(props, "value").filter(func(t thing) bool { return m.holdsClient(one(t)) }))
	}
	m.expose(Returned, children...)
	if c, ok := first[*closure](component); ok && (m.request == nil || !c.scope.module.file.HasDirective("use client")) {
		m.aside(func() value {
			rendered := m.await(m.invoke(one(c), &invocation{place: m.here(n)}, props))
			m.expose(Returned, rendered)
			return nil
		})
	} else {
		m.expose(Returned, props)
	}
	return one(response)
}

// isClientComponent tells without parsing its file.
func (m *machine) isClientComponent(tag *script.Node) bool {
	file := m.importedFrom(tag)
	return file != "" && m.traitsOf(file).clientOnly
}

func (m *machine) holdsClient(values ...value) (holds bool) {
	for _, v := range values {
		m.walk(v, nil, 3, func(t thing, _ facts) { holds = holds || is[*client](t) })
	}
	return holds
}
