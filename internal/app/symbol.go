package app

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
)

const (
	// maxParts bounds the sources that are remembered for one computed value.
	maxParts = 24
	// maxNesting bounds the walk through objects that hold each other.
	maxNesting = 6
)

// A provenance says where a symbol's value comes from.
type provenance uint8

const (
	// fromParts is computed from other symbols.
	fromParts provenance = iota
	fromRequest
	// fromIdentity has been verified: a user, a token's claims, a signed event.
	fromIdentity
	fromSession
	fromRow
	fromEnv
	// fromPackage is an export of a package, or the result of calling one.
	fromPackage
	// fromAmbient was put on the request by code that was not seen.
	fromAmbient
)

// A symbol is a value whose content is not known, but whose source is. Reading
// the same member twice gives the same symbol, so a check of one use holds for
// the others. An array is not told from its items.
type symbol struct {
	*root
	parent *symbol
	name   string
	// credential marks what a caller would send to prove who they are.
	credential bool
	// sample is the string that it holds on this route: the path or the method.
	sample string
	// unvalidated is the input that this one is a schema's copy of.
	unvalidated *symbol
	// allowed lists the keys of that schema, if they are known.
	allowed []string
	// validated says that it has such a copy.
	validated bool

	members map[string]*symbol
	// assigned holds the members that the code has set.
	assigned map[string]*cell
	// tests maps a constant to the fact of being equal to it, and nil to that of being truthy.
	tests map[thing]*fact
	tie   *fact
	// keys stand for its own keys, wherever the code has listed them.
	keys []*symbol
	// equals are the symbols that it is the same as, each while a fact holds.
	equals []equality
	// pinned holds where a stored key is empty, or equals what it was compared with.
	pinned *fact
	// compared says that on some path it was compared with something of the caller's.
	compared bool
	// examined says that the code has compared it with something, or handed it to what may.
	examined bool
	// asked says that it was put in the address of a request to another service.
	asked bool
	// vouchedBy is the table whose RLS is all that ties it, if so.
	vouchedBy catalog.Name
}

// A root is what a symbol shares with its members.
type root struct {
	provenance provenance
	at         source.Span
	top        *symbol
	// parts are the symbols that it was computed from.
	parts []*symbol
	// pattern is the known part of a computed string, with a Hole for each of holes.
	pattern string
	holes   []value
	// converted says that it is its parts in another format, such as CSV.
	converted bool
	// subtracts says that it is a difference, or is negated.
	subtracts bool
	// shape lists the keys that a schema lets through.
	shape []string
	// keyOf says that it is one of the keys of its part.
	keyOf bool
	// serialized is the value whose JSON this is.
	serialized value
	// query is what gave a row.
	query *execution
	// module and callee name a package's export and the calls made on it so far.
	module, callee string
	// callbacks are the functions that the package was given.
	callbacks []value
	// gate, when set, says that a test of the value could be a check of the caller.
	gate *Guard
}

func newSymbol(r root) *symbol {
	both := &struct {
		root   root
		symbol symbol
	}{root: r}
	both.symbol.root, both.root.top = &both.root, &both.symbol
	return &both.symbol
}

func (s *symbol) member(name string) *symbol {
	if kid := s.members[name]; kid != nil {
		return kid
	}
	kid := &symbol{root: s.root, parent: s, name: name, credential: s.credential || credentialName.has(name)}
	if s.provenance == fromIdentity && selfDeclared.has(name) {
		kid = newSymbol(root{provenance: fromRequest})
		kid.name = name
	}
	if s.members == nil {
		s.members = map[string]*symbol{}
	}
	s.members[name] = kid
	return kid
}

// path spells the members that lead to the symbol, after the calls on a package.
func (s *symbol) path() string {
	if s.parent == nil {
		return s.callee
	}
	if before := s.parent.path(); before != "" {
		return before + "." + s.name
	}
	return s.name
}

// column returns the column of a row that the symbol lies in, or "".
func (s *symbol) column() string {
	for ; s.parent != nil; s = s.parent {
		if s.parent.parent == nil {
			return s.name
		}
	}
	return ""
}

// draws reports whether the symbol, or one that it was computed from, passes a test.
func (s *symbol) draws(test func(*symbol) bool) bool {
	return test(s) || slices.ContainsFunc(s.parts, test)
}

func (s *symbol) isInput() bool { return s.provenance == fromRequest }

func (s *symbol) isCredential() bool { return s.isInput() && s.credential }

// symbols calls visit for each symbol in a value, with the facts that lead to it.
func (m *machine) symbols(v value, visit func(*symbol, facts)) {
	m.walk(v, nil, maxNesting, func(t thing, given facts) {
		if s, ok := t.(*symbol); ok {
			visit(s, given)
		}
	})
}

// walk calls visit for each thing in a value, at any depth up to a limit.
func (m *machine) walk(v value, given facts, depth int, visit func(thing, facts)) {
	if depth == 0 || !m.spend() {
		return
	}
	for _, o := range m.possible(v) {
		given := given.and(o.given)
		if s, ok := o.thing.(*symbol); ok && s.serialized != nil {
			m.walk(s.serialized, given, depth, visit)
			continue
		}
		visit(o.thing, given)
		switch t := o.thing.(type) {
		case *object:
			// What an instance or a request holds is not data that it gives away.
			if t.class == nil && !t.isRequest {
				for _, inner := range m.contents(t) {
					m.walk(inner, given, depth-1, visit)
				}
			}
		case *list:
			m.walk(m.get(&t.items), given, depth-1, visit)
		case *promise:
			m.walk(t.value, given, depth-1, visit)
		}
	}
}

// sources lists the symbols that values were computed from.
func (m *machine) sources(values ...value) []*symbol {
	var parts []*symbol
	add := func(s *symbol) {
		if len(parts) < maxParts && !slices.Contains(parts, s) {
			parts = append(parts, s)
		}
	}
	for _, v := range values {
		m.symbols(v, func(s *symbol, _ facts) {
			if s.isSource() {
				add(s)
			}
			for _, part := range s.parts {
				add(part)
			}
		})
	}
	return parts
}

// isSource is false for a symbol that adds nothing to its parts.
func (s *symbol) isSource() bool {
	if s.provenance == fromPackage {
		return !isPure(s.module) || s.isSecret()
	}
	return s.provenance != fromParts || s.parent != nil
}

// blend returns a value that was computed from others in a way that is not modelled.
func (m *machine) blend(values ...value) value {
	if parts := m.sources(values...); len(parts) > 0 {
		return one(newSymbol(root{parts: parts}))
	}
	if slices.ContainsFunc(values, func(v value) bool { return v.may(anything) }) {
		return unknown
	}
	return one(computed)
}

// carries reports whether any symbol in the values passes a test.
func (m *machine) carries(test func(*symbol) bool, values ...value) bool {
	return slices.ContainsFunc(m.sources(values...), test)
}
