// Package pgcluster starts a throwaway PostgreSQL from the installed binaries.
//
// A cluster lives in one private temporary folder, listens only on a socket in
// it, and leaves the installation as it was. On Unix it is stopped and removed
// even if this process is killed.
package pgcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const startTimeout = 2 * time.Minute

// settings trade durability, which nobody needs here, for speed.
var settings = []string{
	"listen_addresses=", "port=5432", "fsync=off", "synchronous_commit=off", "full_page_writes=off",
	"autovacuum=off", "jit=off", "max_wal_senders=0", "max_parallel_workers_per_gather=0",
	"max_locks_per_transaction=512", "timezone=UTC", "log_min_messages=fatal", "log_min_error_statement=panic",
}

// A Cluster is a running server.
type Cluster struct {
	Installation
	// Superuser is the name of the role that owns the cluster.
	Superuser string

	dir     string
	account account
	server  *exec.Cmd
	exited  chan struct{}
	dismiss func()
	stop    func() error
}

// Start creates a cluster and waits until it accepts connections.
func Start(ctx context.Context, installation Installation, superuser string) (*Cluster, error) {
	c := &Cluster{Installation: installation, Superuser: superuser, dismiss: func() {}}
	c.stop = sync.OnceValue(c.remove)
	for _, step := range []func(context.Context) error{c.makeFolder, c.initialize, c.launch, c.await} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("starting PostgreSQL from %s: %w", c.Bin, err), c.Stop())
		}
	}
	return c, nil
}

// URL returns the address of a database. Any role may log in without a
// password, because only this user and root can reach the socket.
func (c *Cluster) URL(database, role string) string {
	// Naming every setting keeps the user's PG* variables from redirecting the connection.
	query := url.Values{"host": {c.dir}, "port": {"5432"}, "user": {role}, "sslmode": {"disable"}}
	return "postgresql:///" + url.PathEscape(database) + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// Stop ends the server and removes its files. It may be called more than once.
func (c *Cluster) Stop() error { return c.stop() }

func (c *Cluster) makeFolder(context.Context) (err error) {
	if c.account, err = serverAccount(); err != nil {
		return err
	}
	if c.dir, err = os.MkdirTemp(c.account.tempDir(), "rlsvet-pg-"); err != nil {
		return err
	}
	if err = c.account.own(c.dir); err != nil {
		return err
	}
	return c.watch()
}

func (c *Cluster) initialize(ctx context.Context) error {
	initdb := c.command(ctx, c.Tool("initdb"), "--pgdata", c.dataDir(), "--username", c.Superuser,
		"--auth", "trust", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}

func (c *Cluster) launch(ctx context.Context) error {
	log, err := os.Create(c.logFile())
	if err != nil {
		return err
	}
	defer log.Close()
	args := []string{"-D", c.dataDir(), "-k", c.dir}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	server := c.command(context.WithoutCancel(ctx), c.Tool("postgres"), args...)
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return err
	}
	c.server, c.exited = server, make(chan struct{})
	go func() {
		_ = server.Wait() // await reports an early exit, with the log
		close(c.exited)
	}()
	return nil
}

func (c *Cluster) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, c.URL("postgres", c.Superuser))
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-c.exited:
			log, _ := os.ReadFile(c.logFile())
			return fmt.Errorf("the server exited: %s", bytes.TrimSpace(log))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (c *Cluster) remove() error {
	defer c.dismiss()
	if c.server != nil {
		if c.shutDown() != nil {
			_ = c.server.Process.Kill() // fails only if it has already exited
		}
		<-c.exited
	}
	return os.RemoveAll(c.dir)
}

func (c *Cluster) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = c.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PG") })
	// On macOS the server refuses to start without a valid locale.
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	c.account.apply(cmd)
	return cmd
}

func (c *Cluster) dataDir() string { return filepath.Join(c.dir, "data") }
func (c *Cluster) logFile() string { return filepath.Join(c.dir, "server.log") }
