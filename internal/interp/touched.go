package interp

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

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
