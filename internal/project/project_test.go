package project_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	xtxtar "golang.org/x/tools/txtar"

	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// TestDiscover compares what is found in each archive with the text above its
// files. There, a line "from DIR" starts another search from that folder.
func TestDiscover(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no archives")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			fsys, err := xtxtar.FS(archive)
			if err != nil {
				t.Fatal(err)
			}
			tree := listing.Walk(fsys, listing.Options{})
			var got strings.Builder
			for line := range strings.Lines(string(archive.Comment)) {
				if start, ok := strings.CutPrefix(line, "from "); ok {
					got.WriteString(line + describe(tree, strings.TrimSpace(start)))
				}
			}
			if diff := cmp.Diff(string(archive.Comment), got.String()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func describe(tree *source.Tree, start string) string {
	_, selected, err := project.Discover(tree, project.Options{Start: start})
	if err != nil {
		return fmt.Sprintln("error", err)
	}
	var text strings.Builder
	for _, p := range selected {
		fmt.Fprintf(&text, "project %q exposes %v to %v\n", p.Dir, p.Settings.ExposedSchemas, p.Settings.APIRoles())
		for _, m := range p.Migrations {
			fmt.Fprint(&text, "  runs ", source.Relative(p.Dir, m.Path))
			if m.Up.IsValid() {
				fmt.Fprintf(&text, " %q", tree.Slice(m.Up))
			}
			fmt.Fprintln(&text)
		}
		for _, skipped := range p.Skipped {
			fmt.Fprintln(&text, "  skips", source.Relative(p.Dir, skipped.Path))
		}
	}
	return text.String()
}

func TestIsAuxiliary(t *testing.T) {
	for file, want := range map[string]bool{
		"src/db.ts": false, "src/db.test.ts": true, "types/db.d.ts": true, "dist/index.js": true, ".next/server/app.js": true,
		"app/api/test/route.ts": false, "app/api/__tests__/a.ts": true, "apps/api/tests/a.ts": true, "app/.server/db.ts": false,
		"scripts/test-rls.mjs": true, "web/scripts/rls_test.ts": true, "scripts/latest.ts": false,
		"supabase/functions/build/index.ts": false, "supabase/functions/tests/a.ts": true,
	} {
		if got := project.IsAuxiliary(file); got != want {
			t.Errorf("IsAuxiliary(%q) = %v", file, got)
		}
	}
}
