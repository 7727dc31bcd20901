package app

import "slices"

// openSchemas keep the keys that they do not name.
var openSchemas = []string{"passthrough()", "loose()", "looseObject()", "any()", "unknown()"}

// validation runs a schema's parse method, which gives back what it was given
// without the keys that the schema does not name.
func (m *machine) validation(call *invocation) value {
	if len(call.args) == 0 || call.method == "" {
		return nil
	}
	// Valibot takes the schema first.
	data := call.arg(0)
	if s, ok := first[*symbol](data); ok && s.module == "valibot" {
		data = call.arg(1)
	}
	pass := func(v value) value { return m.validated(v) }
	if schema, ok := first[*symbol](call.this); ok && slices.Contains(openSchemas, schema.callee) {
		pass = func(v value) value { return v }
	} else if ok {
		pass = func(v value) value { return m.validated(v, schema.shape...) }
	}
	switch call.method {
	case "parse", "parseAsync", "validateSync", "validateAsync", "cast":
		return pass(data)
	case "safeParse", "safeParseAsync":
		data = pass(data)
		return one(record(map[string]value{"success": trueOrFalse, "data": data, "output": data, "error": one(computed), "issues": one(computed)}))
	}
	return nil
}

func (m *machine) validated(v value, keys ...string) value {
	return m.flatMap(v, func(t thing) value {
		switch t := t.(type) {
		case *symbol:
			if t.isInput() && t.unvalidated == nil {
				return one(t.validatedTwin(keys))
			}
		case *object:
			if rest := m.get(&t.rest); rest.any(is[*symbol]) {
				checked := &object{}
				m.spread(checked, one(t))
				checked.rest.initial = m.validated(rest.filter(is[*symbol]), keys...)
				return one(checked)
			}
		}
		return one(t)
	})
}

// validatedTwin returns the same input, with the same members, once a schema has passed it.
func (s *symbol) validatedTwin(keys []string) *symbol {
	if s.members == nil {
		s.members = map[string]*symbol{}
	}
	s.validated = true
	return (&symbol{root: s.root, parent: s, members: s.members, unvalidated: s, allowed: keys}).like(s)
}

// schemaKeys lists the keys of the schema that a call makes of another, or of an object of schemas.
func schemaKeys(s *symbol, call *invocation) []string {
	var keys []string
	if o, ok := first[*object](call.arg(0)); ok {
		keys = o.keys
	} else if other, ok := first[*symbol](call.arg(0)); ok {
		keys = other.shape
	}
	switch s.name {
	case "object", "strictObject", "extend", "merge", "and", "shape", "array":
		return slices.Concat(s.shape, keys)
	case "pick":
		return keys
	case "omit":
		return slices.DeleteFunc(slices.Clone(s.shape), func(key string) bool { return slices.Contains(keys, key) })
	}
	return s.shape
}

// mayHold reports whether a part of the request can have a key. One that an unknown schema has passed is taken not to.
func (s *symbol) mayHold(key string) bool {
	return s.unvalidated == nil || slices.Contains(s.allowed, key)
}
