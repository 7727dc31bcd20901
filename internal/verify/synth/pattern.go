package synth

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// Go's syntax lacks these parts of Postgres's. Dropping them only makes a miss likelier.
var unsupported = lazy.Compile(`\(\?<?[=!][^()]*\)|\\[mMyY]`)

// matchFor returns a text that a regular expression should match, with each
// open repetition taken about that many times. It is "" if the pattern cannot be read.
func matchFor(pattern string, repeats int, random *rand.Rand) string {
	tree, err := syntax.Parse(unsupported().ReplaceAllString(pattern, ""), syntax.Perl)
	if err != nil {
		return ""
	}
	var out strings.Builder
	writeMatch(&out, tree, repeats, random)
	return out.String()
}

func writeMatch(out *strings.Builder, node *syntax.Regexp, repeats int, random *rand.Rand) {
	if out.Len() > longestText {
		return
	}
	count := 1
	switch node.Op {
	case syntax.OpLiteral:
		out.WriteString(string(node.Rune))
	case syntax.OpCharClass:
		out.WriteRune(pick(node.Rune, random))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteRune(pick([]rune{'a', 'z'}, random))
	case syntax.OpAlternate:
		writeMatch(out, node.Sub[0], repeats, random)
		return
	case syntax.OpStar, syntax.OpPlus:
		// A repeated group, such as (-[a-z]+)*, would make the text too long.
		if len(node.Sub[0].Sub) == 0 {
			count = repeats
		}
	case syntax.OpRepeat:
		if count = node.Min; len(node.Sub[0].Sub) == 0 && (node.Max < 0 || node.Max > count) {
			count = max(count, repeats)
		}
		if node.Max >= 0 {
			count = min(count, node.Max)
		}
	}
	for range count {
		for _, sub := range node.Sub {
			writeMatch(out, sub, repeats, random)
		}
	}
}

// pick takes a character from a class, given as pairs of bounds. It prefers plain ones.
func pick(class []rune, random *rand.Rand) rune {
	for _, liked := range [][2]rune{{'a', 'z'}, {'A', 'Z'}, {'1', '9'}, {'!', '~'}} {
		for i := 0; i < len(class); i += 2 {
			if low, high := max(class[i], liked[0]), min(class[i+1], liked[1]); low <= high {
				return low + random.Int32N(high-low+1)
			}
		}
	}
	if len(class) == 0 || class[0] == 0 {
		return ' '
	}
	return class[0]
}
