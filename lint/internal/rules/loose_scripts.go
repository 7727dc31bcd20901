package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlscript"
)

// looseScripts lists the SQL files that are in no history, and that are not set aside.
func looseScripts(unit *analysis.Unit) (files []string) {
	inHistory := map[string]bool{}
	for _, p := range append(slices.Clip(unit.Projects), unit.Project) { // the unit's own may have a draft added
		inHistory[p.RolesFile] = true
		for _, m := range p.Migrations {
			inHistory[m.Path] = true
		}
	}
	for _, file := range unit.Tree.Paths() {
		if !source.IsSQL(file) || inHistory[file] {
			continue
		}
		anothers := strings.Contains("/"+file, "/supabase/migrations/") && !source.Within(file, unit.Project.Dir)
		if !anothers && !project.IsAuxiliary(file) && !setAside.MatchString("/"+file) && !unit.Project.Config.Excludes(file) {
			files = append(files, file)
		}
	}
	return files
}

var notForProduction = lazy.Compile(`(?i)[/._-](seeds?|examples?|samples?|undo|revert|teardown)[/._-]`)

func isForProduction(file string) bool { return !notForProduction.MatchString("/" + file) }

// unreadScripts gives one gap for the scripts of a project whose SQL is run by hand.
func unreadScripts(unit *analysis.Unit, files []string) []finding.Gap {
	files = lists.Filter(files, func(file string) bool {
		return slices.ContainsFunc(sqlscript.Changes(unit.Tree, file), func(c sqlscript.Change) bool { return c.Policy != "" || c.Action == sqlscript.CreatesTable })
	})
	if len(files) == 0 {
		return nil
	}
	reason := "this script makes tables or policies, but is not among the migrations, so it was not checked"
	if len(files) > 1 {
		reason = fmt.Sprintf("this script and %d more make tables or policies, but are not among the migrations, so they were not checked", len(files)-1)
	}
	return []finding.Gap{{At: source.Span{File: files[0]}, Reason: reason}}
}

// unreadTables gives one gap for the tables that only scripts make, as when another tool keeps a second history.
func unreadTables(unit *analysis.Unit, files []string) []finding.Gap {
	var tables, makers []string
	isOwn := func(p *project.Project) bool { return p.Dir == unit.Project.Dir }
	known := sync.OnceValue(func() map[string]bool { return everyRelationName(unit.Catalog) })
	for _, file := range lists.Filter(files, isForProduction) {
		unknown := lists.Filter(tablesMadeBy(unit.Tree, file), func(table string) bool { return !known()[table] })
		isSkipped := func(skipped project.SkippedFile) bool { return skipped.Path == file } // that has a finding of its own
		if len(unknown) == 0 || slices.ContainsFunc(unit.Project.Skipped, isSkipped) || retired.MatchString(path.Dir(file)+"/") || strings.Contains("/"+file, "/docs/") ||
			!slices.ContainsFunc(project.Nearest(unit.Projects, file), isOwn) || isForAnotherDatabase(unit.Tree, file) {
			continue
		}
		tables, makers = append(tables, unknown...), append(makers, file)
	}
	if len(makers) == 0 {
		return nil
	}
	subject := "this file makes"
	if len(makers) > 1 {
		subject = fmt.Sprintf("this file and %d more make", len(makers)-1)
	}
	slices.Sort(tables)
	return []finding.Gap{{At: source.Span{File: makers[0]}, Reason: fmt.Sprintf(
		"%s tables that no migration does, so they were not checked: %s. Add them to the migrations, or list the SQL under paths.exclude",
		subject, phrase.List(slices.Compact(tables), 3))}}
}

// everyRelationName has the bare names that the history has had, in any schema.
func everyRelationName(c *catalog.Catalog) map[string]bool {
	names := map[string]bool{}
	for name := range c.Relations {
		names[name.Name] = true
	}
	for _, removal := range c.Removed {
		names[removal.Name.Name] = true
	}
	return names
}

// tablesMadeBy lists those that a file creates, and does not drop again.
func tablesMadeBy(tree *source.Tree, file string) (tables []string) {
	for _, c := range sqlscript.Changes(tree, file) {
		if c.Action == sqlscript.CreatesTable && c.Object != "" {
			tables = append(tables, c.Object)
		} else if c.Action == sqlscript.DropsTable {
			tables = slices.DeleteFunc(tables, func(table string) bool { return table == c.Object })
		}
	}
	return tables
}

// isForAnotherDatabase also asks the tool's folder, which names the dialect: Drizzle's holds the file, and Prisma's its folder.
func isForAnotherDatabase(tree *source.Tree, file string) bool {
	folder := path.Dir(file)
	if path.Base(file) == "migration.sql" {
		folder = path.Dir(folder)
	}
	isTools := tree.Has(path.Join(folder, "migration_lock.toml")) || tree.Has(path.Join(folder, "meta/_journal.json"))
	return project.IsOtherDialect(tree, file) || isTools && project.IsOtherDialect(tree, folder)
}
