package interp

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// A doubtKey keeps a loop from reporting the same doubt on every round. Object is
// 0 for the gap itself.
type doubtKey struct {
	at      source.Span
	aspects catalog.Aspect
	object  catalog.ID
}

func (s *Session) report(d catalog.Doubt) {
	d.At = s.at
	d.Objects = slices.DeleteFunc(d.Objects, func(id catalog.ID) bool {
		key := doubtKey{d.At, d.Aspects, id}
		seen := s.doubts[key]
		s.doubts[key] = true
		return seen
	})
	if key := (doubtKey{at: d.At}); len(d.Objects) > 0 || !s.doubts[key] {
		s.doubts[key] = true
		s.host.Doubt(d)
	}
}

// gap notes something amiss that leaves no object in doubt.
func (s *Session) gap(reason string) { s.report(catalog.Doubt{Reason: reason}) }

// abandon notes code that was not run to its end.
func (s *Session) abandon(code, reason string) {
	if !s.mayChangeSchema(code, s.host.SearchPath()) {
		s.gap(reason)
		return
	}
	d := catalog.Doubt{Reason: reason, Objects: s.matching("*", "*", anything)}
	calls := s.callsSchemaChange(code, s.host.SearchPath())
	for aspect, words := range aspectWords {
		if calls || words.MatchString(code) {
			d.Aspects |= aspect
		}
	}
	s.report(d)
}

// aspectWords has what code must say, in a statement or in a string, to change each aspect.
var aspectWords = map[catalog.Aspect]lazy.Regexp{
	catalog.AspectRLS:      lazy.Compile(`(?i)\bsecurity\b`),
	catalog.AspectPolicies: lazy.Compile(`(?i)\b(policy|cascade)\b`),
	catalog.AspectGrants:   lazy.Compile(`(?i)\b(grant|revoke|owner)\b`),
	catalog.AnyAspect:      lazy.Compile(`(?i)\b(view|function|trigger|rename|schema|drop\s+table|pg_get_functiondef)\b`),
}

// doubt notes a command that may or may not run. Its text may have holes, so it
// is read word by word and not parsed.
func (s *Session) doubt(sql string, reached presence) {
	words := readWords(sql)
	if words.start("set") || words.start("reset") || words.start("truncate") || words.start("comment") || words.has("temp", "temporary") && words.start("create") {
		return
	}
	d := catalog.Doubt{Reason: "the statement was taken to run, but that depends on " + reached.Cause.Why}
	if reached.Absent {
		d.Reason = "the statement was not run, because it depends on " + reached.Cause.Why
	}
	d.Aspects, d.Objects = s.touchedBy(words)
	s.report(d)
}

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

// A class says which kinds of object a name can mean.
type class uint8

const (
	relations class = 1 << iota
	functions
	anything = relations | functions
)

// touchedBy says what a command could change. One that only adds an object, or
// changes an index or a constraint, makes no finding wrong.
func (s *Session) touchedBy(w words) (catalog.Aspect, []catalog.ID) {
	head := w[:min(len(w), 4)]
	switch {
	case len(w) == 0:
		return 0, nil
	case strings.Contains(w[0][0], sqlvalue.Hole), len(w) > 1 && w.start("alter", "drop", "create") && w[1][0] == sqlvalue.Hole && len(w) == 2:
		return catalog.AnyAspect, s.matching("*", "*", anything)
	case w.start("grant", "revoke"):
		return catalog.AspectGrants, s.grantedOn(w.after("on"))
	case head.has("policy"):
		return catalog.AspectPolicies, s.named(w.after("on").names(), relations)
	case head.has("trigger") && !head.has("event"):
		return catalog.AspectDefinition, s.named(w.after("on").names(), relations)
	case w.start("drop") && head.has("schema"):
		return catalog.AnyAspect, s.inSchemas(w.after("schema").names(), anything)
	case head.has("function", "procedure", "routine"):
		return catalog.AspectDefinition | catalog.AspectGrants, s.named(w.after("function", "procedure", "routine").names(), functions)
	case head.has("view"), w.start("drop") && head.has("table"):
		return catalog.AnyAspect, s.named(w.after("view", "table").names(), relations)
	case w.start("alter") && head.has("table"):
		return alterAspects(w), s.named(w.after("table").names(), relations)
	case w.start("alter", "drop") && len(w) > 2 && w[1][0] == sqlvalue.Hole:
		return catalog.AnyAspect, s.named(w[2:].names(), anything)
	}
	return 0, nil
}

func alterAspects(w words) catalog.Aspect {
	action := w.after("table")
	if names := action.names(); len(names) > 0 {
		action = action[1+slices.IndexFunc(action, func(word []string) bool { return slices.Equal(word, names[0]) }):]
	}
	switch {
	case action.has("security"):
		return catalog.AspectRLS
	case action.has("constraint"), action.start("add", "alter", "attach", "detach", "replica"):
		return 0
	case action.start("drop"):
		return catalog.AspectDefinition | catalog.AspectPolicies
	}
	return catalog.AnyAspect
}

// grantedOn reads what follows the ON of a GRANT or a REVOKE.
func (s *Session) grantedOn(w words) []catalog.ID {
	kind := relations
	if head := w[:min(len(w), 2)]; head.has("function", "functions", "procedure", "procedures", "routine", "routines") {
		kind = functions
	}
	switch {
	case w.start("schema"):
		return s.inSchemas(w[1:].names(), anything)
	case w.start("all"):
		return s.inSchemas(w.after("schema").names(), kind)
	}
	return s.named(w.names(), kind)
}

func (s *Session) inSchemas(schemas [][]string, kind class) []catalog.ID {
	var ids []catalog.ID
	for _, schema := range schemas {
		ids = append(ids, s.matching(pattern(schema[0]), "*", kind)...)
	}
	return ids
}

func (s *Session) named(names [][]string, kind class) []catalog.ID {
	var ids []catalog.ID
	for _, name := range names {
		schemas := s.host.SearchPath()
		if len(name) > 1 {
			schemas = name[len(name)-2 : len(name)-1]
		} else if name[0] == sqlvalue.Hole { // it may hold a schema too
			schemas = name
		}
		for _, schema := range schemas {
			ids = append(ids, s.matching(pattern(schema), pattern(name[len(name)-1]), kind)...)
		}
	}
	return ids
}

var patternOfName = strings.NewReplacer(sqlvalue.Hole, "*", "*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`)

func pattern(name string) string { return patternOfName.Replace(name) }

// matching lists the objects whose names match two patterns.
func (s *Session) matching(schema, name string, kind class) []catalog.ID {
	matches := func(candidate catalog.Name) bool {
		inSchema, _ := path.Match(schema, candidate.Schema) // the patterns are well formed
		hasName, _ := path.Match(name, candidate.Name)
		return inSchema && hasName
	}
	c := s.host.Catalog()
	s.steps -= (len(c.Relations) + len(c.Functions)) / 4
	var ids []catalog.ID
	for candidate, r := range c.Relations {
		if kind&relations != 0 && matches(candidate) {
			ids = append(ids, r.ID)
		}
	}
	for candidate, overloads := range c.Functions {
		for _, f := range overloads {
			if kind&functions != 0 && matches(candidate) {
				ids = append(ids, f.ID)
			}
		}
	}
	slices.Sort(ids)
	return ids
}
