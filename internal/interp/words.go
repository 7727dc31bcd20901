package interp

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// words are the tokens of a command, with names folded and dotted names joined.
type words [][]string

func readWords(sql string) words {
	var list words
	joins := false
	for t := range sqllex.Tokens(sql) {
		name, isName := sqlast.Identifier(t)
		switch {
		case isName && joins:
			list[len(list)-1] = append(list[len(list)-1], name)
		case isName:
			list = append(list, []string{name})
		case !t.Is("."):
			list = append(list, []string{t.Text})
		}
		joins = t.Is(".") && len(list) > 0
	}
	return list
}

func (w words) index(candidates ...string) int {
	return slices.IndexFunc(w, func(word []string) bool { return len(word) == 1 && slices.Contains(candidates, word[0]) })
}

func (w words) has(candidates ...string) bool { return w.index(candidates...) >= 0 }

func (w words) start(candidates ...string) bool { return w.index(candidates...) == 0 }

// after returns what follows the first of some words.
func (w words) after(candidates ...string) words {
	if i := w.index(candidates...); i >= 0 {
		return w[i+1:]
	}
	return nil
}

// names reads a list of names, passing over keywords and argument lists.
func (w words) names() [][]string {
	var names [][]string
	depth, expected := 0, true
	for i, word := range w {
		switch rest := w[i : i+1]; {
		case word[0] == "(":
			depth++
		case word[0] == ")":
			depth--
		case depth > 0:
		case word[0] == ",":
			expected = true
		case !expected:
			return names
		case !rest.has("if", "not", "exists", "only", "table", "view", "function", "procedure", "routine", "sequence"):
			names, expected = append(names, word), false
		}
	}
	return names
}
