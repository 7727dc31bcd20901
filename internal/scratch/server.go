package scratch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/pgcluster"
	"github.com/rlsvet/rlsvet/internal/pgurl"
)

const (
	connectTimeout  = 10 * time.Second
	duplicateObject = "42710"
)

// ErrNotEmpty refuses a server that does not look disposable.
var ErrNotEmpty = errors.New("the scratch server already holds data")

var (
	hostedHost = lazy.Compile(`(?i)(^|\.)supabase\.(co|com|net|in|red)\.?$`)
	// A pooler takes the project's ref after the user's name, whatever name its host goes by.
	hostedUser = lazy.Compile(`\.[a-z]{20}$`)
)

// RequireEmpty returns ErrNotEmpty if the server has a table that initdb did not make.
func RequireEmpty(ctx context.Context, url string) error {
	conn, err := claim(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	databases, err := column(ctx, conn, "select datname::text from pg_database where not datistemplate and datname <> $1 order by 1", ownName)
	if err != nil {
		return err
	}
	for _, database := range databases {
		config := conn.Config()
		config.Database = database
		table, err := firstTable(ctx, config)
		if err != nil {
			return fmt.Errorf("%w, for all we can tell: its database %s cannot be read", ErrNotEmpty, database)
		}
		if table != "" {
			return fmt.Errorf("%w: its database %s has the table %s", ErrNotEmpty, database, table)
		}
	}
	return nil
}

func firstTable(ctx context.Context, config *pgx.ConnConfig) (table string, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `select coalesce(min(oid::regclass::text), '') from pg_class c
		where oid >= 16384 and relkind in ('r', 'p', 'm') and relpersistence <> 't'
		and not exists (select from pg_depend where classid = c.tableoid and objid = c.oid and deptype = 'e')`).Scan(&table)
	return table, err
}

func parseURL(url string) (*pgx.ConnConfig, error) {
	config, err := pgurl.Parse("the scratch URL", url)
	if err != nil {
		return nil, err
	}
	hosted := func(other *pgconn.FallbackConfig) bool { return hostedHost.MatchString(other.Host) }
	if hostedHost.MatchString(config.Host) || hostedUser.MatchString(config.User) || slices.ContainsFunc(config.Fallbacks, hosted) {
		return nil, errors.New("the scratch URL is a hosted Supabase project; verify runs only on a disposable server")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	return config, nil
}

// claim connects as the superuser, and holds a lock that keeps other runs out until it disconnects.
func claim(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the scratch server: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	var superuser bool
	var major int
	err = conn.QueryRow(ctx, `select current_setting('is_superuser')::bool, current_setting('server_version_num')::int / 10000
		from pg_advisory_lock(hashtext($1))`, ownName).Scan(&superuser, &major)
	switch {
	case err != nil:
	case !superuser:
		err = fmt.Errorf("the scratch server's user %s must be a superuser, to create the roles that the migrations run as", config.User)
	case major < pgcluster.MinMajor:
		err = fmt.Errorf("the scratch server runs PostgreSQL %d: %d or later is needed", major, pgcluster.MinMajor)
	default:
		return conn, nil
	}
	conn.Close(ctx)
	return nil, err
}

// sweep removes what this run, or one that was killed, made on the server. It
// follows grants itself, because pg_has_role counts a superuser a member of all.
func sweep(ctx context.Context, server *pgx.Conn) error {
	roles, err := column(ctx, server, `
		with recursive ours (role) as (
			select oid from pg_roles where rolname = $1
			union select roleid from pg_auth_members join ours on member = role where roleid >= 16384)
		select role::regrole::text from ours order by role desc`, ownName)
	if err != nil || len(roles) == 0 {
		return err
	}
	list := strings.Join(roles, ", ")
	for _, sql := range []string{"drop database if exists " + ownName + " with (force)", "drop owned by " + list + "; drop role " + list} {
		if _, err := server.Exec(ctx, sql); err != nil {
			return fmt.Errorf("cleaning up the scratch server: %w", err)
		}
	}
	return nil
}
