package setup

import (
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/bundle"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/jsonc"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// A Survey is what a repository holds and uses.
type Survey struct {
	Projects   []Project `json:"projects"`
	Frameworks []string  `json:"frameworks"`
	// HookManager is "husky", "lefthook", "pre-commit" or "git".
	HookManager string   `json:"hook_manager"`
	Agents      []string `json:"agents"`

	workspace *workspace.Workspace
	result    *analysis.Result
	// managerFile is the file that the hook manager reads, or "".
	managerFile string
	// modules is the node_modules folder that holds rlsvet, or "".
	modules string
	// dependencies has the packages that any package.json names.
	dependencies map[string]bool
}

// A Project is one database, and whose rows its tables hold.
type Project struct {
	Dir        string   `json:"dir"`
	Migrations int      `json:"migrations"`
	Tables     int      `json:"tables"`
	Tenants    []Tenant `json:"tenants"`
	// Each table counts once: as a tenant's, else a user's, else its parent's.
	TenantOwned int `json:"tenant_owned"`
	UserOwned   int `json:"user_owned"`
	ParentOwned int `json:"parent_owned"`
}

// A Tenant is a table whose rows have members.
type Tenant struct {
	Table   string   `json:"table"`
	Members string   `json:"members"`
	Roles   []string `json:"roles"`
}

// Look surveys a workspace whose files have been analysed.
func Look(w *workspace.Workspace, result *analysis.Result) *Survey {
	s := &Survey{Projects: []Project{}, Frameworks: []string{}, Agents: []string{}, workspace: w, result: result, dependencies: map[string]bool{}}
	for _, unit := range result.Units {
		if unit.SchemaKnown() {
			s.Projects = append(s.Projects, describeProject(unit, w.Start))
		}
		if slices.ContainsFunc(unit.Sources, func(file string) bool { return source.Within(file, path.Join(unit.Project.Dir, "functions")) }) {
			s.Frameworks = append(s.Frameworks, "Supabase Edge Functions")
		}
	}
	s.readPackages()
	slices.Sort(s.Frameworks)
	s.Frameworks = slices.Compact(s.Frameworks)
	s.findHookManager()
	for _, c := range clients {
		if s.first(c.signs...) != "" {
			s.Agents = append(s.Agents, c.name)
		}
	}
	return s
}

func describeProject(unit *analysis.Unit, start string) Project {
	p := Project{Dir: source.Relative(start, unit.Project.Dir), Migrations: len(unit.Project.Migrations), Tenants: []Tenant{}}
	for _, table := range unit.Catalog.SortedRelations() {
		if table.Origin == catalog.FromProject && table.IsTable() {
			p.count(table.Name, unit.Access.Ownership(table.Name))
		}
	}
	return p
}

func (p *Project) count(table catalog.Name, owned access.Ownership) {
	p.Tables++
	if len(owned.Members) > 0 {
		members := owned.Members[0]
		p.Tenants = append(p.Tenants, Tenant{table.String(), members.Table.String(), lists.OrEmpty(members.Roles)})
	}
	switch {
	case len(owned.Members)+len(owned.TenantColumns) > 0:
		p.TenantOwned++
	case len(owned.UserColumns) > 0:
		p.UserOwned++
	case owned.Parent != nil:
		p.ParentOwned++
	}
}

func (s *Survey) readPackages() {
	for _, file := range s.result.Tree.Paths() {
		if path.Base(file) != "package.json" || project.IsAuxiliary(file) {
			continue
		}
		var manifest struct{ Dependencies, DevDependencies map[string]string }
		text, _ := s.result.Tree.Text(file) // a broken manifest only hides a framework's name
		if jsonc.Unmarshal(text, &manifest) != nil {
			continue
		}
		dependsOn := func(name string) bool { return manifest.Dependencies[name]+manifest.DevDependencies[name] != "" }
		if name := bundle.FrameworkName(dependsOn); name != "" {
			s.Frameworks = append(s.Frameworks, name)
		}
		for _, name := range []string{"husky", "lefthook", "simple-git-hooks"} {
			s.dependencies[name] = s.dependencies[name] || dependsOn(name)
		}
		if dependsOn("rlsvet") && s.modules == "" {
			s.modules = s.modulesOf(path.Dir(file))
		}
	}
}

// modulesOf looks upward, as Node does, since workspaces hoist their packages.
func (s *Survey) modulesOf(dir string) string {
	for up := dir; ; up = path.Dir(up) {
		if s.first(path.Join(up, "node_modules/rlsvet")) != "" {
			return path.Join(up, "node_modules")
		}
		if up == "." {
			return path.Join(dir, "node_modules")
		}
	}
}

// first returns the first of some paths that is on disk, where git may ignore it.
func (s *Survey) first(paths ...string) string {
	for _, name := range paths {
		if _, err := os.Stat(s.workspace.Abs(name)); err == nil {
			return name
		}
	}
	return ""
}

// program is how a shell at the top of the repository runs rlsvet. It is never
// npx, which would fetch the name from the registry if the package were missing.
func (s *Survey) program() string {
	if s.modules == "" {
		return "rlsvet"
	}
	return path.Join(s.modules, ".bin/rlsvet")
}

// Describe writes the survey for a person.
func (s *Survey) Describe(w io.Writer) {
	row := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-12s%s\n", label, report.Line(fmt.Sprintf(format, args...)))
	}
	if len(s.Projects) == 0 {
		row("Project", "no migrations found, so only code is checked; --migrations names them")
	}
	for _, p := range s.Projects {
		row("Project", "%s: %s, %s", p.Dir, report.Count(p.Migrations, "migration", "migrations"), report.Count(p.Tables, "table", "tables"))
		const mostTenants = 5
		for _, t := range p.Tenants[:min(len(p.Tenants), mostTenants)] {
			row("  Tenant", "%s, with members in %s (%s)", t.Table, t.Members, strings.Join(t.Roles, ", "))
		}
		if more := len(p.Tenants) - mostTenants; more > 0 {
			row("", "and %d more", more)
		}
		row("  Owners", "tenants %d, users %d, a parent row %d, nobody %d (tables; \"rlsvet access\" has the detail)",
			p.TenantOwned, p.UserOwned, p.ParentOwned, p.Tables-p.TenantOwned-p.UserOwned-p.ParentOwned)
	}
	if len(s.Frameworks) > 0 {
		row("Frameworks", "%s", strings.Join(s.Frameworks, ", "))
	}
	if s.workspace.InGit {
		row("Hooks", "%s", s.HookManager)
	}
	if len(s.Agents) > 0 {
		row("Agents", "%s", strings.Join(s.Agents, ", "))
	}
}
