// Package access works out who can reach which rows.
package access

import (
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/project"
)

// A Model answers questions about one catalog.
type Model struct{}

// Build makes the model of a replayed or a live catalog.
func Build(_ *catalog.Catalog, _ *project.Project) *Model { return &Model{} }
