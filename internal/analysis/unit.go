package analysis

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bundle"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/replay"
	"github.com/rlsvet/rlsvet/internal/routine"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Unit is everything known about one project. Nobody changes it.
type Unit struct {
	Tree    *source.Tree
	Project *project.Project
	// Projects are all those in the tree, this one included.
	Projects []*project.Project
	// Replay is the outcome of the migrations.
	Replay *replay.Result
	// Catalog is the replayed catalog, or a live one.
	Catalog  *catalog.Catalog
	Access   *access.Model
	Routines *routine.Analysis
	SQL      *reference.SQLBinder
	// Sources are the code files that belong to the project.
	Sources []string
	App     *app.Model
	// Imports says which of the sources import which.
	Imports func() *bundle.Graph
	// Committed is the project at the revision that it is compared with, if any.
	Committed *History
	// SchemaKey and CodeKey stand for what SchemaOnly and CodeOnly are made from.
	// A key is zero when nothing made from that part may be cached.
	SchemaKey, CodeKey cache.Key
	// AnswersLag says that the kept answers are about another state of the schema.
	AnswersLag bool
	// answersKey is where the models' answers are kept, if anywhere.
	answersKey cache.Key
}

// A History is a project's migrations at one revision.
type History struct {
	Tree    *source.Tree
	Project *project.Project
}

// Files lists the SQL and source files of the project.
func (u *Unit) Files() []string {
	files := slices.Clone(u.Sources)
	for _, m := range u.Project.Migrations {
		files = append(files, m.Path)
	}
	for _, skipped := range u.Project.Skipped {
		files = append(files, skipped.Path)
	}
	if u.Project.RolesFile != "" {
		files = append(files, u.Project.RolesFile)
	}
	return files
}

// SchemaKnown reports whether the catalog came from any migration or database.
func (u *Unit) SchemaKnown() bool { return len(u.Project.Migrations) > 0 || u.IsLive() }

// IsLive reports whether the catalog was read from a database.
func (u *Unit) IsLive() bool { return u.Catalog != u.Replay.Catalog }

// WithCatalog returns the unit with a live catalog in place of the replayed one.
func (u *Unit) WithCatalog(live *catalog.Catalog) *Unit {
	swapped := *u
	swapped.modelAfresh(live)
	swapped.SchemaKey, swapped.answersKey = cache.Key{}, cache.Key{}
	return &swapped
}

// SchemaOnly returns the unit without its code.
func (u *Unit) SchemaOnly() *Unit {
	return &Unit{Tree: u.Tree, Project: u.Project, Replay: u.Replay, Catalog: u.Catalog, Access: u.Access, Routines: u.Routines}
}

// WithoutAccess returns the unit without the models that serve one goroutine.
func (u *Unit) WithoutAccess() *Unit {
	bare := *u
	bare.Access, bare.Routines = nil, nil
	return &bare
}

// CodeOnly returns the unit without its schema.
func (u *Unit) CodeOnly() *Unit {
	return &Unit{Tree: u.Tree, Project: u.Project, Sources: u.Sources, App: u.App, Imports: u.Imports}
}
