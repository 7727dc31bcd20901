package interp

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// mayChangeSchema reports, from its words alone, whether code or a function that
// it calls could change the catalog. Most code only moves data, and is not run.
func (s *Session) mayChangeSchema(code string, searchPath []string) bool {
	var previous sqllex.Token
	for t := range sqllex.Tokens(code) {
		starts := previous.Kind == sqllex.EOF || previous.IsAny(";", "begin", "then", "else", "loop")
		if t.IsAny("execute", "set_config", "buckets") || t.Text == `"buckets"` ||
			starts && t.IsAny("create", "alter", "drop", "grant", "revoke", "comment", "reassign", "set", "reset", "do") {
			return true
		}
		if t.Is("into") && previous.IsAny("insert", "merge") || t.Is("update") && starts || t.Is("from") && previous.Is("delete") {
			if parts, _ := sqlast.DottedName(code, t.End()); len(s.definingTriggers(nameOf(parts))) > 0 {
				return true
			}
		}
		previous = t
	}
	return s.callsSchemaChange(code, searchPath)
}

func (s *Session) callsSchemaChange(code string, searchPath []string) bool {
	return s.callsAny(code, searchPath, s.functionMayChangeSchema)
}

func (s *Session) callsAny(code string, searchPath []string, test func(*catalog.Function) bool) bool {
	for schema, name := range sqlast.CalledNames(code) {
		if slices.ContainsFunc(s.host.Catalog().FindFunctions(schema, name, searchPath), test) {
			return true
		}
	}
	return false
}

func (s *Session) functionMayChangeSchema(f *catalog.Function) bool {
	if _, known := s.effects[f]; !known && f.Origin == catalog.FromProject {
		s.effects[f] = false // ends recursion
		s.effects[f] = s.mayChangeSchema(f.Body, append(sqlast.SplitSearchPath(f.Settings["search_path"]), s.host.SearchPath()...))
	}
	return s.effects[f]
}

var definition = lazy.Compile(`(?i)(?:^|[;'$]|\b(?:begin|then|else|loop))\s*(?:--.*\n\s*)*` +
	`(?:(?:create|alter|drop)\s+(?:or\s+replace\s+)?(?:table|policy|view|materialized|function|trigger|schema|role|default)|grant|revoke)\s`)

// holdsDefinition reports whether a function, or one that it calls, spells out DDL that
// bears on access. It is stricter than mayChangeSchema, which any EXECUTE satisfies.
func (s *Session) holdsDefinition(f *catalog.Function) bool {
	if _, known := s.definitions[f.Body]; !known && f.Origin == catalog.FromProject {
		s.definitions[f.Body] = false // ends recursion
		s.definitions[f.Body] = spellsDefinition(f.Body) || s.callsDefinition(f.Body)
	}
	return s.definitions[f.Body]
}

var spellsDefinition = lazy.Remember(func(body string) bool { return mayDefine(body) && definition().MatchString(body) })

// mayDefine spares most bodies the pattern, which is slow.
func mayDefine(body string) bool {
	body = strings.ToLower(body)
	return slices.ContainsFunc([]string{"create", "alter", "drop", "grant", "revoke"}, func(verb string) bool {
		for _, after := range strings.Split(body, verb)[1:] {
			if after != "" && after[0] <= ' ' {
				return true
			}
		}
		return false
	})
}

func (s *Session) callsDefinition(code string) bool {
	return s.callsAny(code, s.host.SearchPath(), s.holdsDefinition)
}

func hasWord(code string, words ...string) bool {
	for t := range sqllex.Tokens(code) {
		if t.IsAny(words...) {
			return true
		}
	}
	return false
}

var writeWords = []string{"insert", "update", "delete", "merge", "truncate"}

// isWrite reports whether a WITH statement changes data. FOR UPDATE does not.
func isWrite(sql string) bool {
	var previous sqllex.Token
	for t := range sqllex.Tokens(sql) {
		if t.IsAny(writeWords...) && previous.IsAny("(", ")") {
			return true
		}
		previous = t
	}
	return false
}
