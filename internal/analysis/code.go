package analysis

import (
	"context"
	"path"
	"slices"
	"sync"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bundle"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/tsscan"
)

// A codeBase reads the source files and shares them out among the projects.
type codeBase struct {
	tree          *source.Tree
	all, selected []*project.Project
	files         []string
	// candidates holds, for each file, the projects that it may belong to.
	candidates map[string][]*project.Project
	// contested marks the projects whose catalogs are needed to settle that.
	contested map[*project.Project]bool
	// A config changes how code is read, so there is a model for each.
	models map[*config.Config]*app.Model
	state  codeState
}

func newCodeBase(tree *source.Tree, all, selected []*project.Project, empty bool) *codeBase {
	c := &codeBase{
		tree: tree, all: all, selected: selected,
		candidates: map[string][]*project.Project{},
		contested:  map[*project.Project]bool{},
		models:     map[*config.Config]*app.Model{},
	}
	if empty {
		return c
	}
	for _, file := range tree.Paths() {
		if !tsscan.Handles(file) {
			continue
		}
		near := slices.DeleteFunc(project.Nearest(all, file), func(p *project.Project) bool { return !checks(p, file) })
		if !slices.ContainsFunc(near, func(p *project.Project) bool { return slices.Contains(selected, p) }) {
			continue
		}
		c.files, c.candidates[file] = append(c.files, file), near
		for _, p := range near {
			c.contested[p] = c.contested[p] || len(near) > 1
		}
	}
	return c
}

func checks(p *project.Project, file string) bool {
	// A project that the user picked inside a fixtures folder still has its own code.
	name := file
	if source.Within(file, p.Home()) {
		name = source.Relative(p.Home(), file)
	}
	return !project.IsAuxiliary(name) && p.Config.Includes(file)
}

func (c *codeBase) read(ctx context.Context) (err error) {
	if c.tree.Cache != nil && len(c.files) > 0 {
		c.state = codeStateOf(c.tree, c.all)
	}
	for _, p := range c.selected {
		if c.models[p.Config] != nil || len(c.files) == 0 {
			continue
		}
		sources := slices.DeleteFunc(slices.Clone(c.files), func(file string) bool {
			return !slices.ContainsFunc(c.candidates[file], func(other *project.Project) bool { return other.Config == p.Config })
		})
		c.models[p.Config], err = c.state.buildModel(ctx, app.Input{Tree: c.tree, Sources: sources, Projects: c.all, Config: p.Config})
		if err != nil {
			return err
		}
	}
	return nil
}

// owners gives each file to the nearest project or, on a tie, to the one that
// defines the tables that its package uses, or else that all the code uses.
func (c *codeBase) owners(units map[*project.Project]*Unit) map[string]*project.Project {
	type vote struct {
		pkg     string
		project *project.Project
	}
	votes := map[vote]int{}
	for _, model := range c.models {
		for _, call := range model.Calls {
			for _, p := range c.candidates[call.At.File] {
				if c.contested[p] && units[p].Catalog.Relations[call.Object] != nil {
					votes[vote{c.packageOf(call.At.File), p}]++
					votes[vote{"", p}]++
				}
			}
		}
	}
	owners := map[string]*project.Project{}
	for file, near := range c.candidates {
		if owners[file] = near[0]; len(near) == 1 {
			continue
		}
		pkg := c.packageOf(file)
		score := func(p *project.Project) []int { return []int{votes[vote{pkg, p}], votes[vote{"", p}]} }
		owners[file] = slices.MaxFunc(near, func(a, b *project.Project) int { return slices.Compare(score(a), score(b)) })
	}
	return owners
}

func (c *codeBase) packageOf(file string) string {
	dir := path.Dir(file)
	for dir != "." && path.Base(dir) != "supabase" && !c.tree.Has(path.Join(dir, "package.json")) {
		dir = path.Dir(dir)
	}
	return dir
}

func (c *codeBase) assign(unit *Unit, owners map[string]*project.Project) {
	model := c.models[unit.Project.Config]
	if model == nil {
		return
	}
	owned := func(file string) bool { return owners[file] == unit.Project }
	unit.Sources = slices.DeleteFunc(slices.Clone(c.files), func(file string) bool { return !owned(file) })
	unit.App = model.Only(owned)
	unit.App.Gaps = append(unit.App.Gaps, model.Modules.Gaps(unit.Sources)...)
	if c.tree.Cache != nil {
		unit.CodeKey = c.state.whole.With(unit.Project.Dir, unit.Project.Config.Path).With(unit.Sources...)
	}
	in := bundle.Input{
		Tree: c.tree, Sources: unit.Sources, Files: model.Files, Modules: model.Modules,
		ServiceKeys: unit.Project.Config.Code.ServiceKeys, Project: unit.Project.Dir, Layout: c.state.layout, Key: unit.CodeKey,
	}
	unit.Imports = sync.OnceValue(func() *bundle.Graph { return bundle.NewGraph(in) })
}

func noImports(tree *source.Tree) func() *bundle.Graph {
	return func() *bundle.Graph { return bundle.NewGraph(bundle.Input{Tree: tree}) }
}
