package replay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/rlsvet/rlsvet/internal/catalog"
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

func table(t *testing.T, result *Result, name string) *catalog.Relation {
	t.Helper()
	rel := result.Catalog.FindRelation("", name, []string{"public"})
	if rel == nil {
		t.Fatalf("there is no %s", name)
	}
	return rel
}

func wantReasons(t *testing.T, result *Result, want ...string) {
	t.Helper()
	var got []string
	for _, p := range result.Problems {
		got = append(got, p.Reason)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

func TestRefusedStatementChangesNothing(t *testing.T) {
	setup := fixture(t, "setup.sql")
	want := replayed(t, setup).Catalog
	for _, sql := range []string{
		"alter table notes enable row level security, add column fresh serial unique, add column body text",
		"alter table events add column extra int, drop column id cascade, add column at date",
		"drop table plain, orgs",
		"drop type pair, mood",
		"create schema other create table a (id int) create table a (id int)",
		"begin; drop schema public cascade; alter role editors rename to chiefs; rollback; create schema app",
	} {
		got := replayed(t, setup, sql)
		if diff := cmp.Diff(want, got.Catalog); diff != "" || len(got.Problems) != 1 {
			t.Errorf("%s: %v\n%s", sql, got.Problems, diff)
		}
	}
}

func TestTableMadeByHand(t *testing.T) {
	result := replayed(t, `
		alter table legacy add column note text;
		create policy own on legacy using (owner = auth.uid());
		drop policy old on legacy;
		drop index legacy_owner_idx;
		create table child (parent uuid references legacy);
		do $$ begin alter table legacy enable row level security; end $$;`)
	wantReasons(t, result, `relation "legacy" does not exist`)
	legacy := table(t, result, "legacy")
	if legacy.Origin != catalog.FromElsewhere || !legacy.ColumnsPartial || !legacy.RLS || len(legacy.Policies) != 1 {
		t.Errorf("got %+v", legacy)
	}
}

func TestMissingColumnIsReportedOnce(t *testing.T) {
	result := replayed(t, `create table a (id int); create table b (id int);
		create policy p on a using (streak = (select streak from b, a other))`)
	wantReasons(t, result, `column "streak" does not exist in public.a`)
}

func TestHandlerSeesWhatIsMissing(t *testing.T) {
	result := replayed(t, `do $$ begin
		create table kept_out (id int);
		alter table legacy enable row level security;
	exception when undefined_table then
		create table fallback (id int);
	end $$`)
	wantReasons(t, result)
	table(t, result, "fallback")
	for _, name := range []string{"kept_out", "legacy"} {
		if result.Catalog.FindRelation("public", name, nil) != nil {
			t.Errorf("%s exists", name)
		}
	}
}

func TestRemovalsAreRecorded(t *testing.T) {
	result := replayed(t, `
		create table a (x int, y int); create temp table scratch (id int);
		alter table a rename to b; alter table b rename x to z; alter table b drop y; drop table b`)
	var got []string
	for _, r := range result.Catalog.Removed {
		got = append(got, strings.Join([]string{r.Kind, r.Name.Name, r.Column, r.NewName.Name, r.NewColumn}, "|"))
	}
	if diff := cmp.Diff([]string{"relation|a||b|", "column|b|x||z", "column|b|y||", "relation|b|||"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestGrantRegimes(t *testing.T) {
	for explicit, want := range map[bool]catalog.Privilege{false: catalog.RowCommands, true: 0} {
		tree, p := projectOf("create table t (id int); create function f() returns int return 1")
		p.Settings.ExplicitGrants = explicit
		result := run(t, tree, p)
		c := result.Catalog
		if got := c.RelationPrivileges("anon", table(t, result, "t")); got&catalog.RowCommands != want || got&catalog.Truncate == 0 {
			t.Errorf("explicit %t: anon has %s", explicit, got)
		}
		if !c.CanExecute("anon", c.FindFunctions("public", "f", nil)[0]) {
			t.Errorf("explicit %t: PUBLIC lost EXECUTE", explicit)
		}
	}
}

func TestPlainPostgres(t *testing.T) {
	tree, p := projectOf(`
		create schema auth; create table auth.users (id int);
		create role app_user; create table t (id int); create table u (id int);
		grant select on t to app_user, reporting;
		alter table _prisma_migrations enable row level security`)
	p.Supabase, p.Config.Database.MigrationRole = false, "deployer"
	p.Settings.AnonRoles, p.Settings.UserRoles = nil, []string{"app_user"}
	result := run(t, tree, p)
	wantReasons(t, result)
	c, granted := result.Catalog, table(t, result, "t")
	if c.Roles["anon"] != nil || granted.Owner != "deployer" ||
		c.RelationPrivileges("app_user", granted) != catalog.Select || c.RelationPrivileges("app_user", table(t, result, "u")) != 0 {
		t.Errorf("got %+v", granted)
	}
}

func TestDeclarativeFilesHaveNoOrder(t *testing.T) {
	tree, p := projectOf(
		"create policy own on app.notes using (app.mine(team)); create view app.all_notes as select * from app.notes",
		"set search_path = app; create table notes (id int primary key, team int references teams)",
		"create table app.teams (id int primary key, pinned int references app.notes); create schema app",
		"create function app.mine(int) returns boolean return true; grant select on app.typo to anon",
	)
	p.Declarative = true
	result := run(t, tree, p)
	wantReasons(t, result, `relation "app.typo" does not exist`)
	notes, view := result.Catalog.FindRelation("app", "notes", nil), result.Catalog.FindRelation("app", "all_notes", nil)
	if notes.Origin != catalog.FromProject || len(notes.Policies) != 1 || len(notes.Policies[0].Using.Uses) != 2 || len(view.Columns) != 2 {
		t.Errorf("got %+v\nand %+v", notes, view)
	}
}

func TestOnlyTheUpPartRuns(t *testing.T) {
	const down, up = "drop table t;\n", "create table t (id int);"
	tree, p := projectOf(down + up)
	p.Migrations[0].Up = source.Span{File: "0.sql", Start: len(down), End: len(down + up)}
	result := run(t, tree, p)
	if wantReasons(t, result); tree.Slice(table(t, result, "t").CreatedAt) != up {
		t.Errorf("created at %v", table(t, result, "t").CreatedAt)
	}
}

func TestBuckets(t *testing.T) {
	result := replayed(t, `
		insert into storage.buckets (id, name, public) values ('a', 'a', true), ('b', 'b', false), ('c', 'c', default), ('gone', 'gone', true);
		insert into storage.buckets (id, name, public) values ('a', 'a', false) on conflict do nothing;
		insert into storage.buckets (id, name, public) values ('b', 'b', true) on conflict (id) do update set public = excluded.public;
		insert into storage.buckets (id, name, public) select 'd', 'd', true where not exists (select from storage.buckets where id = 'd');
		update storage.buckets set public = false where id in ('d', 'by-hand') and public;
		delete from storage.buckets where id = 'gone';
		update storage.buckets set public = true where owner is null`)
	got := map[string]bool{}
	for id, bucket := range result.Catalog.Buckets {
		got[id] = bucket.Public
	}
	if diff := cmp.Diff(map[string]bool{"a": true, "b": true, "c": false, "d": false, "by-hand": false}, got); diff != "" || len(result.Gaps) != 1 {
		t.Errorf("%s\ngaps: %v", diff, result.Gaps)
	}
}

func TestWhatIsNotReplayedIsAGap(t *testing.T) {
	for name, sql := range map[string]string{
		"nesting":      "create policy p on t using (" + strings.Repeat("(", 100_000) + "true" + strings.Repeat(")", 100_001),
		"chain":        "alter table t add column c text default ''" + strings.Repeat(" || 'a'", 100_000),
		"newer syntax": "alter table t add column c int generated always as (id) virtual",
		"language":     "do language plv8 $$ t $$",
		"include":      `\i other.sql`,
	} {
		result := replayed(t, "create table t (id int)", sql+";\nalter table t force row level security")
		if len(result.Gaps) != 1 || len(result.Catalog.Doubts) != 1 || len(result.Problems) > 0 || !table(t, result, "t").RLSForced {
			t.Errorf("%s: gaps %v, problems %v", name, result.Gaps, result.Problems)
		} else if name != "language" && !slices.Contains(result.Catalog.Doubts[0].Objects, table(t, result, "t").ID) {
			t.Errorf("%s: the table is not in doubt", name)
		}
	}
}

func TestDroppedOperatorLeavesItsUsersInDoubt(t *testing.T) {
	const setup = `create function near(int, int) returns boolean return $1 - $2 < 2;
		create operator <~> (function = near, leftarg = int, rightarg = int);
		create table a (id int); create policy p on a using (id <~> 1);
		create table b (id int); create policy p on b using (id = 1);`
	for _, sql := range []string{"drop operator <~> (int, int) cascade", "drop function near cascade"} {
		result := replayed(t, setup, sql)
		if doubts := result.Catalog.Doubts; len(doubts) != 1 || !slices.Equal(doubts[0].Objects, []catalog.ID{table(t, result, "a").ID}) {
			t.Errorf("%s: doubts %v", sql, doubts)
		}
	}
	if result := replayed(t, setup, "drop policy p on a; drop operator <~> (int, int) cascade; drop function near"); result.Gaps != nil || result.Problems != nil {
		t.Errorf("gaps %v, problems %v", result.Gaps, result.Problems)
	}
}

func TestBulkRowsAreAGap(t *testing.T) {
	row := "insert into t values ('" + strings.Repeat("x", 1<<20) + "');\n"
	result := replayed(t, "create table t (a text);"+strings.Repeat(row, dataLimit>>20+1)+"alter table t enable row level security")
	if len(result.Gaps) != 1 || !table(t, result, "t").RLS {
		t.Errorf("gaps %v", result.Gaps)
	}
}

func TestEndlessFileIsAGap(t *testing.T) {
	result := replayed(t, strings.Repeat("end;", maxStatements)+"create table t ()")
	if len(result.Gaps) != 1 || len(result.Catalog.Doubts) != 1 {
		t.Errorf("gaps %v", result.Gaps)
	}
}

func TestUnreadableFileIsAGap(t *testing.T) {
	tree, p := projectOf("create table t (id int)")
	p.Migrations = append(p.Migrations, project.Migration{Path: "absent.sql"})
	if result := run(t, tree, p); len(result.Gaps) != 1 || result.Gaps[0].At.File != "absent.sql" {
		t.Errorf("gaps %v", result.Gaps)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	tree, p := projectOf("create table t (id int)")
	if _, err := Run(ctx, tree, p); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, tables := range []int{100, 1000, 10_000} {
		var scripts []string
		for i := range tables {
			scripts = append(scripts, strings.ReplaceAll(`
				create table tN (id bigserial primary key, owner uuid not null references auth.users, body text check (body <> ''));
				alter table tN enable row level security;
				create function fN(who uuid) returns boolean language sql as 'select exists (select from tN where owner = who)';
				create policy own on tN using (owner = (select auth.uid()) or fN(owner));
				alter table tN rename body to content;
				revoke all on tN from anon;`, "N", fmt.Sprint(i)))
		}
		tree, p := projectOf(scripts...)
		b.Run(fmt.Sprint(tables), func(b *testing.B) {
			for b.Loop() {
				run(b, tree, p)
			}
		})
	}
}
