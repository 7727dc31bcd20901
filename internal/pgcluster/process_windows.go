package pgcluster

import (
	"context"
	"os"
	"os/exec"
)

// An account is who the server runs as: on Windows, always the current user.
type account struct{}

func serverAccount() (account, error) { return account{}, nil }

func (account) tempDir() string  { return os.TempDir() }
func (account) own(string) error { return nil }
func (account) apply(*exec.Cmd)  {}

// watch does nothing: Windows has no shell to count on, so only Stop cleans up.
func (*Cluster) watch() error { return nil }

// shutDown goes through pg_ctl, because Windows has no signals.
func (c *Cluster) shutDown() error {
	return c.command(context.Background(), c.Tool("pg_ctl"), "stop", "--pgdata", c.dataDir(), "--mode", "immediate").Run()
}
