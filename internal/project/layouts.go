package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/jsonc"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A layout adds to a project the migrations that one tool would run from a folder.
type layout func(tree *source.Tree, p *Project, folder string)

var layouts = map[string]layout{
	"supabase":       readSupabase,
	"declarative":    readDeclarative,
	"prisma":         readPrisma,
	"drizzle":        readDrizzle,
	"dbmate":         readSections(dbmateUp, dbmateDown),
	"goose":          readSections(gooseUp, gooseDown),
	"golang-migrate": readGolangMigrate,
	"flyway":         readFlyway,
	"plain":          readPlain,
}

var (
	dbmateUp   = lazy.Compile(`(?m)^--\s*migrate:up\b`)
	dbmateDown = lazy.Compile(`(?m)^--\s*migrate:down\b`)
	gooseUp    = lazy.Compile(`(?mi)^--\s*\+goose\s+up\b`)
	gooseDown  = lazy.Compile(`(?mi)^--\s*\+goose\s+down\b`)
	// These are the marks of node-pg-migrate and sql-migrate, and those above.
	anyUp   = lazy.Compile(`(?mi)^--\s*(up migration|\+migrate up|migrate:up|\+goose up)\b`)
	anyDown = lazy.Compile(`(?mi)^--\s*(down migration|\+migrate down|migrate:down|\+goose down)\b`)

	flywayVersioned  = lazy.Compile(`^V([0-9]+(?:[._][0-9]+)*)(__.*)?\.sql$`)
	flywayAfter      = lazy.Compile(`^afterMigrate(__.*)?\.sql$`)
	downFile         = lazy.Compile(`(?i)(^|[._-])down\.sql$`)
	leadingNumber    = lazy.Compile(`^[0-9]+`)
	numbersAndOthers = lazy.Compile(`[0-9]+|[^0-9]+`)
)

// detectLayout names the tool whose marks a folder bears, or returns "".
func detectLayout(tree *source.Tree, folder string) string {
	if layout := layoutByNames(tree, folder); layout != "" {
		return layout
	}
	files := tree.Under(folder)
	first := slices.IndexFunc(files, func(file string) bool {
		return source.IsSQL(file) && path.Dir(file) == folder && leadingNumber.MatchString(path.Base(file))
	})
	if first < 0 {
		return ""
	}
	// These tools demand their mark in every file. Replay reports one that cannot be read.
	layout, _ := source.Fact(tree, "layout", files[first], layoutByMarks)
	return layout
}

func layoutByMarks(text string) string {
	switch {
	case strings.Contains(text, "migrate:up") && dbmateUp.MatchString(text):
		return "dbmate"
	case strings.Contains(text, "+goose") && gooseUp.MatchString(text):
		return "goose"
	}
	return ""
}

func layoutByNames(tree *source.Tree, folder string) string {
	if tree.Has(path.Join(folder, "meta/_journal.json")) {
		return "drizzle"
	}
	for _, file := range lists.Filter(tree.Under(folder), source.IsSQL) {
		switch name := strings.TrimPrefix(file, folder+"/"); {
		case path.Base(name) == "migration.sql" && strings.Count(name, "/") == 1:
			return "prisma"
		case flywayVersioned.MatchString(path.Base(name)):
			return "flyway"
		case strings.HasSuffix(name, ".up.sql") && !strings.Contains(name, "/"):
			return "golang-migrate"
		}
	}
	return ""
}

// readPrisma also serves Drizzle 1, which has the same folder for each migration.
func readPrisma(tree *source.Tree, p *Project, folder string) {
	for _, file := range tree.Under(folder) {
		if path.Base(file) == "migration.sql" && path.Dir(path.Dir(file)) == folder {
			p.Migrations = append(p.Migrations, Migration{Path: file, Version: path.Base(path.Dir(file))})
		}
	}
	slices.SortFunc(p.Migrations, func(a, b Migration) int { return strings.Compare(a.Version, b.Version) })
}

func readDrizzle(tree *source.Tree, p *Project, folder string) {
	var journal struct{ Entries []struct{ Tag string } }
	text, err := tree.Text(path.Join(folder, "meta/_journal.json"))
	if err != nil || jsonc.Unmarshal(text, &journal) != nil {
		// Drizzle numbers its files, so their names give the journal's order.
		readPlain(tree, p, folder)
		readPrisma(tree, p, folder)
		return
	}
	unlisted := sqlFilesIn(tree, folder)
	for _, entry := range journal.Entries {
		file := path.Join(folder, entry.Tag+".sql")
		p.Migrations = append(p.Migrations, Migration{Path: file, Version: entry.Tag})
		unlisted = slices.DeleteFunc(unlisted, func(other string) bool { return other == file })
	}
	for _, file := range unlisted {
		// In Supabase's folder it is the Supabase CLI that runs the files.
		if parts := supabaseName.FindStringSubmatch(path.Base(file)); parts != nil && folder == path.Join(p.Dir, "migrations") {
			p.Migrations = append(p.Migrations, Migration{Path: file, Version: strings.TrimSuffix(parts[0], ".sql")})
			slices.SortStableFunc(p.Migrations, func(a, b Migration) int { return strings.Compare(a.Version, b.Version) })
		} else {
			p.skip(file, "Drizzle's meta/_journal.json does not list it")
		}
	}
}

