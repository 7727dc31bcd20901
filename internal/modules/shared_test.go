package modules_test

import (
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/source"
)

func TestSharedResolverReadsTheCurrentTree(t *testing.T) {
	paths := []string{"lib/admin.ts", "route.ts", "tsconfig.json"}
	unreadable := source.NewTree(fstest.MapFS{}, paths)
	current := source.NewTree(fstest.MapFS{"tsconfig.json": {Data: []byte(`{"compilerOptions": {"paths": {"#db": ["./lib/admin.ts"]}}}`)}}, paths)
	if got := modules.New(unreadable, nil).On(current).Resolve("route.ts", "#db"); got.File != "lib/admin.ts" {
		t.Errorf("got %+v", got)
	}
}
