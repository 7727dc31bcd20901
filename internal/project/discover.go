package project

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/source"
)

// Options says where to look. Paths are in the tree.
type Options struct {
	// Start is the folder that the user is in; "" is the root.
	Start string
	// Project picks one of several, by its folder or the one around it.
	Project string
	// Migrations names the migrations outright.
	Migrations string
	// Layout overrides the config's paths.layout.
	Layout string
	// Lenient puts defaults in place of whatever is broken or missing. It is for
	// an earlier revision, which the user can no longer mend.
	Lenient bool
}

type finder struct {
	Options
	tree    *source.Tree
	configs map[string]*config.Config // by folder
}

// Discover returns every project in the tree, and those that opts selects.
// Code with no migrations at all gives one project whose Dir is "".
func Discover(tree *source.Tree, opts Options) (all, selected []*Project, err error) {
	f := &finder{Options: opts, tree: tree, configs: map[string]*config.Config{}}
	f.Start = path.Clean(f.Start)
	if all, err = f.find(); err != nil {
		return nil, nil, err
	}
	if len(all) == 0 {
		p, err := f.newProject("", f.Start)
		if err != nil {
			return nil, nil, err
		}
		all = []*Project{p}
	}
	slices.SortFunc(all, func(a, b *Project) int { return strings.Compare(a.Dir, b.Dir) })
	selected, err = f.choose(all)
	return all, selected, err
}

func (f *finder) find() ([]*Project, error) {
	if f.Migrations != "" {
		p, err := f.named(f.Migrations, f.Start)
		if err != nil {
			return nil, fmt.Errorf("--migrations: %w", err)
		}
		return []*Project{p}, nil
	}
	projects, err := f.configured()
	if err != nil {
		return nil, err
	}
	for _, dir := range f.supabaseFolders() {
		if slices.ContainsFunc(projects, func(p *Project) bool { return p.Dir == dir }) {
			continue
		}
		p, err := f.supabaseProject(dir)
		if err != nil {
			return nil, err
		}
		if p.Config.Paths.Migrations == "" && !p.Config.Excludes(dir) {
			projects = append(projects, p)
		}
	}
	if slices.ContainsFunc(projects, func(p *Project) bool { return len(p.Migrations) > 0 }) {
		return projects, nil
	}
	return f.withOtherLayouts(projects)
}

// configured returns a project for each rlsvet.toml that names its migrations.
func (f *finder) configured() ([]*Project, error) {
	var projects []*Project
	for _, file := range f.tree.Paths() {
		if path.Base(file) != config.FileName || f.isAuxiliary(path.Dir(file)) {
			continue
		}
		cfg, err := f.config(path.Dir(file))
		if err != nil {
			return nil, err
		}
		if cfg.Paths.Migrations == "" {
			continue
		}
		p, err := f.named(cfg.Resolve(cfg.Paths.Migrations), path.Dir(file))
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, f.tree.Position(file, cfg.Locate("paths", "migrations").Start).Line, err)
		}
		projects = append(projects, p)
	}
	return projects, nil
}

// supabaseFolders tells the CLI's folder from the many lib/supabase ones by what it holds.
func (f *finder) supabaseFolders() []string {
	found := map[string]bool{}
	for _, file := range f.tree.Paths() {
		at := strings.LastIndex("/"+file, "/supabase/")
		if at < 0 {
			continue
		}
		dir, inner := file[:at+len("supabase")], file[at+len("supabase/"):]
		sub, rest, _ := strings.Cut(inner, "/")
		if slices.Contains(settingsFiles, inner) || (sub == "migrations" || sub == "schemas") && source.IsSQL(rest) ||
			sub == "functions" && strings.HasPrefix(path.Base(rest), "index.") && strings.Count(rest, "/") == 1 {
			found[dir] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found)), f.isAuxiliary)
}

// isAuxiliary spots a fixture or a copy, unless the user has gone there.
func (f *finder) isAuxiliary(dir string) bool {
	for _, asked := range []string{f.Start, f.Project} {
		if asked != "" && asked != "." && source.Within(dir, asked) {
			dir = source.Relative(asked, dir)
		} else if asked != "" && source.Within(asked, path.Dir(dir)) && path.Dir(dir) != "." {
			return false
		}
	}
	return IsAuxiliary(path.Join(dir, "file"))
}

// config returns the nearest rlsvet.toml at or above dir.
func (f *finder) config(dir string) (*config.Config, error) {
	for dir != "." && !f.tree.Has(path.Join(dir, config.FileName)) {
		dir = path.Dir(dir)
	}
	if f.configs[dir] == nil {
		f.configs[dir] = &config.Config{}
		if file := path.Join(dir, config.FileName); f.tree.Has(file) {
			cfg, err := config.Load(f.tree, file)
			if err == nil {
				f.configs[dir] = cfg
			} else if !f.Lenient {
				return nil, err
			}
		}
	}
	return f.configs[dir], nil
}

// newProject starts a project in dir, under the config that governs configDir.
func (f *finder) newProject(dir, configDir string) (*Project, error) {
	cfg, err := f.config(configDir)
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: dir, Config: cfg, Supabase: cfg.Database.Platform != "postgres", Settings: DefaultSettings()}
	if path.Base(dir) == "supabase" {
		if p.Settings, err = readSettings(f.tree, dir); err != nil && !f.Lenient {
			return nil, err
		}
		if roles := path.Join(dir, "roles.sql"); f.tree.Has(roles) {
			p.RolesFile = roles
		}
	}
	p.Settings.override(cfg.Database)
	if cfg.Database.ExposedSchemas == nil && !p.Settings.Exposes("public") {
		p.Assumptions = append(p.Assumptions, "Took "+source.Relative(f.Start, p.Settings.Path)+
			" at its word that the API does not serve the schema public; if production does, set database.exposed_schemas in rlsvet.toml.")
	}
	return p, nil
}
