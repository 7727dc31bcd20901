package synth

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A Source is the SQL of a policy, view or function, with that of the functions
// it calls. It only suggests what to try, so its words need not be resolved.
type Source struct {
	// Text is all of the SQL, in lower case.
	Text    string
	words   map[string]bool
	strings []string
}

// Mentions reports whether the SQL holds a name.
func (s *Source) Mentions(name string) bool { return s.words[strings.ToLower(name)] }

// code indexes the project's functions by their bare names.
type code struct {
	functions map[string][]*catalog.Function
	// policies is what every policy says.
	policies *Source
}

func readCode(c *catalog.Catalog) *code {
	index := &code{functions: map[string][]*catalog.Function{}}
	for _, f := range c.SortedFunctions() {
		if f.Origin == catalog.FromProject {
			name := strings.ToLower(f.Name.Name)
			index.functions[name] = append(index.functions[name], f)
		}
	}
	return index
}

// Read returns the Source of pieces of SQL.
func (w *World) Read(sql ...string) *Source {
	s := &Source{words: map[string]bool{}}
	var text strings.Builder
	for pending := slices.Clone(sql); len(pending) > 0; pending = pending[1:] {
		text.WriteString(strings.ToLower(pending[0]) + "\n")
		for token := range sqllex.Tokens(pending[0]) {
			word := strings.ToLower(strings.Trim(token.Text, `"`))
			if strings.HasPrefix(token.Text, "'") {
				s.strings = append(s.strings, strings.Trim(token.Text, "'"))
			} else if !s.words[word] {
				s.words[word] = true
				for _, f := range w.code.functions[word] {
					pending = append(pending, f.Body)
				}
			}
		}
	}
	s.Text = text.String()
	return s
}

func policySQL(policies ...*catalog.Policy) []string {
	var sql []string
	for _, p := range policies {
		for _, e := range []*catalog.Expr{p.Using, p.WithCheck} {
			if e != nil {
				sql = append(sql, e.SQL)
			}
		}
	}
	return sql
}

// TriggerSource returns the Source of the triggers that some commands fire on a relation.
func (w *World) TriggerSource(r *catalog.Relation, commands catalog.Privilege) *Source {
	var bodies []string
	for _, trigger := range r.Triggers {
		if trigger.Events&commands != 0 && !trigger.Disabled {
			for _, f := range w.Catalog.Functions[trigger.Function] {
				bodies = append(bodies, f.Body)
			}
			if trigger.When != nil {
				bodies = append(bodies, trigger.When.SQL)
			}
		}
	}
	return w.Read(bodies...)
}

var quoted = lazy.Compile(`'([^']*)'`)

// comparedWith lists the strings that the SQL compares a column with.
func (s *Source) comparedWith(column string) []string {
	if !s.Mentions(column) {
		return nil
	}
	comparison := regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToLower(column)) +
		`"?\)?(?:::\w+)?\s*(?:=|<>|!=|not in|in)\s*(?:any|all)?[\s(]*(?:array\[)?((?:\(?'[^']*'(?:::[\w. ]+)?\)?(?:::\w+)?,?\s*)+)`)
	var found []string
	for _, match := range comparison.FindAllStringSubmatch(s.Text, -1) {
		for _, literal := range quoted().FindAllStringSubmatch(match[1], -1) {
			// Text has lost the case of its strings.
			if i := slices.IndexFunc(s.strings, func(text string) bool { return strings.EqualFold(text, literal[1]) }); i >= 0 {
				found = lists.AppendNew(found, s.strings[i])
			}
		}
	}
	return found
}
