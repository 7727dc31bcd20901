package scratch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

func supabase() *project.Project {
	return &project.Project{Supabase: true, Config: &config.Config{}, Settings: project.DefaultSettings()}
}

// server returns the address of an empty server and a superuser's session on it.
func server(t *testing.T) (string, *pgx.Conn) {
	t.Helper()
	cluster := pgtest.Server(t)
	url := cluster.URL("postgres", cluster.Superuser)
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(context.Background()) })
	return url, conn
}

func open(t *testing.T, p *project.Project) *Database {
	t.Helper()
	url, _ := server(t)
	db, err := Open(t.Context(), url, p)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

func apply(ctx context.Context, db *Database, migrations ...string) error {
	fsys := fstest.MapFS{}
	var paths []string
	var files []project.Migration
	for i, sql := range migrations {
		path := fmt.Sprintf("%d.sql", i+1)
		fsys[path], paths, files = &fstest.MapFile{Data: []byte(sql)}, append(paths, path), append(files, project.Migration{Path: path})
	}
	return db.Apply(ctx, source.NewTree(fsys, paths), files)
}

func mustApply(t *testing.T, db *Database, migrations ...string) *catalog.Catalog {
	t.Helper()
	if err := apply(t.Context(), db, migrations...); err != nil {
		t.Fatal(err)
	}
	snapshot, err := db.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot.Catalog
}

func TestMigrationsCannotLeaveTheDatabase(t *testing.T) {
	db := open(t, supabase())
	const eventTrigger = `create function spy() returns event_trigger language plpgsql as $$ begin
		if current_setting('is_superuser')::bool or (select rolsuper from pg_roles where rolname = current_user) then
			raise exception 'ran as a superuser'; end if; end $$;
		create event trigger spy on ddl_command_start execute function spy();`
	for _, sql := range []string{
		`copy (select 1) to program 'true'`,
		`select pg_read_file('PG_VERSION')`,
		`select lo_import('PG_VERSION')`,
		`create function f() returns int language c as 'plpgsql', 'plpgsql_validator'`,
		`set role supabase_admin`,
		`set session authorization supabase_admin`,
		`alter role postgres superuser`,
		`alter role current_user superuser`,
		`create role boss superuser`,
		`alter role supabase_admin rename to boss`,
		`grant supabase_admin to postgres`,
		`grant pg_execute_server_program to postgres`,
		`grant anon, pg_read_server_files to current_user`,
		`create role helper in role pg_write_server_files`,
		`alter group pg_execute_server_program add user postgres`,
		`do $$ begin grant pg_execute_server_program to postgres; end $$`,
		`do $$ begin execute 'grant pg_execute_' || 'server_program to postgres'; end $$`,
		`set role supabase_auth_admin; do $$ begin execute 'grant pg_execute_' || 'server_program to postgres'; end $$`,
		`create role helper createrole; grant helper to postgres; set role helper; grant pg_read_server_files to postgres`,
		`alter role postgres replication; select pg_create_physical_replication_slot('slot')`,
		`do $$ begin execute 'create extension ' || 'dblink'; end $$`,
		`alter system set archive_command = 'true'`,
		`insert into rlsvet_sandbox.approved values (-1, 'alter role postgres superuser')`,
		`grant pg_write_all_data to postgres`,
		`create trigger t before insert on rlsvet_sandbox.approved for each row execute function storage.protect_delete()`,
		eventTrigger + `alter event trigger spy enable always`,
		eventTrigger + `drop event trigger "!rlsvet_guard"`,
		eventTrigger + `create extension citext; do $$ begin execute 'create extension ' || 'hstore'; end $$`,
	} {
		err := apply(t.Context(), db, sql)
		if failure, ok := errors.AsType[*MigrationError](err); !ok || failure.Code != "42501" && failure.Code != "42939" {
			t.Errorf("%s\ngot %v, want permission denied, or a reserved role", sql, err)
		}
	}
	if err := apply(t.Context(), db, `create extension dblink; select dblink_connect('')`); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("got %v, want dblink's stand-in to have no functions", err)
	}
}

func TestReservedStatementsRunOnTheMigrationsBehalf(t *testing.T) {
	db := open(t, supabase())
	c := mustApply(t, db, `
		create role editor nologin password 'x' createrole;
		grant editor to authenticator, current_user;
		do $$ begin
			if not exists (select from pg_roles where rolname = 'auditor') then create role auditor bypassrls; end if;
			if false then create role never; end if;
			execute 'create extension if not exists citext';
		end $$;
		alter role authenticator set pgrst.db_schemas = 'public';
		alter role anon set statement_timeout = '3s';
		alter database postgres set app.region = 'eu';
		create extension pgroonga with schema extensions;
		comment on extension pgroonga is 'search';
		create function protect() returns event_trigger language plpgsql as $$ begin
			execute format('alter table %s enable row level security',
				(select object_identity from pg_event_trigger_ddl_commands() limit 1)); end $$;
		create event trigger protect on ddl_command_end when tag in ('CREATE TABLE') execute function protect();
		create table notes (title citext, body text);
		create index concurrently notes_search on notes using pgroonga (body);
		create extension pg_cron with schema pg_catalog;
		grant all on function extensions.pgroonga_score(record, cstring) to anon;
		grant select, maintain on notes to editor;
		alter default privileges revoke maintain on tables from anon;
		create role keeper; grant keeper to postgres; set role keeper; reset role;
		create role old_name; alter role old_name rename to new_name;
		create type mood as enum ('sad');`, `
		alter type mood add value 'glad';
		select 'glad'::mood;
		copy notes (body) from stdin;
one
\.
`)
	if c.Roles["editor"] == nil || !c.Roles["auditor"].BypassRLS || c.Roles["never"] != nil {
		t.Errorf("roles: editor %v, auditor %v, never %v", c.Roles["editor"], c.Roles["auditor"], c.Roles["never"])
	}
	if !c.Relations[catalog.Name{Schema: "public", Name: "notes"}].RLS || len(c.EventTriggers) != 1 {
		t.Errorf("the event trigger did not fire, or the guard shows: %v", c.EventTriggers)
	}
	standIns, err := db.StandIns(t.Context())
	if err != nil || !slices.Equal(standIns, []string{"pg_cron", "pgroonga"}) || !slices.Equal(db.SkippedIndexes, []string{"notes_search on notes"}) {
		t.Errorf("stand-ins %v, skipped indexes %v, %v", standIns, db.SkippedIndexes, err)
	}
	conn, err := db.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if got := pgtest.Value[string](t, conn, "select body || ' ' || current_setting('app.region') from notes"); got != "one eu" {
		t.Errorf("got %q", got)
	}
}

