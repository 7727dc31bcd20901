package sqlequal

import (
	"slices"
)

// maxSteps bounds one comparison, which is quadratic in the length of an OR.
const maxSteps = 1_000_000

// The operations that comparison treats apart.
const (
	opStatements = "statements"
	opAnd        = "and"
	opOr         = "or"
	opNot        = "not"
	opArray      = "array"
	opCast       = "cast"
	opLiteral    = "literal"
	opNull       = "null"
	opOpaque     = "opaque"
	opEqual      = "="
	opUnequal    = "<>"
)

// A term is a node of an expression or a query in canonical form.
type term struct {
	op   string
	args []*term
	// text is a literal's value.
	text string
	// typ is the type of the term's value, or "" if it is not known.
	typ string
	// labels are those of a literal's enum type.
	labels []string
	// unsure marks a term that Postgres may print in some other way.
	unsure bool
}

func node(op string, args ...*term) *term { return &term{op: op, args: args} }

// opaque stands for SQL that is not understood. It is never the same as anything.
func opaque() *term { return &term{op: opOpaque, unsure: true} }

func literal(text, typ string) *term { return &term{op: opLiteral, text: text, typ: typ} }

// junction joins terms with AND or OR, as one flat list.
func junction(op string, terms ...*term) *term {
	joined := &term{op: op, typ: "boolean"}
	for _, t := range terms {
		if t.op == op {
			joined.args = append(joined.args, t.args...)
		} else {
			joined.args = append(joined.args, t)
		}
	}
	if len(joined.args) == 1 {
		return joined.args[0]
	}
	return joined
}

// is reports whether a condition has that value whatever the row holds.
func (t *term) is(value bool) bool {
	switch t.op {
	case opLiteral:
		return (t.typ == "boolean" || t.typ == "") && (normalize(t.text, "boolean") == "true") == value
	case opNot:
		return t.args[0].is(!value)
	case opAnd, opOr:
		// One true term decides an OR, and one false term an AND.
		if (t.op == opOr) == value {
			return slices.ContainsFunc(t.args, func(arg *term) bool { return arg.is(value) })
		}
		return !slices.ContainsFunc(t.args, func(arg *term) bool { return !arg.is(value) })
	case opEqual, opUnequal:
		a, b := t.args[0], t.args[1]
		return a.op == opLiteral && b.op == opLiteral && compareLiterals(a, b) == verdictOf((t.op == opEqual) == value)
	}
	return false
}

type comparison struct{ steps int }

func (c *comparison) terms(a, b *term) Verdict {
	if c.steps++; c.steps > maxSteps || a.op == opOpaque || b.op == opOpaque {
		return Unknown
	}
	switch {
	case a.op == opLiteral && b.op == opLiteral:
		return compareLiterals(a, b)
	case a.op == opCast && b.op == opCast && a.typ == b.typ:
		return c.terms(a.args[0], b.args[0])
	// A cast on one side alone may be one that Postgres added, or dropped as idle.
	case a.op == opCast:
		return max(Unknown, c.terms(a.args[0], b))
	case b.op == opCast:
		return max(Unknown, c.terms(a, b.args[0]))
	case a.op != b.op || len(a.args) != len(b.args):
		if a.unsure || b.unsure {
			return Unknown
		}
		return Different
	case a.op == opAnd || a.op == opOr || a.op == opEqual || a.op == opUnequal:
		return c.anyOrder(a.args, b.args)
	}
	verdict := Same
	for i := range a.args {
		verdict = max(verdict, c.terms(a.args[i], b.args[i]))
	}
	if a.unsure || b.unsure {
		return min(verdict, Unknown)
	}
	return verdict
}

// anyOrder pairs each term of as with one of bs, which are as many.
func (c *comparison) anyOrder(as, bs []*term) Verdict {
	left, verdict := slices.Clone(bs), Same
	for _, a := range as {
		nearest, best := 0, Different
		for i := 0; i < len(left) && best != Same; i++ {
			if v := c.terms(a, left[i]); v < best {
				nearest, best = i, v
			}
		}
		if best == Different {
			// An earlier doubtful pair may have taken this term's partner.
			if !slices.ContainsFunc(bs, func(b *term) bool { return verdict == Unknown && c.terms(a, b) != Different }) {
				return Different
			}
			return Unknown
		}
		left, verdict = slices.Delete(left, nearest, nearest+1), max(verdict, best)
	}
	return verdict
}

func (c *comparison) implies(a, b *term) bool {
	if c.steps++; c.steps > maxSteps {
		return false
	}
	switch {
	case a.is(false) || b.is(true):
		return true
	case a.op == opOr:
		return !slices.ContainsFunc(a.args, func(part *term) bool { return !c.implies(part, b) })
	case b.op == opAnd:
		return !slices.ContainsFunc(b.args, func(part *term) bool { return !c.implies(a, part) })
	case a.op == opAnd && slices.ContainsFunc(a.args, func(part *term) bool { return c.implies(part, b) }):
		return true
	case b.op == opOr:
		return slices.ContainsFunc(b.args, func(part *term) bool { return c.implies(a, part) })
	case a.op == b.op && (a.op == opExists || a.op == opStatements && len(a.args) == 1 && len(b.args) == 1):
		return c.findsFewer(a.args[0], b.args[0])
	case a.op == opAnyRow && b.op == opAnyRow:
		return c.terms(a.args[0], b.args[0]) == Same && c.findsFewer(a.args[1], b.args[1])
	}
	return c.terms(a, b) == Same
}

// findsFewer reports whether two plain queries differ only in that a's WHERE is the stricter.
func (c *comparison) findsFewer(a, b *term) bool {
	if a.op != opSelect || b.op != opSelect || len(a.args) > plainClauses || len(b.args) > plainClauses {
		return c.terms(a, b) == Same
	}
	return c.terms(a.args[0], b.args[0]) == Same && c.terms(a.args[1], b.args[1]) == Same && c.implies(a.args[2], b.args[2])
}
