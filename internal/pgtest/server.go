package pgtest

import (
	"context"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/pgcluster"
	"github.com/rlsvet/rlsvet/internal/platform"
)

// idle holds the clusters that Server has lent and got back, because wiping one
// is much cheaper than starting another.
var idle struct {
	sync.Mutex
	clusters []*pgcluster.Cluster
}

// leftovers lists the statements that remove what a test made. OIDs from 16384 are not initdb's.
const leftovers = `
	select format('drop database %I with (force)', datname) from pg_database where oid >= 16384
	union all
	select format('drop owned by %1$I cascade; drop role %1$I', rolname)
	from (select rolname from pg_roles where oid >= 16384 order by oid desc) as newest_first`

// Server lends the test a cluster of its own, with no role but the superuser.
// The databases and roles that the test makes are dropped when it ends.
func Server(t testing.TB) *pgcluster.Cluster {
	t.Helper()
	cluster, err := borrow()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// A cluster that cannot be wiped is not lent again.
		if wipe(cluster) != nil {
			if err := cluster.Stop(); err != nil {
				t.Error(err)
			}
			return
		}
		idle.Lock()
		defer idle.Unlock()
		idle.clusters = append(idle.clusters, cluster)
	})
	return cluster
}

// IsolatedSupabase is Supabase for a test that creates or alters roles.
func IsolatedSupabase(t testing.TB) *Database {
	t.Helper()
	db := &Database{Cluster: Server(t), Name: "isolated", t: t}
	if err := loadPlatform(db.Cluster, db.Name); err != nil {
		t.Fatal(err)
	}
	return db
}

func borrow() (*pgcluster.Cluster, error) {
	idle.Lock()
	defer idle.Unlock()
	if len(idle.clusters) == 0 {
		return startCluster()
	}
	cluster := idle.clusters[0]
	idle.clusters = idle.clusters[1:]
	return cluster, nil
}

func wipe(cluster *pgcluster.Cluster) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, cluster.URL("postgres", cluster.Superuser))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, leftovers) // CollectRows returns the error
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	return administer(cluster, "postgres", statements...)
}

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
