package app

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

// maxInjected is more parameters than a constructor has.
const maxInjected = 16

// A class is one that the project declares.
type class struct {
	node   *script.Node
	scope  *scope
	parent value
	// statics is made when it is first needed, since its fields may name the class.
	statics *object
	// sample is an instance for a search to call methods on.
	sample value
}

func (m *machine) class(n *script.Node) value {
	m.scope.capture()
	return one(&class{node: n, scope: m.scope, parent: m.eval(n.Kids[0])})
}

func (c *class) base() *class {
	base, _ := first[*class](c.parent)
	return base
}

func (c *class) method(n *script.Node) *closure {
	return &closure{node: n.Kids[0], scope: c.scope, name: n.Text, owner: c}
}

func isMethod(property *script.Node) bool {
	return property.Kids[0].Is(script.Function) && !property.Kids[0].Has(script.Arrow)
}

func (c *class) member(m *machine, name string) value {
	v := m.fieldOf(m.staticsOf(c), name)
	if len(v.present()) == 0 && c.base() != nil {
		return c.base().member(m, name)
	}
	return v
}

func (m *machine) staticsOf(c *class) *object {
	if c.statics == nil {
		c.statics = &object{}
		m.isolated(c.scope.module, func() {
			m.initialise(c, c.statics, one(c), true)
			m.commit()
		})
	}
	return c.statics
}

// initialise runs the initialisers of a class's static or instance fields.
func (m *machine) initialise(c *class, o *object, this value, static bool) {
	outer, caller := m.scope, m.frame
	m.scope = c.scope.child()
	m.frame = &frame{caller: caller, file: c.scope.module.file, depth: caller.depth + 1}
	m.scope.declare(thisName, this)
	for _, property := range c.node.Kids[1:] {
		switch {
		case property.Has(script.Static) != static:
		case static && property.Has(script.Getter):
			o.define(property.Text, one(getter{c.method(property)}), m.here(property))
		case static && isMethod(property):
			o.define(property.Text, one(c.method(property)), m.here(property))
		case !isMethod(property):
			o.define(property.Text, m.eval(property.Kids[0]), m.here(property))
		}
	}
	m.scope, m.frame = outer, caller
}

// inherited finds a method of an instance, starting from one of its classes.
func (m *machine) inherited(o *object, c *class, name string) value {
	for ; c != nil; c = c.base() {
		for _, property := range c.node.Kids[1:] {
			if property.Text != name || property.Has(script.Static) || !isMethod(property) {
				continue
			}
			if property.Has(script.Getter) {
				return m.callClosure(c.method(property), &invocation{this: one(o), place: place{c.scope.module.file, property}})
			}
			return one(c.method(property))
		}
		if s, ok := first[*symbol](c.parent); ok {
			return one(s.member(name))
		}
	}
	return nil
}

func (m *machine) construct(c *class, call *invocation) value {
	if m.frame.depth >= maxCalls {
		return unknown
	}
	o := &object{class: c}
	var lineage []*class
	for ancestor := c; ancestor != nil; ancestor = ancestor.base() {
		lineage = append(lineage, ancestor)
	}
	for i := range lineage {
		m.initialise(lineage[len(lineage)-1-i], o, one(o), false)
	}
	m.runConstructor(o, c, call)
	return one(o)
}

func (m *machine) runConstructor(o *object, c *class, call *invocation) {
	if constructor, ok := first[*closure](m.inherited(o, c, "constructor")); ok {
		m.callClosure(constructor, &invocation{place: call.place, this: one(o), args: call.args})
	}
}

// injected makes the service that a framework would inject for a constructor's
// parameter, going by its type.
func (m *machine) injected(param *script.Node, given value) value {
	if !param.Has(script.Field) || !given.may(anything) {
		return given
	}
	if c, ok := first[*class](m.topLevel(m.scope.module, param.Text)); ok {
		return m.instantiate(c)
	}
	return given
}

// instantiate constructs a class from unknown arguments, once.
func (m *machine) instantiate(c *class) value {
	if c.sample == nil {
		c.sample = unknown
		m.isolated(c.scope.module, func() {
			call := &invocation{place: place{c.scope.module.file, c.node}, args: slices.Repeat([]value{unknown}, maxInjected)}
			instance := m.construct(c, call)
			// NestJS services often make their client in this hook.
			if hook := m.member(instance, "onModuleInit"); hook.any(isFunction) {
				m.apply(hook, &invocation{place: call.place, this: instance})
			}
			m.commit()
			c.sample = instance
		})
	}
	return c.sample
}

func (c *class) isError() bool {
	for c.base() != nil {
		c = c.base()
	}
	s, ok := first[*symbol](c.parent)
	return ok && (strings.HasSuffix(s.name, "Error") || strings.HasSuffix(s.name, "Exception"))
}

// extends reports whether a class is, or derives from, another thing.
func (c *class) extends(other thing) bool {
	for ; c != nil; c = c.base() {
		if c == other || c.parent.may(other) {
			return true
		}
	}
	return false
}

// parentOf is what super means in a method.
type parentOf struct {
	class *class
	this  value
}

func (p *parentOf) call(m *machine, call *invocation) value {
	if o, ok := first[*object](p.this); ok {
		m.runConstructor(o, p.class.base(), call)
	}
	return nothing
}

func (p *parentOf) respond(m *machine, call *invocation) value {
	o, ok := first[*object](p.this)
	if !ok {
		return unknown
	}
	return m.apply(m.inherited(o, p.class.base(), call.method), &invocation{place: call.place, this: p.this, args: call.args})
}
