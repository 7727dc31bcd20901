package pgtest

import (
	"testing"

	"github.com/rlsvet/rlsvet/internal/platform"
)

// Plain returns an empty database on a server that has nothing of Supabase's.
// There platform.Migrator is a superuser.
func Plain(t testing.TB) *Database {
	t.Helper()
	db := &Database{Cluster: Server(t), Name: "plain", t: t}
	if err := administer(db.Cluster, "postgres", "create role "+platform.Migrator+" login superuser", createDatabase(db.Name, "template0")); err != nil {
		t.Fatal(err)
	}
	return db
}
