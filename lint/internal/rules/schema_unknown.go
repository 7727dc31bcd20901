package rules

import (
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

var schemaUnknown = &Rule{ID: finding.SchemaUnknown, Severity: finding.Warning, Run: checkSchemaUnknown}

func checkSchemaUnknown(p *Pass) {
	if p.SchemaKnown() {
		return
	}
	var at source.Span
	switch {
	case len(p.App.Calls) > 0:
		at = p.App.Calls[0].At
	case p.Project.Settings.Path != "":
		at.File = p.Project.Settings.Path
	case len(p.Sources) > 0:
		at.File = p.Sources[0]
	default:
		return
	}
	p.Report(finding.Finding{
		At:      at,
		Message: "No migrations were found, so no table, policy or grant was checked: only the code was",
		Help:    `run "supabase db pull" to write the schema as a migration, or name your SQL with --migrations or paths.migrations`,
	})
}
