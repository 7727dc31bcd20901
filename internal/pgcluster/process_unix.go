//go:build unix

package pgcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// maxTempDir leaves room for the socket's name in the 104 bytes that macOS allows.
const maxTempDir = 60

// watchdog waits for its input to close, which happens however this process ends.
const watchdog = `read _
[ -d "$1" ] || exit 0
pid=$(head -n 1 "$1/data/postmaster.pid") && kill -QUIT "${pid#-}"
for _ in 1 2 3 4 5; do sleep 1; [ -e "$1/data/postmaster.pid" ] || break; done
rm -rf "$1"`

// An account is who the server runs as. A nil credential means the current user.
type account struct {
	credential *syscall.Credential
}

// serverAccount picks "nobody" for root, as whom Postgres refuses to run.
func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return account{}, fmt.Errorf("PostgreSQL does not run as root, and there is no other user to run it: %w", err)
	}
	// On macOS the ids are -2.
	uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
}

// tempDir avoids root's own temporary folder, which another user may be unable to enter.
func (a account) tempDir() string {
	if a.credential != nil || len(os.TempDir()) > maxTempDir {
		return "/tmp"
	}
	return os.TempDir()
}

func (a account) own(dir string) error {
	if a.credential == nil {
		return nil
	}
	return os.Chown(dir, int(a.credential.Uid), int(a.credential.Gid))
}

// apply also gives the command its own process group, so that Ctrl-C reaches
// only this process, which then cleans up in order.
func (a account) apply(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential, Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

func (c *Cluster) watch() error {
	cmd := c.command(context.Background(), "/bin/sh", "-c", watchdog, "rlsvet-watchdog", c.dir)
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.dismiss = func() {
		lifeline.Close()
		_ = cmd.Wait() // the folder is gone, so it has nothing left to fail at
	}
	return nil
}

// shutDown asks for Postgres's immediate shutdown, which still frees shared memory.
func (c *Cluster) shutDown() error { return c.server.Process.Signal(syscall.SIGQUIT) }
