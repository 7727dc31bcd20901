package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/dbtypes"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/source"
)

var typesStale = &Rule{ID: finding.TypesStale, Severity: finding.Warning, Run: checkTypesStale}

func checkTypesStale(p *Pass) {
	if !p.SchemaKnown() {
		return
	}
	for _, file := range databaseTypes(p) {
		differences := differencesOf(p, file)
		if len(differences) == 0 || p.Project.Config.Excludes(file.At.File) {
			continue
		}
		f := finding.Finding{
			At:       file.At,
			Help:     fmt.Sprintf(`run "supabase gen types typescript --local > %s"`, source.Relative(p.Project.Home(), file.At.File)),
			Identity: finding.Identity{Detail: file.At.File},
		}
		if slices.ContainsFunc(differences, dbtypes.Difference.IsUnmigrated) {
			f.Help = `run "supabase db pull" if the database was changed by hand, and then ` + f.Help
		}
		var texts []string
		for _, d := range differences {
			texts = append(texts, d.Text)
		}
		for _, d := range differences[:min(len(differences), maxRelated)] {
			f.Related = append(f.Related, finding.Place{At: d.At, Message: d.Text})
		}
		f.Message = "These types do not match the schema, so the compiler checks queries against another one: " + phrase.List(texts, 2)
		p.Report(f)
	}
}

// differencesOf spares a server the comparison after each edit to other code.
func differencesOf(p *Pass, file *dbtypes.File) []dbtypes.Difference {
	if p.SchemaKey == (cache.Key{}) {
		return file.Compare(p.Catalog)
	}
	version := func() string { return p.SchemaKey.String() + p.Tree.Digest(file.At.File) }
	return cache.Resident(p.Tree.Cache, "stale types of "+p.Project.Dir, file.At.File, version, func() []dbtypes.Difference { return file.Compare(p.Catalog) })
}
