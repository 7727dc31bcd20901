package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/lint"
)

const (
	first  = "supabase/migrations/20260101000000_first.sql"
	second = "supabase/migrations/20260201000000_second.sql"
)

type files map[string]string

func (f files) tree() *source.Tree {
	if f == nil {
		return nil
	}
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return source.NewTree(fsys, slices.Collect(maps.Keys(f)))
}

// prepare analyses a project, and borrows a server for it.
func prepare(t testing.TB, project, base files) (*analysis.Unit, Options) {
	t.Helper()
	analysed, err := analysis.Run(t.Context(), project.tree(), analysis.Options{SkipCode: true, Base: base.tree()})
	if err != nil {
		t.Fatal(err)
	}
	cluster := pgtest.Server(t)
	return analysed.Units[0], Options{ScratchURL: cluster.URL("postgres", cluster.Superuser), AllowData: true, Static: lint.Judge(analysed).Findings}
}

func run(t testing.TB, project, base files) *Result {
	t.Helper()
	unit, opts := prepare(t, project, base)
	result, err := Run(t.Context(), unit, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// The cases that no probe speaks to: a search path is no row access.
var notAboutRows = []string{"sql-search-path-lost-on-replace.txtar"}

// TestCases has Postgres confirm each defect that check must report, and pass each safe look-alike.
func TestCases(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../../testdata/cases/sql-*")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(notAboutRows, filepath.Base(path)) }) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			project, must := readCase(t, path)
			result := run(t, project, nil)
			// A table with no [expect] gets a warning for TRUNCATE, and every other defect an error.
			if leaks := len(must) > 0 && must[0] != finding.TruncateGrant; leaks != result.Report.Reaches(finding.Error) {
				t.Errorf("want an error: %t; got:%s", leaks, messages(result.Report.Findings))
			}
			for _, s := range result.Static {
				if s.Status == Refuted || s.Status != Confirmed && slices.Contains(must, s.Rule) {
					t.Errorf("%s: %s", s.Status, s.Message)
				}
			}
		})
	}
}

var mustLine = regexp.MustCompile(`(?m)^must (\S+)`)

func readCase(t *testing.T, path string) (project files, must []finding.RuleID) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	project = files{}
	for _, file := range archive.Files {
		project[file.Name] = string(file.Data)
	}
	for _, line := range mustLine.FindAllSubmatch(archive.Comment, -1) {
		must = append(must, finding.RuleID(line[1]))
	}
	return project, must
}

func TestClaimThatPostgresDeniesIsRefuted(t *testing.T) {
	t.Parallel()
	unit, opts := prepare(t, files{first: `
		create table notes (user_id uuid not null references auth.users, body text);
		alter table notes enable row level security;
		create policy own on notes using (user_id = auth.uid());`}, nil)
	claim := finding.Identity{Object: "public.notes", Commands: []string{"select"}}
	opts.Static = []finding.Finding{{Rule: finding.PolicyAlwaysTrue, Identity: claim}, {Rule: finding.DefinerSearchPath, Identity: claim}}
	result, err := Run(t.Context(), unit, opts)
	if err != nil || result.Static[0].Status != Refuted || result.Static[1].Status != Untested {
		t.Errorf("got %v, %v", result.Static, err)
	}
}

func TestInterruptedRunLeavesNothingOnTheServer(t *testing.T) {
	t.Parallel()
	for _, stage := range []string{"applying", "adding", "probing"} {
		unit, opts := prepare(t, files{first: "create role helper; create table t (id int)"}, nil)
		ctx, cancel := context.WithCancel(t.Context())
		opts.Progress = func(status string) {
			if strings.HasPrefix(status, stage) {
				cancel()
			}
		}
		if _, err := Run(ctx, unit, opts); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v, want the interruption", stage, err)
		}
		cancel()
		conn, err := pgx.Connect(t.Context(), opts.ScratchURL)
		if err != nil {
			t.Fatal(err)
		}
		const left = "select (select count(*) from pg_roles where oid >= 16384) + (select count(*) from pg_database where oid >= 16384)"
		if n := pgtest.Value[int](t, conn, left); n != 0 {
			t.Errorf("%s: %d roles and databases are left", stage, n)
		}
		conn.Close(t.Context())
	}
}

// BenchmarkFiftyTables covers a whole run, from initdb to the cluster's removal.
func BenchmarkFiftyTables(b *testing.B) {
	f := readFamily(b, "workspace")
	var more strings.Builder
	for i := range 45 {
		fmt.Fprintf(&more, `
			create table t%[1]d (
				id uuid primary key default gen_random_uuid(), org_id uuid not null references organizations,
				project_id uuid references projects, created_by uuid not null default auth.uid() references profiles,
				title text not null check (title <> ''), status project_status not null default 'draft', amount numeric, due date);
			alter table t%[1]d enable row level security;
			create policy read on t%[1]d for select using (private.is_member(org_id));
			create policy add on t%[1]d for insert with check (created_by = auth.uid() and private.has_role(org_id, '{owner,member}'));
			create policy edit on t%[1]d for update using (private.has_role(org_id, '{owner,member}') and status <> 'archived');
			create policy remove on t%[1]d for delete using (private.has_role(org_id, '{owner}'));`, i)
	}
	unit, opts := prepare(b, files{"rlsvet.toml": f["rlsvet.toml"], first: f["schema.sql"], second: more.String()}, nil)
	opts.ScratchURL = ""
	for b.Loop() {
		result, err := Run(b.Context(), unit, opts)
		if err != nil || result.Database.Filled != 50 {
			b.Fatal(result, err)
		}
		b.ReportMetric(float64(result.Database.Probes), "probes")
	}
}
