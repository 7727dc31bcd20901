// Package access works out who can reach which rows.
//
// It answers four kinds of question about a catalog: whose rows a table holds
// (Ownership), whether they are meant to be private (Intent), which of them a
// caller gets (Reach), and which columns grant access to whoever can write
// them (Trust). Policies are evaluated, with their helper functions inlined.
// What cannot be worked out is Unknown, which is neither open nor closed.
//
// The package knows nothing of application code, and reports nothing: rules
// turn its answers into findings.
package access

import (
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/project"
)

// A Model answers questions about one catalog. It works each answer out when
// first asked and remembers it, so it is not safe for concurrent use.
type Model struct {
	catalog *catalog.Catalog
	project *project.Project
}

// Build makes the model of a replayed or a live catalog.
func Build(c *catalog.Catalog, p *project.Project) *Model {
	return &Model{catalog: c, project: p}
}
