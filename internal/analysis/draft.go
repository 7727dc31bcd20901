package analysis

import (
	"context"
	"slices"

	"github.com/rlsvet/rlsvet/internal/project"
)

// WithDraft returns the unit as it would be after one more migration. The draft
// gets a path in the unit's tree, and is written nowhere.
func (u *Unit) WithDraft(ctx context.Context, path, sql string) (*Unit, error) {
	p := *u.Project
	p.Migrations = append(slices.Clip(p.Migrations), project.Migration{Path: path})
	drafted := *u
	drafted.Tree, drafted.Project = u.Tree.With(map[string]string{path: sql}), &p
	return &drafted, Recovered(func() error { return drafted.replay(ctx) })()
}
