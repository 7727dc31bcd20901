// Package scratch runs a project's migrations in a disposable database.
//
// Migrations are not trusted. They run in a session that logs in as an ordinary
// role, which can reach no superuser, no pg_*_server_* role and, before
// PostgreSQL 16, no CREATEROLE. The few statements that need more, such as
// CREATE ROLE and CREATE EXTENSION, are vetted and run on their behalf.
package scratch

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for sandbox.sql
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// SandboxSchema holds what lets a migration ask for a superuser's help.
const SandboxSchema = "rlsvet_sandbox"

const (
	// ownName names the database, and the role that is a member of every role we make.
	ownName = "rlsvet_scratch"
	// standInMigrator runs the migrations on a server where their role's name is taken.
	standInMigrator = "rlsvet_migrator"
	closeTimeout    = 30 * time.Second
)

//go:embed sandbox.sql
var sandboxSQL string

// explicitGrantsSQL is what the Supabase CLI runs when new tables are not to be exposed.
const explicitGrantsSQL = `
alter default privileges for role postgres in schema public revoke select, insert, update, delete on tables from anon, authenticated, service_role;
alter default privileges for role postgres in schema public revoke usage, select on sequences from anon, authenticated, service_role;
alter default privileges for role postgres in schema public revoke execute on functions from anon, authenticated, service_role;
`

// A Database is a scratch database and the roles made for it.
type Database struct {
	// Major is the server's major version.
	Major int
	// SkippedIndexes names the indexes that needed an extension which has only a stand-in.
	SkippedIndexes []string
	// AfterStatement, if set, is called in the migrations' session after each statement that succeeds.
	AfterStatement func(ctx context.Context, conn *pgx.Conn, at source.Span, sql string) error

	project *project.Project
	server  *pgx.Conn // the superuser, in the database that the URL names
	admin   *pgx.Conn // the superuser, in the scratch database
	// migrator is the role that runs the migrations, and wantedMigrator their name for it.
	migrator, wantedMigrator string
	password                 string
	foreignRoles             []string // those that the server had before
	extensions               []string // those that the migrations asked for
	approvals                int
	script                   script
}

// Open creates the database and its roles on the server where url is a superuser.
// Roles belong to the whole server, so it waits for any other Database there to close.
func Open(ctx context.Context, url string, p *project.Project) (*Database, error) {
	db := &Database{project: p, password: rand.Text(), wantedMigrator: platform.Migrator}
	if !p.Supabase && p.Config != nil {
		db.wantedMigrator = cmp.Or(p.Config.Database.MigrationRole, platform.Migrator)
	}
	var err error
	if db.server, err = claim(ctx, url); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{db.survey, db.createRoles, db.createDatabase} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("preparing the scratch database: %w", err), db.Close())
		}
	}
	return db, nil
}

// Close drops the database and every role made for it, even if the run was interrupted.
func (db *Database) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if db.admin != nil {
		db.admin.Close(ctx)
	}
	// A cancelled query closes its connection, and with it goes the lock.
	if db.server.IsClosed() {
		server, err := claim(ctx, db.server.Config().ConnString())
		if err != nil {
			return err
		}
		db.server = server
	}
	defer db.server.Close(ctx)
	return sweep(ctx, db.server)
}

// Connect logs in as the role that runs the migrations. It bypasses row level security.
func (db *Database) Connect(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, db.login(db.migrator))
}

// ConnectAPI logs in as the API does, as a role that may switch to the API roles.
func (db *Database) ConnectAPI(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, db.login(platform.Authenticator))
}

// StandIns names the extensions that the migrations asked for and got an inert stand-in of.
func (db *Database) StandIns(ctx context.Context) ([]string, error) {
	return column(ctx, db.admin, "select extname::text from pg_extension where extversion = $1 and extname = any($2) order by 1",
		platform.StandInVersion, db.extensions)
}

func (db *Database) login(role string) *pgx.ConnConfig {
	config := db.server.Config()
	config.Database, config.User, config.Password = ownName, role, db.password
	config.RuntimeParams = map[string]string{"application_name": "rlsvet", "client_encoding": "UTF8", "timezone": "UTC", "datestyle": "ISO"}
	return config
}

