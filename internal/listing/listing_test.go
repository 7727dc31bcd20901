package listing_test

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/rlsvet/rlsvet/internal/listing"
)

func text(content string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(content)} }

func link(target string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
}

func TestListsWhatGitTracksOrWouldAdd(t *testing.T) {
	tree := listing.Walk(fstest.MapFS{
		".gitignore": text("\ufeff*.log\r\nbuilt/\r\n.env\r\n"), "a.log": {}, ".env": {}, "a.ts": {}, "mine.ts": {},
		"built/new.js": {}, "built/tracked.js": {}, "node_modules/x/a.js": {},
		"sub/.gitignore": text("!keep.log\n/here.ts\n"), "sub/keep.log": {}, "sub/here.ts": {}, "sub/deep/here.ts": {},
		"other/.git/HEAD": {}, "other/a.ts": {},
	}, listing.Options{Tracked: []string{"built/tracked.js"}, Excludes: "mine.ts\n"})

	want := []string{".gitignore", "a.ts", "built/tracked.js", "sub/.gitignore", "sub/deep/here.ts", "sub/keep.log"}
	if diff := cmp.Diff(want, tree.Paths()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{".env", "a.log", "built/new.js", "mine.ts", "sub/here.ts"}, tree.Ignored); diff != "" {
		t.Error(diff)
	}
}

func TestLinksAndSpecialFiles(t *testing.T) {
	tree := listing.Walk(fstest.MapFS{
		"db/1_a.sql": text("select 1"), "supabase/migrations": link("../db"), "alias.sql": link("db/1_a.sql"),
		"loop.sql": link("loop.sql"), "outside.sql": link("../secret"), "absolute.sql": link("/secret"), "self": link("."),
		"pipe.sql": {Mode: fs.ModeNamedPipe}, "to_pipe.sql": link("pipe.sql"),
	}, listing.Options{})

	got := map[string]string{}
	for _, path := range tree.Paths() {
		content, err := tree.Text(path)
		if got[path] = content; err != nil {
			got[path] = err.Error()
		}
	}
	want := map[string]string{
		"db/1_a.sql": "select 1", "supabase/migrations/1_a.sql": "select 1", "alias.sql": "select 1",
		"loop.sql":    "a loop of symbolic links",
		"outside.sql": "a symbolic link that leads outside the project", "absolute.sql": "a symbolic link that leads outside the project",
		"pipe.sql": "not a regular file", "to_pipe.sql": "not a regular file",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Git reads no UTF-16, so it would add what such a rule names.
func TestRulesInUTF16IgnoreNothing(t *testing.T) {
	const wide = ".\x00e\x00n\x00v\x00\r\x00\n\x00"
	for _, rules := range []string{"\xff\xfe" + wide, "*.log\r\n" + wide} {
		tree := listing.Walk(fstest.MapFS{".gitignore": text(rules), ".env": {}}, listing.Options{})
		if !tree.Has(".env") || tree.Unlisted[".gitignore"] == nil {
			t.Errorf("%q lists %v, and remarks on %v", rules, tree.Paths(), tree.Unlisted)
		}
	}
}
