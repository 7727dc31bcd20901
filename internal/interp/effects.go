package interp

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// mayChangeSchema reports, from its words alone, whether code or a function that
// it calls could change the catalog. Most code only moves data, and is not run.
func (s *Session) mayChangeSchema(code string, searchPath []string) bool {
	var previous [3]sqllex.Token // the latest first
	for t := range sqllex.Tokens(code) {
		starts := previous[0].Kind == sqllex.EOF || previous[0].IsAny(";", "begin", "then", "else", "loop")
		name, _ := sqlast.Identifier(t)
		switch {
		case t.Is("execute"), name == "set_config", name == "buckets":
			return true
		case starts && t.IsAny("create", "alter", "drop", "grant", "revoke", "comment", "reassign", "set", "reset", "do"):
			return true
		case t.Is("("):
			callee, _ := sqlast.Identifier(previous[0])
			schema := ""
			if previous[1].Is(".") {
				schema, _ = sqlast.Identifier(previous[2])
			}
			if slices.ContainsFunc(s.host.Catalog().FindFunctions(schema, callee, searchPath), s.functionMayChangeSchema) {
				return true
			}
		}
		previous = [3]sqllex.Token{t, previous[0], previous[1]}
	}
	return false
}

func (s *Session) functionMayChangeSchema(f *catalog.Function) bool {
	if _, known := s.effects[f]; !known && f.Origin == catalog.FromProject {
		s.effects[f] = false // ends recursion
		s.effects[f] = s.mayChangeSchema(f.Body, append(splitPath(f.Settings["search_path"]), s.host.SearchPath()...))
	}
	return s.effects[f]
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