func (db *Database) survey(ctx context.Context) (err error) {
	if err = sweep(ctx, db.server); err != nil {
		return err
	}
	if err = db.server.QueryRow(ctx, "select current_setting('server_version_num')::int / 10000").Scan(&db.Major); err != nil {
		return err
	}
	db.foreignRoles, err = column(ctx, db.server, "select rolname::text from pg_roles")
	if db.migrator = db.wantedMigrator; slices.Contains(db.foreignRoles, db.migrator) {
		db.migrator = standInMigrator
	}
	return err
}

// createRoles runs as one transaction, so no role ever exists that sweep would not find.
func (db *Database) createRoles(ctx context.Context) error {
	migrator := sqlast.QuoteIdent(db.migrator)
	var sql strings.Builder
	sql.WriteString("create temporary table roles_before as select oid from pg_roles;\ncreate role " + ownName + ";\n")
	if db.project.Supabase {
		if !slices.Contains(db.foreignRoles, platform.Superuser) {
			sql.WriteString("create role " + platform.Superuser + ";\n")
		}
		sql.WriteString(db.translate(platform.RolesSQL))
	} else {
		fmt.Fprintf(&sql, "create role %s login bypassrls;\ncreate role %s login noinherit;\n", migrator, platform.Authenticator)
		fmt.Fprintf(&sql, "grant pg_read_all_data to %[1]s;\ngrant set on parameter session_replication_role to %[1]s;\n", migrator)
		for _, role := range db.applicationRoles() {
			fmt.Fprintf(&sql, "create role %[1]s;\ngrant %[1]s to %[2]s, %[3]s;\n", sqlast.QuoteIdent(role), platform.Authenticator, migrator)
		}
	}
	sql.WriteString(confineRolesSQL)
	// From 16 on, CREATEROLE can pass on only what its holder administers.
	if db.Major >= 16 {
		fmt.Fprintf(&sql, "alter role %s createrole;\n", migrator)
	}
	db.script.cluster = sql.String()
	for _, role := range []string{migrator, platform.Authenticator} {
		fmt.Fprintf(&sql, "alter role %s password '%s';\n", role, db.password)
	}
	_, err := db.server.Exec(ctx, sql.String())
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == duplicateObject {
		return fmt.Errorf("%w; roles are shared by a whole server, so use one that has none of the project's", err)
	}
	return err
}

// confineRolesSQL covers the service roles too, because the migration role can become them.
const confineRolesSQL = `
do $$
declare
  made regrole;
begin
  for made in select oid from pg_roles where oid not in (table roles_before) and rolname <> '` + ownName + `' loop
    execute format('alter role %1$s nocreaterole nocreatedb noreplication; grant %1$s to ` + ownName + `', made);
  end loop;
end $$;
drop table roles_before;
`

// applicationRoles lists the roles that are made ahead on plain Postgres, where
// migrations may or may not create them.
func (db *Database) applicationRoles() []string {
	if db.project.Supabase {
		return nil
	}
	roles := slices.Compact(slices.Sorted(slices.Values(db.project.Settings.APIRoles())))
	return slices.DeleteFunc(roles, func(role string) bool { return role == db.wantedMigrator || role == platform.Authenticator })
}

func (db *Database) createDatabase(ctx context.Context) (err error) {
	create := fmt.Sprintf("create database %s template template0 owner %s;\n", ownName, sqlast.QuoteIdent(db.migrator))
	if _, err = db.server.Exec(ctx, create); err != nil {
		return err
	}
	db.script.cluster += create
	// This session starts before any migration can change the database's settings.
	config := db.server.Config()
	config.Database = ownName
	if db.admin, err = pgx.ConnectConfig(ctx, config); err != nil {
		return err
	}
	sql := sandboxSQL
	if db.project.Supabase {
		sql = platform.DatabaseSQL()
		if db.project.Settings.ExplicitGrants {
			sql += explicitGrantsSQL
		}
		sql = db.translate(sql) + sandboxSQL
	}
	return db.administer(ctx, sql+"set search_path = pg_catalog, pg_temp;\n")
}

func (db *Database) administer(ctx context.Context, sql string) error {
	db.script.setup.WriteString(sql)
	_, err := db.admin.Exec(ctx, sql)
	return err
}

func column(ctx context.Context, conn *pgx.Conn, query string, args ...any) ([]string, error) {
	rows, _ := conn.Query(ctx, query, args...) // CollectRows returns the error
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