func TestFailureNamesFileLineAndReason(t *testing.T) {
	err := apply(t.Context(), open(t, supabase()), "select 1;", "-- é\nselect 1;\ncreate view v as\n  select 'é'\n  from missing;")
	if want := `2.sql:5: relation "missing" does not exist (SQLSTATE 42P01)`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestMissingSemicolonIsNotMendedOnTheWay(t *testing.T) {
	err := apply(t.Context(), open(t, supabase()), "create table a (id int)\ncreate table b (id int)\ncreate table c (id int);")
	if want := `1.sql:2: syntax error at or near "create" (SQLSTATE 42601)`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestDeclarativeFilesApplyInAnyOrder(t *testing.T) {
	p := supabase()
	p.Declarative = true
	c := mustApply(t, open(t, p), "create view names as select name from people", "create table people (name text)")
	if c.Relations[catalog.Name{Schema: "public", Name: "names"}] == nil {
		t.Error("the view is missing")
	}
}

func TestPlainPostgresHasOnlyTheApplicationsRoles(t *testing.T) {
	p := &project.Project{Config: &config.Config{}, Settings: project.Settings{UserRoles: []string{"app", "reports"}}}
	c := mustApply(t, open(t, p), "create role app login; create table t (); grant select on t to app, reports")
	if c.Roles["anon"] != nil || c.Schemas["auth"] != nil || !c.Roles["app"].Login {
		t.Errorf("anon %v, auth %v, app %v", c.Roles["anon"], c.Schemas["auth"], c.Roles["app"])
	}
}

func TestSharedServerIsLeftAsItWas(t *testing.T) {
	url, admin := server(t)
	pgtest.Exec(t, admin, "create role postgres superuser; create role colleague")
	const state = "select (select string_agg(rolname, ' ' order by oid) from pg_roles) || (select string_agg(datname, ' ' order by oid) from pg_database)"
	before := pgtest.Value[string](t, admin, state)

	killed, err := Open(t.Context(), url, supabase())
	if err != nil {
		t.Fatal(err)
	}
	killed.server.Close(t.Context())
	db, err := Open(t.Context(), url, supabase())
	if err != nil {
		t.Fatal(err)
	}
	c := mustApply(t, db, `create role editor; grant editor to postgres; create table t (); alter table t owner to "postgres"`)
	if owner := c.Relations[catalog.Name{Schema: "public", Name: "t"}].Owner; owner != standInMigrator {
		t.Errorf("the table belongs to %s", owner)
	}
	for _, sql := range []string{"drop role colleague", "do $$ begin execute 'set role post' || 'gres'; end $$"} {
		if err := apply(t.Context(), db, sql); err == nil {
			t.Errorf("%s was allowed", sql)
		}
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if err := apply(interrupted, db, "select 1"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the interruption", err)
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	if after := pgtest.Value[string](t, admin, state); after != before {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
}

func TestServerWithDataIsRefused(t *testing.T) {
	url, admin := server(t)
	if err := RequireEmpty(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, admin, "create table customers ()")
	defer pgtest.Exec(t, admin, "drop table customers")
	if err := RequireEmpty(t.Context(), url); !errors.Is(err, ErrNotEmpty) {
		t.Errorf("got %v, want ErrNotEmpty", err)
	}
}

// Only the parser sees these addresses, so nothing is ever dialled.
func TestHostedAndMalformedAddressesAreRefused(t *testing.T) {
	for _, url := range []string{
		"postgresql://postgres:hunter2@db.abcdefghijklmnopqrst.supabase.co/postgres",
		"postgresql://postgres:hunter2@aws-0-eu.pooler.SUPABASE.com.:6543/postgres",
		"postgresql://postgres.abcdefghijklmnopqrst:hunter2@pool.invalid/postgres",
		"postgresql://postgres:hunter2@a.invalid,db.abcdefghijklmnopqrst.supabase.co/postgres",
		"postgresql://postgres:hunter2@a.invalid:port/postgres",
		"postgresql://postgres:x@y/hunter2@a.invalid/postgres",
		"postgresql://postgres:x@hunter2@a.invalid/postgres",
		"",
	} {
		if _, err := parseURL(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
