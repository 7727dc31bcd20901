package app

import (
	"maps"
	"slices"
	"strconv"

	"github.com/rlsvet/rlsvet/internal/script"
)

// An object is a JavaScript object whose fields are at least partly known.
type object struct {
	// fields are in the order of keys. index is made only for a large object.
	keys   []string
	fields []*field
	index  map[string]int
	// rest answers for the other fields: what was spread in, or set by a computed key.
	rest  cell
	class *class
	// isRequest marks the request itself, as a framework hands it over.
	isRequest bool
}

type field struct {
	cell
	// at is where the code names it.
	at place
}

// A place is a node in its file. It is zero for what no code spelled.
type place struct {
	file *script.File
	node *script.Node
}

// A host is a thing of a library's, which answers for its own members.
type host interface {
	member(m *machine, name string) value
}

// A getter stands in a field whose function runs when it is read.
type getter struct{ function *closure }

// record makes an object of the given fields.
func record(fields map[string]value) *object {
	o := newObject(len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		o.define(key, fields[key], place{})
	}
	return o
}

// smallObject is the number of fields up to which searching them beats a map.
const smallObject = 16

func (o *object) position(key string) int {
	if o.index == nil {
		return slices.Index(o.keys, key)
	}
	if i, found := o.index[key]; found {
		return i
	}
	return -1
}

// field returns nil for a key that the object does not have.
func (o *object) field(key string) *field {
	if i := o.position(key); i >= 0 {
		return o.fields[i]
	}
	return nil
}

// define sets a field of an object that is still being made.
func (o *object) define(key string, v value, at place) *field {
	f := &field{cell{initial: v}, at}
	if i := o.position(key); i >= 0 {
		o.fields[i] = f
		return f
	}
	o.keys, o.fields = append(o.keys, key), append(o.fields, f)
	if len(o.keys) > smallObject {
		if o.index == nil {
			o.index = map[string]int{}
		}
		for i := len(o.index); i < len(o.keys); i++ {
			o.index[o.keys[i]] = i
		}
	}
	return f
}

func newObject(size int) *object {
	return &object{keys: make([]string, 0, size), fields: make([]*field, 0, size)}
}

func (m *machine) contents(o *object) []value {
	all := make([]value, 0, len(o.fields)+1)
	for _, f := range o.fields {
		all = append(all, m.get(&f.cell))
	}
	return append(all, m.get(&o.rest))
}

// member reads v.name. Null and undefined give undefined.
func (m *machine) member(v value, name string) value {
	if len(v) == 1 && len(v[0].given) == 0 {
		return m.possible(m.memberOf(v[0].thing, name))
	}
	return m.possible(m.flatMap(v, func(t thing) value { return m.memberOf(t, name) }))
}

// at reads a path of members.
func (m *machine) at(v value, names ...string) value {
	for _, name := range names {
		v = m.member(v, name)
	}
	return v
}

func (m *machine) memberOf(t thing, name string) value {
	switch t := t.(type) {
	case *object:
		return m.fieldOf(t, name)
	case *symbol:
		return m.memberOfSymbol(t, name)
	case *list:
		return m.memberOfList(t, name)
	case *promise:
		return m.member(t.value, name)
	case host:
		return t.member(m, name)
	case text:
		if name == "length" {
			return integer(len(t))
		}
		return nothing
	case literal:
		if t == anything && isVariableName(name) && secretVariable.has(name) {
			return m.env(name)
		}
		return memberOfLiteral(t, name)
	}
	return unknown
}

func memberOfLiteral(l literal, name string) value {
	switch l {
	case anything, computed, failure:
		return one(l)
	case response, onward:
		if slices.Contains([]string{"status", "ok", "headers", "cookies", "body"}, name) {
			return one(failure) // truthy, and of no origin
		}
	}
	return nothing
}

func (m *machine) fieldOf(o *object, name string) value {
	if f := o.field(name); f != nil {
		v := m.get(&f.cell)
		if g, ok := first[getter](v); ok {
			return m.callClosure(g.function, &invocation{this: one(o), place: f.at})
		}
		if v.may(absent) {
			return m.flatMap(v, func(t thing) value {
				if t == absent {
					return nothing
				}
				return one(t)
			})
		}
		return v
	}
	if o.class != nil {
		if v := m.inherited(o, o.class, name); v != nil {
			return v
		}
	}
	if rest := m.get(&o.rest); len(rest) > 0 {
		return m.member(rest, name)
	}
	return nothing
}

func (m *machine) memberOfSymbol(s *symbol, name string) value {
	if c := s.assigned[name]; c != nil {
		return m.get(c)
	}
	switch {
	case s.provenance == fromEnv && s.name == "", !s.isInput() && s.provenance != fromRow && isVariableName(name):
		return m.env(name)
	case name == "length" && s.isAllowList():
		return value{{positive, facts{m.truthOf(s)}}, {zero, m.noneListed(one(s))}}
	case name == "length":
		return one(computed)
	case s.provenance == fromRow && isIndex(name):
		return one(s)
	case s.provenance == fromPackage:
		if v := m.libraryValue(s.member(name)); v != nil {
			return v
		}
	}
	return one(s.member(name))
}

