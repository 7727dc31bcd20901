package drift

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// doubtAbout returns a statement with an unknown effect that could have made a difference, or nil.
func (c *comparer) doubtAbout(s subject, d difference) *catalog.Doubt {
	doubts := c.want.Catalog.Doubts
	for i, doubt := range doubts {
		// A doubt lists only what replay knew of before, and not what the statement itself makes.
		made := s.madeBy != nil && c.couldCreate(doubt, s) || d.text == missing && (doubt.At.Contains(s.at) || s.at.Contains(doubt.At))
		if made || doubt.Aspects&d.aspect != 0 && slices.Contains(doubt.Objects, s.id) {
			return &doubts[i]
		}
	}
	return nil
}

// The starts of the statements that make each kind of object.
var (
	makesTable     = lazy.Compile(`(?i)create\s+(\w+\s+)?table\s`)
	makesPartition = lazy.Compile(`(?i)partition\s+of\s`)
	makesColumn    = lazy.Compile(`(?i)\sadd\s`)
	makesView      = lazy.Compile(`(?i)create\s+(\w+\s+){0,3}view\s`)
	makesFunction  = lazy.Compile(`(?i)create\s+(or\s+replace\s+)?(function|procedure)\s`)
)

func statementFor(r *catalog.Relation) *lazy.Regexp {
	switch {
	case r.IsPartition:
		return &makesPartition
	case r.Query != nil:
		return &makesView
	}
	return &makesTable
}

// couldCreate reports whether a doubt's code, or a function that it calls, names
// an object or builds from strings a statement that makes one of its kind.
func (c *comparer) couldCreate(doubt catalog.Doubt, s subject) bool {
	for _, code := range c.codeOf(doubt) {
		if s.madeBy.MatchString(code) && slices.Contains(strings.FieldsFunc(strings.ToLower(code), isNotInName), strings.ToLower(s.name)) {
			return true
		}
		makesKind := s.madeBy.MatchString(code) && (s.madeBy != &makesTable || !makesPartition.MatchString(code))
		// Where the whole statement is a value, nothing shows what it is.
		isOpaque := doubt.Aspects == catalog.AnyAspect && !statementText.MatchString(code)
		if s.madeBy != &makesColumn && (makesKind || isOpaque) && buildsStatements(wordsOf(code)) {
			return true
		}
	}
	return false
}

func isNotInName(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

var statementText = lazy.Compile(`(?i)['$]\s*(create|alter|drop|grant|revoke|select|insert|update|delete)\s`)

// codeOf returns a doubt's statement, and the bodies of the functions that it may call.
func (c *comparer) codeOf(doubt catalog.Doubt) []string {
	if code, known := c.doubtedCode[doubt.At]; known {
		return code
	}
	code, uncalled := []string{c.want.Tree.Slice(doubt.At)}, c.want.Catalog.SortedFunctions()
	for i := 0; i < len(code); i++ {
		words := wordsOf(code[i])
		uncalled = slices.DeleteFunc(uncalled, func(f *catalog.Function) bool {
			called := slices.Contains(words, strings.ToLower(f.Name.Name))
			if called {
				code = append(code, f.Body)
			}
			return called
		})
	}
	c.doubtedCode[doubt.At] = code
	return code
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
