package replay

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// projectOf makes a Supabase project with one migration for each script.
func projectOf(scripts ...string) (*source.Tree, *project.Project) {
	files := fstest.MapFS{}
	p := &project.Project{Supabase: true, Config: &config.Config{}, Settings: project.DefaultSettings()}
	for i, script := range scripts {
		path := fmt.Sprintf("%d.sql", i)
		files[path] = &fstest.MapFile{Data: []byte(script)}
		p.Migrations = append(p.Migrations, project.Migration{Path: path})
	}
	return source.NewTree(files, slices.Collect(maps.Keys(files))), p
}

func run(t testing.TB, tree *source.Tree, p *project.Project) *Result {
	t.Helper()
	result, err := Run(t.Context(), tree, p)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func replayed(t testing.TB, scripts ...string) *Result {
	t.Helper()
	tree, p := projectOf(scripts...)
	return run(t, tree, p)
}
