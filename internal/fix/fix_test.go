package fix

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/migrationfile"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/scratch"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

var (
	update   = flag.Bool("update", false, "rewrite want.sql in testdata/fix")
	projects = flag.String("projects", "", "a glob of project folders for TestDraftsApply, in place of testdata/cases; nothing is written there")
)

// TestRemedies runs the archives in testdata/fix. Beside a project, each has:
//
//	want.sql  the draft without its comments
//	says      a pattern on each line, which its comments must match
//	probes    "user | statement | value or SQLSTATE" on each line, run on Postgres after the draft
func TestRemedies(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/fix/*.txtar")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			archive, dir := unpack(t, file)
			unit := analyse(t, dir, nil)[0]
			d := mustPlan(t, unit)
			t.Log(d.sql)
			statements, comments := separate(d.sql)
			want := &archive.Files[slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "want.sql" })]
			if *update {
				want.Data = []byte(statements)
				if err := os.WriteFile(file, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(want.Data), statements); diff != "" {
				t.Error(diff)
			}
			for _, pattern := range lines(unit.Tree, "says") {
				if !regexp.MustCompile(pattern).MatchString(comments) {
					t.Errorf("no comment says %q", pattern)
				}
			}
			if len(d.mended) > 0 {
				probe(t, prove(t, dir, unit, d), lines(unit.Tree, "probes"))
			}
		})
	}
}

// TestDraftsApply proves the draft of every project that has one.
func TestDraftsApply(t *testing.T) {
	pattern := "../../testdata/cases/*.txtar"
	if *projects != "" {
		pattern = *projects
	}
	names, _ := filepath.Glob(pattern)
	drafts := 0
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			dir := name
			if *projects == "" {
				_, dir = unpack(t, name)
			}
			for _, unit := range analyse(t, dir, nil) {
				if d := mustPlan(t, unit); len(d.mended) > 0 {
					t.Logf("mended %d, undecided %d", len(d.mended), len(d.undecided))
					prove(t, dir, unit, d)
					drafts++
				}
			}
		})
	}
	if drafts == 0 {
		t.Error("no project has a draft")
	}
}

func unpack(t *testing.T, file string) (*txtar.Archive, string) {
	archive, err := txtar.ParseFile(file)
	dir := t.TempDir()
	if err == nil {
		err = txtar.Write(archive, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return archive, dir
}

func analyse(t *testing.T, dir string, added map[string]string) []*analysis.Unit {
	w := &workspace.Workspace{Root: dir, Start: ".", Cache: cache.InMemory()}
	tree, err := w.WorkingTree(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	result, err := analysis.Run(t.Context(), tree.With(added), analysis.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Units
}

func mustPlan(t *testing.T, unit *analysis.Unit) *draft {
	d, err := plan(t.Context(), unit, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func separate(sql string) (statements, comments string) {
	for line := range strings.Lines(sql) {
		if text, isComment := strings.CutPrefix(line, "--"); isComment {
			comments += strings.TrimRight(text, "\n")
		} else if line != "\n" {
			statements += line
		}
	}
	return statements, comments
}

func lines(tree *source.Tree, file string) []string {
	text, _ := tree.Text(file) // both files are optional
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// prove checks the project afresh with the migration as it would be written,
// and applies it on Postgres. It returns nil if the project's own migrations fail there.
func prove(t *testing.T, dir string, unit *analysis.Unit, d *draft) *scratch.Database {
	next, err := migrationfile.Next(unit.Tree, unit.Project, "fix", d.sql, time.Now())
	if errors.Is(err, migrationfile.ErrNoHistory) {
		t.Log("not applied:", err)
		return nil
	} else if err != nil {
		t.Fatal(err)
	}
	units := analyse(t, dir, next.Files())
	after := units[slices.IndexFunc(units, func(u *analysis.Unit) bool { return u.Project.Dir == unit.Project.Dir })]
	left := judge(after).Findings
	for _, f := range finding.Since(judge(unit).Findings, left) {
		if f.Severity > finding.Note {
			t.Errorf("new finding: %s", f.Message)
		}
	}
	for _, f := range d.mended {
		if slices.ContainsFunc(left, func(l finding.Finding) bool { return l.Subject() == f.Subject() && l.Severity >= f.Severity }) {
			t.Errorf("not cleared: %s", f.Message)
		}
	}

	cluster := pgtest.Server(t)
	db, err := scratch.Open(t.Context(), cluster.URL("postgres", cluster.Superuser), unit.Project)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	if err := db.Apply(t.Context(), unit.Tree, scratch.Files(unit.Project)); err != nil {
		t.Log("not applied, because an earlier migration fails:", err)
		return nil
	}
	migrations := after.Project.Migrations
	if last := migrations[len(migrations)-1]; last.Path != next.Path {
		t.Fatalf("%s runs after %s", last.Path, next.Path)
	} else if err := db.Apply(t.Context(), after.Tree, []project.Migration{last}); err != nil {
		t.Fatalf("%v\n%s", err, d.sql)
	}
	t.Log("applied")
	return db
}

// probe runs statements as "owner", "anon", "service_role" or a numbered user,
// whose id pg_temp.id gives.
func probe(t *testing.T, db *scratch.Database, probes []string) {
	if db == nil {
		t.Fatal("the case does not apply")
	}
	conn, err := db.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	pgtest.Exec(t, conn, `create function pg_temp.id(n int) returns uuid language sql as $$ select lpad(n::text, 32, '0')::uuid $$`,
		`insert into auth.users (id) select pg_temp.id(n) from generate_series(1, 3) n`)
	for _, line := range probes {
		fields := strings.Split(line, " | ")
		become := fmt.Sprintf(`set role authenticated; select set_config('request.jwt.claims', json_build_object('sub', pg_temp.id(%s))::text, false)`, fields[0])
		switch fields[0] {
		case "owner":
			become = "reset role"
		case "anon", "service_role":
			become = "set request.jwt.claims = '{}'; set role " + fields[0]
		}
		pgtest.Exec(t, conn, become)
		if got := answer(t, conn, fields[1]); got != fields[2] {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

// answer returns a query's value, the number of rows that a write touches, or the SQLSTATE.
func answer(t *testing.T, conn *pgx.Conn, sql string) string {
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	} else if err != nil {
		t.Fatal(err)
	}
	if rows := results[0].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return fmt.Sprint(results[0].CommandTag.RowsAffected())
}
