package rules

import (
	"fmt"
	"path"
	"slices"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
)

var schemaUnknown = &Rule{ID: finding.SchemaUnknown, Severity: finding.Warning, Run: checkSchemaUnknown}

func checkSchemaUnknown(p *Pass) {
	if p.SchemaKnown() {
		reportIdleRoles(p)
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
	help := `run "supabase db pull" to write the schema as a migration, or name your SQL with --migrations or paths.migrations`
	if folder := folderWithTables(p.Unit); folder != "" {
		help = fmt.Sprintf("the SQL in %s creates tables; if that is the schema, name it with --migrations or paths.migrations", folder)
	}
	p.Report(finding.Finding{
		At:      at,
		Message: "No migrations were found, so no table, policy or grant was checked: only the code was",
		Help:    help,
	})
}

// folderWithTables names the first folder whose SQL may be the schema, or returns "".
func folderWithTables(unit *analysis.Unit) string {
	for _, file := range looseScripts(unit) {
		if len(tablesMadeBy(unit.Tree, file)) > 0 && !isForAnotherDatabase(unit.Tree, file) {
			return path.Dir(file) + "/"
		}
	}
	return ""
}

// reportIdleRoles keeps a mistyped role, or one that gets its grants elsewhere,
// from passing every rule because it reaches nothing.
func reportIdleRoles(p *Pass) {
	cfg := p.Project.Config
	tables := lists.Filter(p.Access.Relations(), func(t *catalog.Relation) bool { return t.Origin == catalog.FromProject })
	check := func(key string, roles []string) {
		for _, role := range roles {
			if len(tables) > 0 && !slices.ContainsFunc(tables, func(t *catalog.Relation) bool { return p.Access.Privileges(t, role) != 0 }) {
				p.Gap(finding.Gap{At: cfg.Locate("database", key),
					Reason: fmt.Sprintf("no table is granted to %s, so nothing was judged for it: check the name, or put its grants in a migration", role)})
			}
		}
	}
	if !p.Project.Supabase {
		check("anon_roles", cfg.Database.AnonRoles)
		check("user_roles", cfg.Database.UserRoles)
	}
}
