package drift

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// doubtAbout returns a statement with an unknown effect that could have made a difference, or nil.
func (c *comparer) doubtAbout(s subject, d difference) *catalog.Doubt {
	doubts := c.want.Catalog.Doubts
	for i, doubt := range doubts {
		if doubt.Aspects&d.aspect == 0 {
			continue
		}
		// A doubt lists only objects that replay knows of.
		if slices.Contains(doubt.Objects, s.id) || s.id == 0 && c.couldCreate(c.want.Tree.Slice(doubt.At), s.name, map[string]bool{}) {
			return &doubts[i]
		}
	}
	return nil
}

// couldCreate reports whether code, or a function that it calls, names an object or builds statements from strings.
func (c *comparer) couldCreate(code, name string, followed map[string]bool) bool {
	words := wordsOf(code)
	if strings.Contains(strings.ToLower(code), strings.ToLower(name)) || buildsStatements(words) {
		return true
	}
	for _, f := range c.want.Catalog.SortedFunctions() {
		if key := functionKey(f); !followed[key] && slices.Contains(words, strings.ToLower(f.Name.Name)) {
			if followed[key] = true; c.couldCreate(f.Body, name, followed) {
				return true
			}
		}
	}
	return false
}

func buildsStatements(words []string) bool {
	for i, word := range words[:max(0, len(words)-1)] {
		if word == "execute" && !slices.Contains([]string{"function", "procedure", "on"}, words[i+1]) {
			return true
		}
	}
	return false
}

// wordsOf lists the keywords and names of SQL in lower case, those in dollar quotes included.
func wordsOf(sql string) []string {
	var words []string
	for t := range sqllex.Tokens(strings.ReplaceAll(sql, "$", " ")) {
		if t.Kind == sqllex.Word || t.Kind == sqllex.QuotedName {
			words = append(words, strings.ToLower(strings.Trim(t.Text, `"`)))
		}
	}
	return words
}
