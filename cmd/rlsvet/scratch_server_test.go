//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/pgtest"
)

func TestRepeatedSignalsLeaveNothingOnTheScratchServer(t *testing.T) {
	t.Parallel()
	const (
		running = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"
		left    = "select (select count(*) from pg_roles where oid >= 16384) + (select count(*) from pg_database where oid >= 16384)"
	)
	migration := filepath.Join(t.TempDir(), "1_slow.sql")
	if err := os.WriteFile(migration, []byte("create table t (id int); select pg_sleep(60);"), 0o644); err != nil {
		t.Fatal(err)
	}
	server := pgtest.Server(t)
	url := server.URL("postgres", server.Superuser)
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())

	cmd := exec.CommandContext(t.Context(), "rlsvet", "verify", "-C", filepath.Dir(migration), "--migrations", ".", "--scratch-url", url)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	signalled := false
	for ; len(done) == 0; time.Sleep(5 * time.Millisecond) {
		if signalled = signalled || pgtest.Value[int](t, conn, running) > 0; signalled {
			_ = cmd.Process.Signal(syscall.SIGINT) // it may just have ended
		}
	}
	if !signalled {
		t.Fatalf("it ended before the migration ran: %v", <-done)
	}
	if n := pgtest.Value[int](t, conn, left); n != 0 {
		t.Errorf("%d roles and databases are left after %v", n, <-done)
	}
}
