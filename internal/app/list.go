package app

import (
	"slices"
	"strconv"
)

const (
	// maxElements is the longest array that is searched element by element, and
	// maxMapped the longest that is mapped so.
	maxElements = 64
	maxMapped   = 16
)

// A list is an array, a Set or a Map.
type list struct {
	// items is all that it may hold. Each option's facts hold when it is there.
	items cell
	// elements are its items in order, if it is exact and nothing was added since.
	elements []value
	exact    bool
	// keyed marks a Map, or the part of an object that computed keys have filled.
	keyed bool
	// keys are what such a list is keyed by.
	keys value
	// ifEmpty holds when a filter has left nothing: each item failed its test.
	ifEmpty facts
	// filled is no on the paths that have added nothing to a list that began empty.
	filled cell
	// anyKey says that the request chose such a key freely.
	anyKey bool
	// isResult marks the rows of raw SQL, which some drivers put in a rows field.
	isResult bool
}

func (m *machine) listOf(elements ...value) *list {
	l := &list{elements: elements, exact: true}
	if len(elements) == 0 {
		l.filled.initial = boolean(false)
	}
	for _, e := range elements {
		l.items.initial = m.union(l.items.initial, e)
	}
	return l
}

func someOf(items value) value { return one(&list{items: cell{initial: items}}) }

func (m *machine) push(l *list, v value) {
	m.set(&l.items, m.union(m.get(&l.items), v.given(checksAmong(m.facts))))
	if m.request != nil && m.get(&l.filled).may(no) {
		m.set(&l.filled, boolean(true))
	}
}

// ifEmpty returns what holds when a list has no item. In a list of refusals,
// that is every check that would have added one.
func (m *machine) ifEmpty(l *list) facts {
	return l.ifEmpty.and(checksAmong(m.common(m.get(&l.filled).filter(func(t thing) bool { return t == no }))))
}

// checksAmong returns the facts that tie a value or prove something of the caller.
func checksAmong(all facts) (kept facts) {
	for _, f := range all {
		if f.tied != nil || f.guard != nil {
			kept = append(kept, f)
		}
	}
	return kept
}

// elements returns the items of a value that is certainly one exact list.
func (m *machine) elements(v value) ([]value, bool) {
	l, ok := first[*list](v)
	if !ok || len(v) > 1 || !l.exact || l.items.written || len(l.elements) > maxElements {
		return nil, false
	}
	return l.elements, true
}

// items returns what iterating over a value gives. It is empty for an empty list.
func (m *machine) items(v value) (all value) {
	for _, o := range m.possible(v) {
		var items value
		switch t := o.thing.(type) {
		case *list:
			if items = m.get(&t.items); t.keyed && len(items) > 0 {
				items = one(m.listOf(one(computed), items))
			}
		case *object:
			items = m.keysOf(t)
		case *promise:
			items = m.items(t.value)
		case text:
			items = one(computed)
		default:
			items = one(t).present()
		}
		all = m.union(all, items.given(o.given))
	}
	return all
}

func (m *machine) keysOf(o *object) (keys value) {
	for _, key := range o.keys {
		keys = m.union(keys, one(text(key)))
	}
	if rest := m.get(&o.rest); len(rest) > 0 {
		keys = m.union(keys, m.blend(rest))
	}
	return keys
}

func (m *machine) memberOfList(l *list, name string) value {
	elements, exact := m.elements(one(l))
	items := m.get(&l.items)
	switch i, err := strconv.Atoi(name); {
	case err == nil && exact && i >= 0 && i < len(elements):
		return elements[i]
	case err == nil && exact && i >= 0:
		return nothing
	case l.isResult && name == "rows":
		return one(l)
	case name != "length" && name != "size" && (!l.isResult || name != "rowCount" && name != "count"):
		if err != nil && !l.keyed {
			return nothing
		}
		if name == "0" {
			return m.union(items, nothing.given(m.ifEmpty(l)))
		}
		return m.union(items, nothing)
	case exact:
		return integer(len(elements))
	case len(items) == 0:
		return value{{thing: positive}, {thing: zero}}
	}
	return value{{positive, m.common(items)}, {zero, m.ifEmpty(l).and(m.noneListed(items))}}
}

// mapList applies step to each element, or once to all that a list may hold.
func (m *machine) mapList(v value, step func(value) value) value {
	if elements, ok := m.elements(v); ok && len(elements) <= maxMapped {
		mapped := make([]value, len(elements))
		for i, e := range elements {
			mapped[i] = step(e)
		}
		return one(m.listOf(mapped...))
	}
	items := m.items(v)
	if len(items) == 0 {
		return v
	}
	return someOf(step(items).given(m.common(items)))
}

// listMethod runs a method of an array, a Set or a Map. It also serves for a
// symbol, which stands for its own items.
func (m *machine) listMethod(call *invocation) value {
	switch call.method {
	case "map", "forEach":
		return m.mapItems(call)
	case "flatMap":
		return someOf(m.items(m.items(m.mapItems(call))))
	case "flat":
		return someOf(m.items(m.items(call.this)))
	case "filter":
		selected, otherwise := m.selectItems(call)
		return one(&list{items: cell{initial: selected}, ifEmpty: otherwise})
	case "find", "findLast":
		m.symbols(call.this, func(s *symbol, _ facts) {
			if s.isRow() && s.query.kind == AuthAdminCall {
				s.query.use.LookedUp = true // the API cannot search accounts
			}
		})
		selected, otherwise := m.selectItems(call)
		return m.union(selected, m.noneSelected(call).given(otherwise))
	case "findIndex", "findLastIndex":
		return m.position(m.anyItem(call.this, func(item value) value { return m.callback(call, item) }))
	case "some":
		return m.anyItem(call.this, func(item value) value { return m.callback(call, item) })
	case "every":
		return m.not(m.anyItem(call.this, func(item value) value { return m.not(m.callback(call, item)) }))
	case "reduce":
		start := call.arg(1)
		if items := m.items(call.this); len(items) > 0 {
			return m.union(start.present(), m.aside(func() value { return m.invoke(call.arg(0), call, start, items, one(computed)) }))
		}
		return start
	case "sort", "toSorted", "reverse", "toReversed":
		return call.this
	}
	if l, ok := first[*list](call.this); ok {
		return m.containerMethod(l, call)
	}
	return nil
}

