package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

var definerSearchPath = &Rule{ID: finding.DefinerSearchPath, Severity: finding.Warning, ReliesOn: catalog.AspectDefinition, Run: checkDefinerSearchPath}

func checkDefinerSearchPath(p *Pass) {
	objects := p.Access.Catalog()
	namesBareTable := memo.Keep(objects.Graph, "looks up tables", func(f *catalog.Function) bool { return looksUpTables(objects, f) })
	for _, function := range p.Routines.Definers() {
		// A BEGIN ATOMIC or RETURN body binds its names when it is created.
		if _, pinned := function.Settings["search_path"]; pinned || function.BodyIsBound {
			continue
		}
		// These keep the meaning of the names in the body, which '' would not.
		schemas := lists.Filter([]string{"public", "extensions"}, func(name string) bool { return p.Catalog.Schemas[name] != nil })
		f := finding.Finding{
			At: function.DefinedAt, Identity: functionIdentity(function, nil),
			Message:      fmt.Sprintf("%s runs as its owner but finds names through its caller's search_path", function.Name),
			Help:         "pin it with SET search_path, and repeat the clause in every CREATE OR REPLACE, which resets it",
			SuggestedSQL: fmt.Sprintf("alter %s set search_path = %s;", quotedFunction(function), quotedList(append(schemas, "pg_temp"))),
			Fold:         "definer functions do not pin their search_path",
		}
		if !namesBareTable(function) {
			f.Severity, f.Fold = finding.Note, "definer functions do not pin their search_path, but name each table with its schema"
			f.Message += "; it names no table without its schema"
		}
		p.Report(f)
	}
}

// looksUpTables reports whether a body may name a table without its schema. Any session can
// put a temporary table in its place, whereas a function or an operator takes the right to create one.
func looksUpTables(objects *watched.Catalog, f *catalog.Function) bool {
	if f.Language != "sql" && f.Language != "plpgsql" {
		return true
	}
	var previous sqllex.Token
	for t := range sqllex.Tokens(f.Body) {
		if t.Is("execute") {
			return true
		}
		if name, ok := sqlast.Identifier(t); ok && previous.IsAny("from", "join", "into", "update", "table", "truncate", "using", "only", ",") &&
			!sqllex.Next(f.Body, t.End()).Is(".") && objects.Relation(catalog.Name{Schema: "public", Name: name}) != nil {
			return true
		}
		previous = t
	}
	return false
}
