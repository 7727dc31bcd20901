package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var definerSearchPath = &Rule{ID: finding.DefinerSearchPath, Severity: finding.Warning, ReliesOn: catalog.AspectDefinition, Run: checkDefinerSearchPath}

func checkDefinerSearchPath(p *Pass) {
	for _, function := range p.Routines.Definers() {
		// A BEGIN ATOMIC or RETURN body binds its names when it is created.
		if _, pinned := function.Settings["search_path"]; pinned || function.BodyIsBound {
			continue
		}
		// These keep the meaning of the names in the body, which '' would not.
		schemas := keepIf([]string{"public", "extensions"}, func(name string) bool { return p.Catalog.Schemas[name] != nil })
		p.Report(finding.Finding{
			At: function.DefinedAt, Identity: functionIdentity(function, nil),
			Message:      fmt.Sprintf("%s runs as its owner but finds names through its caller's search_path", function.Name),
			Help:         "pin it with SET search_path, and repeat the clause in every CREATE OR REPLACE, which resets it",
			SuggestedSQL: fmt.Sprintf("alter %s set search_path = %s;", quotedFunction(function), quotedList(append(schemas, "pg_temp"))),
			Fold:         "definer functions do not pin their search_path",
		})
	}
}
