package pgtest

import (
	"testing"

	"github.com/rlsvet/rlsvet/internal/pgcluster"
	"github.com/rlsvet/rlsvet/internal/platform"
)

func TestDatabasesAreFresh(t *testing.T) {
	Exec(t, Supabase(t).Connect(platform.Migrator), "create table notes (owner uuid references auth.users)")
	if Value[bool](t, Supabase(t).Connect(platform.Migrator), "select to_regclass('notes') is not null") {
		t.Error("a table crossed from one database to the next")
	}
	if Value[bool](t, Plain(t).Connect(platform.Migrator), "select to_regnamespace('auth') is not null") {
		t.Error("a plain database holds the platform")
	}
}

func TestRolesDoNotOutliveAnIsolatedTest(t *testing.T) {
	used := map[*pgcluster.Cluster]bool{}
	for range 2 {
		t.Run("creates a role", func(t *testing.T) {
			db := IsolatedSupabase(t)
			used[db.Cluster] = true
			Exec(t, db.Connect(platform.Migrator), "create role staff; grant staff to authenticated")
		})
	}
	if len(used) != 1 {
		t.Errorf("used %d clusters, want the first to be wiped and lent again", len(used))
	}
}