// readSections reads tools that keep the up and the down step in one file.
func readSections(up, down lazy.Regexp) layout {
	return func(tree *source.Tree, p *Project, folder string) {
		for _, file := range sqlFilesIn(tree, folder) {
			m := Migration{Path: file, Version: leadingNumber().FindString(path.Base(file))}
			text, err := tree.Text(file)
			if m.Up = upSection(file, text, up, down); m.Version == "" || err == nil && !m.Up.IsValid() {
				p.skip(file, "it has no version number or no up section")
				continue
			}
			p.Migrations = append(p.Migrations, m)
		}
	}
}

// upSection returns what lies from the up mark to the down mark, or nowhere if there is no up mark.
func upSection(file, text string, up, down lazy.Regexp) source.Span {
	start := up().FindStringIndex(text)
	if start == nil {
		return source.Span{}
	}
	section := source.Span{File: file, Start: start[0], End: len(text)}
	if end := down().FindStringIndex(text[start[0]:]); end != nil {
		section.End = start[0] + end[0]
	}
	return section
}

// readFlyway runs versioned migrations by number, then the repeatable ones by
// name, then the afterMigrate callbacks. Undo migrations are left out.
func readFlyway(tree *source.Tree, p *Project, folder string) {
	var repeatable, after []Migration
	for _, file := range lists.Filter(tree.Under(folder), source.IsSQL) {
		name := path.Base(file)
		switch parts := flywayVersioned.FindStringSubmatch(name); {
		case parts != nil:
			p.Migrations = append(p.Migrations, Migration{Path: file, Version: strings.ReplaceAll(parts[1], "_", ".")})
		case strings.HasPrefix(name, "R__"):
			repeatable = append(repeatable, Migration{Path: file})
		case flywayAfter.MatchString(name):
			after = append(after, Migration{Path: file})
		case strings.HasPrefix(strings.ToUpper(name), "V"):
			p.skip(file, "its name is not V<version>__<name>.sql")
		}
	}
	slices.SortStableFunc(p.Migrations, func(a, b Migration) int { return compareNaturally(a.Version, b.Version) })
	slices.SortStableFunc(repeatable, func(a, b Migration) int { return strings.Compare(path.Base(a.Path), path.Base(b.Path)) })
	p.Migrations = slices.Concat(p.Migrations, repeatable, after)
}

// readGolangMigrate knows a migration by its number alone, as that tool does.
func readGolangMigrate(tree *source.Tree, p *Project, folder string) {
	readPlain(tree, p, folder)
	for i, m := range p.Migrations {
		if number := leadingNumber().FindString(m.Version); number != "" && strings.HasSuffix(m.Path, ".up.sql") {
			p.Migrations[i].Version = number
		}
	}
}

// markWindow is how far into a file of no known tool an up mark is looked for.
const markWindow = 1024

// readPlain reads every SQL file and every <version>/up.sql, in numeric order
// and without down steps. Files with no number in their names have no order.
func readPlain(tree *source.Tree, p *Project, folder string) {
	var migrations []Migration
	for _, file := range lists.Filter(tree.Under(folder), source.IsSQL) {
		name := source.Relative(folder, file)
		m := Migration{Path: file, Version: strings.TrimSuffix(strings.TrimSuffix(name, "/up.sql"), path.Ext(name))}
		if strings.Contains(m.Version, "/") || downFile.MatchString(name) {
			continue
		}
		if text, _ := tree.Text(file); anyUp.MatchString(text[:min(len(text), markWindow)]) { // replay reports one that cannot be read
			m.Up = upSection(file, text, anyUp, anyDown)
		}
		migrations = append(migrations, m)
	}
	slices.SortStableFunc(migrations, func(a, b Migration) int { return compareNaturally(a.Path, b.Path) })
	if len(migrations) > 0 && !slices.ContainsFunc(migrations, func(m Migration) bool { return strings.ContainsAny(m.Version, "0123456789") }) {
		p.Declarative = true
		for i := range migrations {
			migrations[i].Version = ""
		}
	}
	p.Migrations = append(p.Migrations, migrations...)
}

func sqlFilesIn(tree *source.Tree, folder string) []string {
	files := lists.Filter(tree.Under(folder), func(file string) bool { return source.IsSQL(file) && path.Dir(file) == folder })
	slices.SortStableFunc(files, compareNaturally)
	return files
}

// compareNaturally compares runs of digits as numbers, so that 2 comes before 10.
func compareNaturally(a, b string) int {
	return slices.CompareFunc(numbersAndOthers().FindAllString(a, -1), numbersAndOthers().FindAllString(b, -1), func(x, y string) int {
		if !leadingNumber.MatchString(x) || !leadingNumber.MatchString(y) {
			return strings.Compare(x, y)
		}
		x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
	})
}
