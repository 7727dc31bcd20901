package project

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
)

// named returns the project whose migrations are the given folder or SQL file.
func (f *finder) named(migrations, configDir string) (*Project, error) {
	dir := migrations
	if path.Base(path.Dir(migrations)) == "supabase" {
		dir = path.Dir(migrations)
	} else if folders := f.supabaseFolders(); len(folders) == 1 && f.onlySettingsIn(folders[0]) {
		dir = folders[0] // another tool migrates the database that this folder configures
	}
	p, err := f.newProject(dir, configDir)
	if err != nil {
		return nil, err
	}
	layout := cmp.Or(f.Layout, p.Config.Paths.Layout)
	switch {
	case f.tree.Has(migrations):
		p.Migrations = []Migration{{Path: migrations}}
		p.Declarative = layout == "declarative"
	case layout != "":
		layouts[layout](f.tree, p, migrations)
	case migrations == path.Join(dir, "migrations"):
		layouts[f.supabaseLayout(migrations)](f.tree, p, migrations)
	case migrations == path.Join(dir, "schemas"):
		readDeclarative(f.tree, p, migrations)
	default:
		layouts[cmp.Or(detectLayout(f.tree, migrations), "plain")](f.tree, p, migrations)
	}
	if len(p.Migrations)+len(p.Skipped) == 0 && !f.Lenient {
		return nil, fmt.Errorf("found no SQL migration in %s", source.Relative(f.Start, migrations))
	}
	return p, nil
}

func (f *finder) onlySettingsIn(dir string) bool {
	return !slices.ContainsFunc(f.tree.Under(path.Join(dir, "migrations")), source.IsSQL)
}

// withOtherLayouts looks further when no supabase folder has migrations: for
// another tool's folder, and then for a single file with the whole schema.
func (f *finder) withOtherLayouts(projects []*Project) ([]*Project, error) {
	places := f.migrationFolders()
	if len(places) == 0 {
		places = f.schemaFile()
	}
	for _, place := range places {
		p, err := f.named(place, path.Dir(path.Join(place, "file")))
		if err != nil {
			return nil, err
		}
		if p.Config.Excludes(place) || p.Config.Paths.Migrations != "" {
			continue
		}
		p.ByHand = detectLayout(f.tree, place) == ""
		if len(places) > 1 {
			p.Dir = place
		}
		p.Assumptions = append(p.Assumptions, "Read the schema from "+source.Relative(f.Start, place)+"; paths.migrations in rlsvet.toml names another place.")
		if p.Config.Database.Platform == "" && p.Settings.Path == "" {
			p.Assumptions = append(p.Assumptions, `Took the database for Supabase; if it is not, set database.platform = "postgres" in rlsvet.toml.`)
		}
		if i := slices.IndexFunc(projects, func(other *Project) bool { return other.Dir == p.Dir }); i >= 0 {
			p.Skipped = append(p.Skipped, projects[i].Skipped...)
			projects = slices.Delete(projects, i, i+1)
		}
		projects = append(projects, p)
	}
	return projects, nil
}

func (f *finder) migrationFolders() []string {
	var found []string
	seen := map[string]bool{}
	for _, file := range lists.Filter(f.tree.Paths(), source.IsSQL) {
		folder := path.Dir(file)
		if path.Base(file) == "migration.sql" {
			folder = path.Dir(folder)
		}
		nested := slices.ContainsFunc(found, func(outer string) bool { return source.Within(folder, outer) })
		if seen[folder] || nested || f.isAuxiliary(folder) || strings.Contains("/"+folder+"/", "/supabase/migrations/") {
			continue
		}
		numbered := path.Base(folder) == "migrations" && leadingNumber.MatchString(path.Base(file)) && !downFile.MatchString(file)
		if seen[folder] = true; (numbered || detectLayout(f.tree, folder) != "") && !IsOtherDialect(f.tree, folder) {
			found = append(found, folder)
		}
	}
	return found
}

var otherDialect = lazy.Compile("(?i)\\bautoincrement\\b|\\bauto_increment\\b|\\)\\s*(engine\\s*=|without rowid)|create table (if not exists )?`|" +
	`"?(provider|dialect)"?\s*[=:]\s*"(sqlite|mysql|sqlserver|mssql|turso|singlestore)"`)

// IsOtherDialect reports whether a folder or a file is written for MySQL, SQLite or the like.
func IsOtherDialect(tree *source.Tree, place string) bool {
	files := lists.Filter(append(slices.Clip(tree.Under(place)), place), source.IsSQL)
	for _, file := range append(files[:min(1, len(files))], path.Join(place, "migration_lock.toml"), path.Join(place, "meta/_journal.json")) {
		// Most of these do not exist.
		if isOther, _ := source.Fact(tree, "other dialect", file, otherDialect.MatchString); isOther {
			return true
		}
	}
	return false
}

// schemaFile returns the one file that holds the whole schema, if there is just one.
func (f *finder) schemaFile() []string {
	candidates := lists.Filter(f.tree.Paths(), func(file string) bool {
		if !source.IsSQL(file) || f.isAuxiliary(path.Dir(file)) || IsOtherDialect(f.tree, file) {
			return false
		}
		text, _ := f.tree.Text(file)
		return strings.HasSuffix(strings.ToLower(file), "schema.sql") || path.Base(file) == "structure.sql" ||
			strings.Contains(text[:min(len(text), 200)], "PostgreSQL database dump")
	})
	if len(candidates) != 1 {
		return nil
	}
	return candidates
}