func (m *machine) containerMethod(l *list, call *invocation) value {
	items := m.get(&l.items)
	switch call.method {
	case "has", "includes":
		if l.keyed {
			return m.toBoolean(m.union(items.given(m.amongKeys(l, call.arg(0))), nothing))
		}
		return m.includes(call)
	case "indexOf":
		return m.position(m.includes(call))
	case "push", "unshift", "add":
		for _, arg := range call.args {
			m.push(l, arg)
		}
		return call.this
	case "set":
		m.push(l, call.arg(1))
		l.keys = m.union(l.keys, call.arg(0))
		return call.this
	case "get":
		return m.lookUp(l, call.arg(0))
	case "at", "pop", "shift":
		return m.union(items, nothing)
	case "slice", "splice", "values":
		return someOf(items)
	case "entries":
		return someOf(one(m.listOf(one(computed), m.union(items, nothing))))
	case "concat":
		for _, arg := range call.args {
			items = m.union(items, m.items(arg))
		}
		return someOf(items)
	case "join":
		return m.join(call)
	}
	return m.blend(call.this)
}

// position turns whether something was found into what indexOf gives.
func (m *machine) position(isThere value) value {
	found, missing := m.split(isThere)
	return slices.Concat(m.as(found, positive), m.as(found, zero), m.as(missing, literal("-1")))
}

func (m *machine) includes(call *invocation) value {
	found := m.anyItem(call.this, func(item value) value { return m.compare("===", item, call.arg(0), call.place) })
	return m.doubtList(found, call)
}

func (m *machine) join(call *invocation) value {
	elements, ok := m.elements(call.this)
	if !ok {
		// Whatever lies between them, the items are there to be read.
		return m.concat(m.union(m.items(call.this), one(computed)), one(computed))
	}
	separator := call.arg(0)
	if len(call.args) == 0 {
		separator = one(text(","))
	}
	var parts []value
	for i, e := range elements {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, e)
	}
	return m.concat(parts...)
}

// callback calls a method's function on an item, and returns what it proves as
// part of its result.
func (m *machine) callback(call *invocation, item value) value {
	v := m.aside(func() value { return m.invoke(call.arg(0), call, item, one(computed)) })
	if len(v) == 0 {
		return nothing
	}
	return v
}

func (m *machine) mapItems(call *invocation) value {
	return m.mapList(call.this, func(item value) value {
		start := m.state
		v := m.invoke(call.arg(0), call, item, one(computed))
		if m.dead {
			m.state = start
		}
		return v
	})
}

// selectItems returns the items for which the callback may hold, with what that
// proves, and the ties that hold if there is none.
func (m *machine) selectItems(call *invocation) (selected value, otherwise facts) {
	elements, exact := m.elements(call.this)
	if !exact {
		elements = []value{m.items(call.this)}
	}
	for _, e := range elements {
		if len(e) == 0 {
			continue
		}
		truthy, falsy := m.split(m.callback(call, e))
		// What holds either way comes from there being an item, which there need not be.
		if len(truthy) > 0 {
			otherwise = otherwise.and(m.common(falsy).without(m.common(truthy)).ties())
			kept := e
			if !e.any(is[*list]) {
				kept, _ = m.split(e)
			}
			selected = m.union(selected, kept.given(m.common(truthy)).given(m.pickedFrom(e, falsy)))
		}
	}
	return selected, otherwise
}

// pickedFrom marks the rows of a function's result that pass a test which others fail.
func (m *machine) pickedFrom(items, failing value) facts {
	s, ok := first[*symbol](items)
	if !ok || !s.isRow() || s.query.kind != RPCCall || len(failing) == 0 {
		return nil
	}
	if s.query.picked == nil {
		s.query.picked = m.newFact(fact{})
	}
	return facts{s.query.picked}
}

// noneSelected is the undefined that find gives, unless an element surely matches.
func (m *machine) noneSelected(call *invocation) value {
	if _, exact := m.elements(call.this); exact && !m.anyItem(call.this, func(item value) value { return m.callback(call, item) }).may(no) {
		return nil
	}
	return nothing
}

// anyItem is true when a test holds for some item.
func (m *machine) anyItem(v value, test func(value) value) value {
	elements, exact := m.elements(v)
	if !exact {
		items := m.items(v)
		if len(items) == 0 {
			return trueOrFalse
		}
		truthy, falsy := m.split(test(items))
		// The list is taken to have items: `every` over none lets nothing through.
		if len(falsy) == 0 {
			falsy = nothing
		}
		return m.union(m.as(truthy, yes).given(m.common(items)), m.as(falsy, no))
	}
	var result value
	var missed facts
	for _, e := range elements {
		truthy, falsy := m.split(test(e))
		result = m.union(result, m.as(truthy, yes))
		if len(falsy) == 0 {
			return result
		}
		missed = missed.and(m.common(falsy))
	}
	return m.union(result, value{{no, missed}})
}