func isIndex(name string) bool {
	_, err := strconv.Atoi(name)
	return name != "" && name[0] <= '9' && err == nil
}

// index reads v[key].
func (m *machine) index(v, key value) value {
	return m.flatMap(key, func(k thing) value {
		if name, ok := keyName(k); ok {
			return m.member(v, name)
		}
		return m.flatMap(v, func(t thing) value { return m.anyMember(t, k) })
	})
}

func keyName(t thing) (string, bool) {
	if _, ok := number(t); ok {
		return string(t.(literal)), true
	}
	name, ok := t.(text)
	return string(name), ok
}

// anyKey names the member of a symbol that a computed key reads.
const anyKey = "*"

// anyMember reads t[key] for a key that is not a constant. Each field comes
// with the key being its name, so a table of ranks by role is a role check.
func (m *machine) anyMember(t, key thing) value {
	switch t := t.(type) {
	case *list:
		if t.keyed {
			return m.lookUp(t, one(key))
		}
		return m.union(m.get(&t.items), nothing)
	case *symbol:
		if t.provenance == fromRow && t.holdsRole() {
			return one(t.member(anyKey))
		}
		if t.provenance != fromEnv {
			return one(t)
		}
	case *object:
		if len(t.keys) >= maxOptions {
			return m.blend(one(key))
		}
		all := nothing
		for _, name := range t.keys {
			if equal := m.equal(key, text(name)).filter(func(t thing) bool { return t == yes }); len(equal) > 0 {
				all = m.union(all, m.fieldOf(t, name).given(equal[0].given))
			}
		}
		if rest := m.get(&t.rest); len(rest) > 0 {
			all = m.union(all, m.index(rest, one(key)))
		}
		return all
	}
	return m.blend(one(t), one(key))
}

// store runs target.name = v.
func (m *machine) store(target value, name string, v value, at place) {
	for _, o := range target {
		switch t := o.thing.(type) {
		case *object:
			if t.isRequest || t.class != nil && m.carries(m.identifiesCaller, v) || v.any(is[*client]) {
				m.noteEffect()
			}
			f := t.field(name)
			if f == nil {
				f = t.define(name, m.unset(t, name), at)
			}
			m.set(&f.cell, v)
		case *symbol:
			if t.assigned[name] == nil {
				if t.assigned == nil {
					t.assigned = map[string]*cell{}
				}
				t.assigned[name] = &cell{initial: one(t.member(name))}
			}
			m.set(t.assigned[name], v)
		case *class:
			m.store(one(m.staticsOf(t)), name, v, at)
		case *list:
			m.push(t, v)
		}
	}
}

// unset is what a field holds on the paths that have not assigned it.
func (m *machine) unset(o *object, name string) value {
	rest := m.get(&o.rest)
	if s, ok := first[*symbol](rest); len(rest) == 0 || ok && s.provenance == fromAmbient {
		return one(absent)
	}
	return m.member(rest, name)
}

// storeAt runs target[key] = v.
func (m *machine) storeAt(target, key, v value, at place) {
	for _, k := range key {
		if name, ok := keyName(k.thing); ok {
			m.store(target, name, v, at)
			continue
		}
		for _, o := range target {
			switch t := o.thing.(type) {
			case *object:
				m.set(&t.rest, m.union(m.get(&t.rest), one(&list{items: cell{initial: v}, keyed: true, keys: value{k}, anyKey: isUnexamined(k.thing)})))
			case *list:
				m.push(t, v)
			}
		}
	}
}

// spread copies the fields of v into an object that is being made.
func (m *machine) spread(into *object, v value) {
	v = m.possible(v)
	var keys []string
	var rest value
	for _, o := range v {
		switch t := o.thing.(type) {
		case *object:
			keys = append(keys, t.keys...)
			rest = m.union(rest, m.get(&t.rest))
		case *symbol, host:
			rest = m.union(rest, one(t))
		case literal:
			if t == anything {
				rest = m.union(rest, unknown)
			}
		}
	}
	// What a request holds overrides the fields before it.
	if s, ok := first[*symbol](rest); ok && s.isInput() {
		for _, key := range into.keys {
			if s.mayHold(key) {
				into.field(key).initial = m.union(into.field(key).initial, one(s.member(key)))
			}
		}
	}
	for i, key := range keys {
		if slices.Index(keys, key) == i {
			m.spreadField(into, v, key)
		}
	}
	into.rest.initial = m.union(into.rest.initial, rest)
}

func (m *machine) spreadField(into *object, from value, key string) {
	var at place
	before := one(absent)
	if f := into.field(key); f != nil {
		before, at = f.initial, f.at
	}
	copied := m.flatMap(from, func(t thing) value {
		o, ok := t.(*object)
		if !ok || o.field(key) == nil {
			return before
		}
		at = o.field(key).at
		return m.get(&o.field(key).cell)
	})
	into.define(key, copied, at)
}
