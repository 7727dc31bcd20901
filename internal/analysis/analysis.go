// Package analysis runs the stages in order, from files to the models that
// rules and commands question.
package analysis

import (
	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/replay"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Unit is everything known about one project. Nobody changes it.
type Unit struct {
	Tree    *source.Tree
	Project *project.Project
	// Replay is the outcome of the migrations.
	Replay *replay.Result
	// Catalog is the replayed catalog, or a live one.
	Catalog *catalog.Catalog
	Access  *access.Model
	// Sources are the code files that belong to the project.
	Sources []string
	App     *app.Model
}

// SchemaKnown reports whether the catalog came from any migration or database.
func (u *Unit) SchemaKnown() bool {
	return len(u.Project.Migrations) > 0 || u.Catalog != u.Replay.Catalog
}
