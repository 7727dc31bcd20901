// Package pgtest gives tests a real PostgreSQL.
//
// Each test binary starts one cluster when it is first needed, and the cluster
// removes itself when the binary exits. RLSVET_PG_BIN chooses the installation.
// Without one, tests fail: they never skip.
package pgtest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/pgcluster"
	"github.com/rlsvet/rlsvet/internal/platform"
)

const platformTemplate = "platform_template"

var (
	shared = sync.OnceValues(func() (*pgcluster.Cluster, error) {
		cluster, err := startCluster()
		if err != nil {
			return nil, err
		}
		return cluster, loadPlatform(cluster, platformTemplate)
	})
	databases atomic.Int64
)

// A Database exists until the end of the test that asked for it.
type Database struct {
	Cluster *pgcluster.Cluster
	Name    string
	t       testing.TB
}

// Supabase returns a database that holds the platform. Its cluster is shared: a
// test that creates or alters roles needs IsolatedSupabase.
func Supabase(t testing.TB) *Database {
	t.Helper()
	cluster, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	db := &Database{Cluster: cluster, Name: fmt.Sprint("test_", databases.Add(1)), t: t}
	if err := administer(cluster, "postgres", createDatabase(db.Name, platformTemplate)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := administer(cluster, "postgres", "drop database "+db.Name+" with (force)"); err != nil {
			t.Error(err)
		}
	})
	return db
}

// URL returns the address at which role logs in, with no password.
func (db *Database) URL(role string) string { return db.Cluster.URL(db.Name, role) }

// Connect logs in as role until the test ends. Migrations run as
// platform.Migrator, and the superuser is platform.Superuser.
func (db *Database) Connect(role string) *pgx.Conn {
	db.t.Helper()
	conn, err := pgx.Connect(db.t.Context(), db.URL(role))
	if err != nil {
		db.t.Fatal(err)
	}
	db.t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

// Exec runs scripts of any number of statements, and fails the test on an error.
func Exec(t testing.TB, conn *pgx.Conn, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		if _, err := conn.Exec(t.Context(), script); err != nil {
			t.Fatalf("%v\nin: %.2000s", err, script)
		}
	}
}

// Value runs scripts in order, and returns the single value that the last one selects.
func Value[T any](t testing.TB, conn *pgx.Conn, scripts ...string) T {
	t.Helper()
	last := len(scripts) - 1
	Exec(t, conn, scripts[:last]...)
	var value T
	if err := conn.QueryRow(t.Context(), scripts[last]).Scan(&value); err != nil {
		t.Fatalf("%v\nin: %s", err, scripts[last])
	}
	return value
}

func startCluster() (*pgcluster.Cluster, error) {
	installation, err := pgcluster.Find(context.Background(), 0)
	if err != nil {
		return nil, err
	}
	return pgcluster.Start(context.Background(), installation, platform.Superuser)
}

func loadPlatform(cluster *pgcluster.Cluster, database string) error {
	if err := administer(cluster, "postgres", platform.RolesSQL, createDatabase(database, "template0")); err != nil {
		return err
	}
	return administer(cluster, database, platform.DatabaseSQL())
}

func createDatabase(name, template string) string {
	return fmt.Sprintf("create database %s template %s owner %s", name, template, platform.Migrator)
}

func administer(cluster *pgcluster.Cluster, database string, scripts ...string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, cluster.URL(database, cluster.Superuser))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, script := range scripts {
		if _, err := conn.Exec(ctx, script); err != nil {
			return fmt.Errorf("%.60q: %w", script, err)
		}
	}
	return nil
}
