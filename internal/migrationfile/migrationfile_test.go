package migrationfile

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

func discover(t *testing.T, tree *source.Tree, migrations string) *project.Project {
	t.Helper()
	_, found, err := project.Discover(tree, project.Options{Migrations: migrations})
	if err != nil {
		t.Fatal(err)
	}
	return found[0]
}

func TestNextRunsLast(t *testing.T) {
	const sql = "select 1;\n"
	now := time.Date(2026, time.March, 4, 5, 6, 7, 0, time.UTC)
	for _, c := range []struct{ last, text, journal, want string }{
		{last: "supabase/migrations/20250101000000_a.sql", want: "supabase/migrations/20260304050607_fix.sql"},
		{last: "supabase/migrations/20301231235959_a.sql", want: "supabase/migrations/20310101000000_fix.sql"},
		{last: "supabase/migrations/20991399000000_a.sql", want: "supabase/migrations/20991399000001_fix.sql"},
		{last: "supabase/migrations/20250101_a.sql", want: "supabase/migrations/20260304050607_fix.sql"},
		{last: "supabase/migrations/20260304_a.sql", want: "supabase/migrations/20260305_fix.sql"},
		{last: "supabase/migrations/009_a.sql", want: "supabase/migrations/010_fix.sql"},
		{last: "supabase/migrations/9_a.sql", want: "supabase/migrations/91_fix.sql"},
		{last: "db/9_a.sql", want: "db/10_fix.sql"},
		{last: "db/20250101000000_a/migration.sql", want: "db/20260304050607_fix/migration.sql"},
		{last: "db/V2.1__a.sql", want: "db/V3__fix.sql"},
		{last: "db/000007_a.up.sql", want: "db/000008_fix.up.sql"},
		{last: "db/1_a.sql", text: "-- migrate:up\n-- migrate:down\n", want: "db/2_fix.sql"},
		{last: "db/1_a.sql", text: "-- +goose Up\n", want: "db/2_fix.sql"},
		{last: "db/1_a.sql", text: "-- +migrate Up\n", want: "db/2_fix.sql"},
		{last: "db/1_a.sql", text: "-- Up Migration\n", want: "db/2_fix.sql"},
		{last: "db/1_a/up.sql", want: "db/2_fix/up.sql"},
		{last: "db/0000_a.sql", journal: `{"entries": [{"idx": 0, "tag": "0000_a"}]}`, want: "db/0001_fix.sql"},
	} {
		t.Run(c.last, func(t *testing.T) {
			files, folder := map[string]string{c.last: c.text}, ""
			if strings.HasPrefix(c.last, "db/") {
				folder = "db"
			}
			if c.journal != "" {
				files["db/meta/_journal.json"] = c.journal
			}
			tree := source.NewTree(fstest.MapFS{}, nil).With(files)
			next, err := Next(tree, discover(t, tree, folder), "fix", sql, now)
			if err != nil || next.Path != c.want || !strings.Contains(next.Text, sql) {
				t.Fatalf("got %+v, %v; want %s", next, err, c.want)
			}
			if mark, _, _ := strings.Cut(c.text, "\n"); !strings.HasPrefix(next.Text, mark) {
				t.Errorf("the text does not start with %q:\n%s", mark, next.Text)
			}
			if after := discover(t, tree.With(next.Files()), folder); len(after.Migrations) != 2 || after.Migrations[1].Path != c.want {
				t.Errorf("the migrations are now %+v, and skipped are %+v", after.Migrations, after.Skipped)
			}
		})
	}
}

func TestNextNeedsAHistory(t *testing.T) {
	for file, folder := range map[string]string{"supabase/schemas/01_tables.sql": "", "db/schema.sql": "db"} {
		tree := source.NewTree(fstest.MapFS{}, nil).With(map[string]string{file: ""})
		if _, err := Next(tree, discover(t, tree, folder), "fix", "", time.Now()); !errors.Is(err, ErrNoHistory) {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
