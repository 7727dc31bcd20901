package sqlast

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/sqllex"
)

const (
	// maxDepth keeps the C code's recursion within a 512 KB thread stack, which
	// a chain of 2,000 operators overflows.
	maxDepth = 1500
	// maxTokens bounds a tree's memory, which is about 200 bytes a token.
	maxTokens = 500_000
	// maxBytes bounds the copies that are made of a statement with one huge string.
	maxBytes = 16 << 20
)

// Guard returns an error for a text that must not be given to the C parser.
func Guard(sql string) error {
	// The parser would take a NUL for the end, and ignore the rest in silence.
	if nul := strings.IndexByte(sql, 0); nul >= 0 {
		return &SyntaxError{Message: `invalid byte sequence for encoding "UTF8": 0x00`, Offset: nul}
	}
	if len(sql) > maxBytes || len(sql) > maxDepth && tooComplex(sql) {
		return ErrTooComplex
	}
	return nil
}

// A group estimates the depth of the tree between a pair of brackets. Each
// level of a tree takes at least one word or operator, and a list adds none.
type group struct {
	chain   int // UNIONs and JOINs, which nest across commas
	run     int // words and operators of the present list item
	inner   int // the deepest group within the present item
	deepest int // of the items before it
	isCase  bool
	between bool // the next AND belongs to BETWEEN
}

func (g *group) depth() int { return g.chain + max(g.deepest, g.run+g.inner) }

func (g *group) add(t sqllex.Token) {
	switch {
	case t.Is(";"):
		*g = group{deepest: g.depth()}
	case g.between && t.Is("and"):
		g.between = false
	case t.IsAny(",", "and", "or", "when"):
		g.endItem()
	case t.IsAny("union", "intersect", "except", "join"):
		g.chain++
		g.endItem()
	case t.Kind == sqllex.Word:
		g.between = g.between || t.Is("between")
		g.run++
	case t.Kind == sqllex.Operator:
		g.run += len(t.Text) // Postgres cuts "+-+-" into four
		if t.IsAny("||", "::") {
			g.run--
		}
	}
}

func (g *group) endItem() {
	g.deepest, g.run, g.inner = max(g.deepest, g.run+g.inner), 0, 0
}

func tooComplex(sql string) bool {
	groups := make([]group, 1, 16)
	count := 0
	for t := range sqllex.Tokens(sql) {
		last := len(groups) - 1
		switch top := &groups[last]; {
		case t.IsAny("(", "[", "case"):
			groups = append(groups, group{isCase: t.Kind == sqllex.Word})
		case last > 0 && (t.IsAny(")", "]") || top.isCase && t.Is("end")):
			groups[last-1].inner = max(groups[last-1].inner, top.depth()+1)
			groups = groups[:last]
		default:
			top.add(t)
		}
		if count++; count > maxTokens || len(groups)+groups[len(groups)-1].depth() > maxDepth {
			return true
		}
	}
	return false
}
