package live

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func read(t testing.TB, url string) *Snapshot {
	t.Helper()
	snapshot, err := Read(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// addTables makes tables as a project would, in transactions small enough for the lock table.
func addTables(t testing.TB, db *pgtest.Database, count int) {
	conn := db.Connect(platform.Migrator)
	for i := range count {
		pgtest.Exec(t, conn, fmt.Sprintf(`
			create table notes_%[1]d (id uuid primary key default gen_random_uuid(), user_id uuid references auth.users,
			                          body text check (body <> ''), created_at timestamptz default now());
			alter table notes_%[1]d enable row level security;
			create policy own on notes_%[1]d to authenticated using (user_id = (select auth.uid()))`, i))
	}
}

var logEntry = regexp.MustCompile(`(?m)^\S.* LOG:  (?:statement|execute <unnamed>): (.*\n(?:\t.*\n)*)`)

func TestServerLogShowsOneReadOnlyTransactionOfFixedQueries(t *testing.T) {
	db := pgtest.IsolatedSupabase(t)
	admin := db.Connect(platform.Superuser)
	pgtest.Exec(t, admin, `create role auditor login bypassrls in role pg_read_all_data;
		alter role auditor set log_statement = 'all'; alter role auditor set log_min_messages = 'log'`)
	path := filepath.Join(pgtest.Value[string](t, admin, "show data_directory"), "..", "server.log")
	logged := func() []string {
		before, _ := os.ReadFile(path)
		read(t, db.URL("auditor"))
		after, _ := os.ReadFile(path)
		var statements []string
		for _, entry := range logEntry.FindAllStringSubmatch(string(after[len(before):]), -1) {
			statements = append(statements, strings.TrimSpace(strings.ReplaceAll(entry[1], "\n\t", "\n")))
		}
		return statements
	}
	onEmpty := logged()
	addTables(t, db, 30)
	statements := logged()
	if diff := cmp.Diff(onEmpty, statements); diff != "" || len(statements) != strings.Count(Queries, "-- name: ") {
		t.Fatalf("logged %d statements, which depend on the schema thus:\n%s", len(statements), diff)
	}
	if !strings.HasPrefix(statements[0], "begin isolation level repeatable read read only;") || statements[len(statements)-1] != "rollback;" {
		t.Errorf("the log starts with %q and ends with %q", statements[0], statements[len(statements)-1])
	}
	for _, sql := range statements[1 : len(statements)-1] {
		node, err := sqlast.ParseStatement(sql)
		if err != nil || node.GetSelectStmt() == nil || !strings.Contains(Queries, sql) {
			t.Fatalf("not one of the published SELECTs (%v): %s", err, sql)
		}
		// With only pg_catalog on the search path, any other table needs its schema.
		for _, table := range sqlast.Find[*pg.RangeVar](node) {
			name := table.Schemaname + "." + table.Relname
			if table.Schemaname != "" && name != "storage.buckets" && name != "supabase_migrations.schema_migrations" {
				t.Errorf("read %s", name)
			}
		}
	}
}

func TestRoleWithNoRightsReadsTheSameCatalog(t *testing.T) {
	db := pgtest.IsolatedSupabase(t)
	addTables(t, db, 1)
	pgtest.Exec(t, db.Connect(platform.Superuser), `
		create role auditor login; revoke all on schema public from public;
		create view titles as select body from notes_0;
		create function count_notes() returns bigint return (select count(*) from notes_0);
		insert into storage.buckets (id, name, public) values ('avatars', 'avatars', true);
		insert into supabase_migrations.schema_migrations (version) values ('2'), ('10')`)
	full, limited := read(t, db.URL(platform.Migrator)), read(t, db.URL("auditor"))
	if !full.Catalog.Buckets["avatars"].Public || !slices.Equal(full.Applied, []string{"10", "2"}) {
		t.Errorf("read buckets %v and history %v", full.Catalog.Buckets, full.Applied)
	}
	if limited.BucketsKnown || len(limited.Applied) > 0 {
		t.Error("tables that the role cannot read count as known")
	}
	clear(full.Catalog.Buckets)
	if diff := cmp.Diff(full.Catalog, limited.Catalog); diff != "" {
		t.Error(diff)
	}
}

func TestOrigins(t *testing.T) {
	const objects = `create extension citext; create table notes (id int);
		create function storage.mine() returns int return 1;`
	supabase, plain := pgtest.Supabase(t), pgtest.Server(t)
	pgtest.Exec(t, supabase.Connect(platform.Migrator), objects)
	c := read(t, supabase.URL(platform.Migrator)).Catalog
	got := []catalog.Origin{
		c.FindRelation("public", "notes", nil).Origin, c.FindFunctions("storage", "mine", nil)[0].Origin, c.Extensions["citext"].Origin,
		c.FindRelation("auth", "users", nil).Origin, c.FindFunctions("auth", "uid", nil)[0].Origin, c.Roles["anon"].Origin,
		c.FindFunctions("public", "citext_eq", nil)[0].Origin, c.Types[catalog.Name{Schema: "public", Name: "citext"}].Origin,
	}
	want := slices.Concat(slices.Repeat([]catalog.Origin{catalog.FromProject}, 3),
		slices.Repeat([]catalog.Origin{catalog.FromPlatform}, 3), slices.Repeat([]catalog.Origin{catalog.FromExtension}, 2))
	if !slices.Equal(got, want) {
		t.Errorf("origins are %v, want %v", got, want)
	}

	conn, err := pgx.Connect(t.Context(), plain.URL("postgres", plain.Superuser))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	pgtest.Exec(t, conn, "create schema auth; create table auth.users ()")
	defer pgtest.Exec(t, conn, "drop schema auth cascade")
	if s := read(t, plain.URL("postgres", plain.Superuser)); s.Server.Supabase || s.Catalog.FindRelation("auth", "users", nil).Origin != catalog.FromProject {
		t.Error("on plain Postgres, schema auth is not the project's")
	}
}

func BenchmarkRead2000Tables(b *testing.B) {
	db := pgtest.Supabase(b)
	addTables(b, db, 2000)
	for b.Loop() {
		read(b, db.URL(platform.Migrator))
	}
}
