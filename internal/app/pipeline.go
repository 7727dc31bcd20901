package app

import "slices"

// A pipeline is a builder that chains middleware before a handler, each of which
// adds to a context by calling next({ ctx }). TanStack Start, next-safe-action
// and zsa all have this form.
type pipeline struct {
	// contextKey and inputKeys are what the library calls the two.
	contextKey string
	inputKeys  []string
	middleware []value
	validates  bool
	handler    value
}

func startsPipeline(contextKey string, inputKeys ...string) behaviour {
	return func(*machine, *invocation) value { return one(&pipeline{contextKey: contextKey, inputKeys: inputKeys}) }
}

func (p *pipeline) respond(m *machine, call *invocation) value {
	next := *p
	next.middleware = slices.Clip(p.middleware)
	switch call.method {
	case "use", "useValidated", "server":
		next.middleware = append(next.middleware, call.arg(0))
	case "middleware":
		all, _ := m.elements(call.arg(0))
		next.middleware = append(next.middleware, all...)
	case "schema", "inputSchema", "input", "validator", "inputValidator":
		// TanStack's validator is often a function that only gives the input a type.
		c, isClosure := first[*closure](call.arg(0))
		next.validates = !isClosure || !m.returnsItsArgument(c)
	case "define":
		return call.arg(0)
	case "action", "stateAction", "handler":
		next.handler = call.arg(0)
	}
	return one(&next)
}

func (m *machine) returnsItsArgument(c *closure) bool {
	body := m.bodyOf(c).Kids
	return len(c.node.Kids) > 1 && len(body) == 1 && len(body[0].Kids) == 1 && body[0].Kids[0].Dotted() == c.node.Kids[1].Dotted()
}

func (p *pipeline) call(m *machine, call *invocation) value {
	if m.request == nil || p.handler == nil {
		return unknown
	}
	input := call.arg(0)
	if p.contextKey == "context" {
		input = m.member(input, "data")
	}
	if p.validates {
		input = m.validated(input)
	}
	fields := map[string]value{"bindArgsParsedInputs": m.request.sent("bound"), "metadata": one(computed), "request": m.request.web()}
	for _, key := range p.inputKeys {
		fields[key] = input
	}
	fields[p.contextKey] = one(&object{})
	p.runMiddleware(m, fields, 0)
	return m.invoke(p.handler, call, one(record(fields)))
}

// runMiddleware leaves in fields the context that the middleware has built.
func (p *pipeline) runMiddleware(m *machine, fields map[string]value, depth int) {
	for _, middleware := range p.middleware {
		if inner, ok := first[*pipeline](middleware); ok {
			if depth < maxNesting {
				inner.runMiddleware(m, fields, depth+1)
			}
			continue
		}
		given := m.through(middleware, func(next value) []value {
			args := record(fields)
			args.define("next", next, place{})
			return []value{one(args)}
		})
		context := &object{}
		m.spread(context, fields[p.contextKey])
		m.spread(context, m.member(given, p.contextKey))
		fields[p.contextKey] = one(context)
	}
}
