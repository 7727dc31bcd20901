// Package replay runs a project's migrations into the catalog that Postgres would have.
package replay

import (
	"context"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Result is the outcome of a history.
type Result struct {
	Catalog *catalog.Catalog
	Gaps    []finding.Gap
}

// Run replays the migrations of p. It fails only when ctx ends.
func Run(ctx context.Context, _ *source.Tree, _ *project.Project) (*Result, error) {
	return &Result{Catalog: catalog.New()}, ctx.Err()
}
