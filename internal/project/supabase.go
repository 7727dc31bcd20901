package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
)

var (
	supabaseName = lazy.Compile(`^[0-9]+_.*\.sql$`)
	// The CLI's first versions wrote an init file that later ones skip.
	legacyInitName = lazy.Compile(`^([0-9]{14})_init\.sql$`)
	// Lovable wrote such names until the middle of 2025, each after it had run the file.
	lovableName = lazy.Compile(`^([0-9]{14})-([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})?\.sql$`)
)

const firstVersionAfterLegacyInit = "20211209000000"

func (f *finder) supabaseProject(dir string) (*Project, error) {
	p, err := f.newProject(dir, dir)
	if err != nil {
		return nil, err
	}
	folder := path.Join(dir, "migrations")
	layout := cmp.Or(f.Layout, p.Config.Paths.Layout, f.supabaseLayout(folder))
	if layout != "declarative" {
		layouts[layout](f.tree, p, folder)
	}
	if len(p.Migrations) == 0 {
		readDeclarative(f.tree, p, path.Join(dir, "schemas"))
	}
	if i := slices.IndexFunc(f.tree.Ignored, func(file string) bool { return source.IsSQL(file) && path.Dir(file) == folder }); i >= 0 {
		p.Assumptions = append(p.Assumptions, "Left out the migrations that git ignores, such as "+source.Relative(f.Start, f.tree.Ignored[i])+".")
	}
	packaged := p.Home() == "." || f.tree.Has(path.Join(p.Home(), "package.json"))
	p.Stray = len(p.Migrations) == 0 || p.Settings.Path == "" && !packaged && isLibraryFolder(p.Home())
	return p, nil
}

// supabaseLayout allows for other tools that keep their files there. The marks
// of dbmate and goose count only if every file has them, as those tools demand.
func (f *finder) supabaseLayout(folder string) string {
	switch layout := detectLayout(f.tree, folder); layout {
	case "drizzle", "prisma":
		return layout
	case "dbmate", "goose":
		var trial Project
		if layouts[layout](f.tree, &trial, folder); len(trial.Skipped) == 0 {
			return layout
		}
	}
	return "supabase"
}

func isLibraryFolder(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool {
		return slices.Contains([]string{"lib", "src", "utils", "integrations", "docs", "backup", "archive"}, name)
	})
}

// readSupabase lists what the Supabase CLI runs, in its order: by text, so
// that 10_a comes before 2_b.
func readSupabase(tree *source.Tree, p *Project, folder string) {
	for _, file := range tree.Under(folder) {
		name := source.Relative(folder, file)
		isNamed := supabaseName.MatchString(name)
		version, _, _ := strings.Cut(name, "_")
		switch {
		case !source.IsSQL(file) && !strings.HasPrefix(path.Base(file), ".") && path.Ext(file) == "" && name[0] >= '0' && name[0] <= '9':
			p.skip(file, "its name does not end in .sql")
		case !source.IsSQL(file):
		case strings.Contains(name, "/"):
			p.skip(file, "it is in a subfolder, and the Supabase CLI reads none")
		case !isNamed && lovableName.MatchString(name):
			p.Migrations = append(p.Migrations, Migration{Path: file, Version: leadingNumber().FindString(name), HostedOnly: true})
		case !isNamed:
			p.skip(file, "its name is not <digits>_<name>.sql")
		case len(p.Migrations)+len(p.Skipped) == 0 && legacyInitName.MatchString(name) && version < firstVersionAfterLegacyInit:
			p.skip(file, "the Supabase CLI skips a first migration named init from before 2021-12-09")
		default:
			p.Migrations = append(p.Migrations, Migration{Path: file, Version: version})
		}
	}
	slices.SortStableFunc(p.Migrations, func(a, b Migration) int { return strings.Compare(a.Version, b.Version) })
}

func (p *Project) skip(file, reason string) {
	p.Skipped = append(p.Skipped, SkippedFile{file, reason})
}

// readDeclarative lists the files that the Supabase config names, in its
// order, or else every SQL file in folder.
func readDeclarative(tree *source.Tree, p *Project, folder string) {
	var files []string
	for _, pattern := range p.Settings.schemaPaths {
		pattern = path.Clean(pattern)
		for _, file := range lists.Filter(tree.Paths(), source.IsSQL) {
			name := source.Relative(p.Dir, file)
			if (source.Within(name, pattern) || doublestar.MatchUnvalidated(pattern, name)) && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	if len(files) == 0 {
		files = lists.Filter(tree.Under(folder), source.IsSQL)
	}
	for _, file := range files {
		p.Migrations = append(p.Migrations, Migration{Path: file})
	}
	p.Declarative = len(files) > 0
}
