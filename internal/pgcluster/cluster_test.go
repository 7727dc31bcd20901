//go:build unix

package pgcluster

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func start(t *testing.T) *Cluster {
	t.Helper()
	installation, err := Find(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	c, err := Start(t.Context(), installation, "boss")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Stop() })
	return c
}

func TestClusterIsPrivateAndLeavesNothing(t *testing.T) {
	c := start(t)
	conn, err := pgx.Connect(t.Context(), c.URL("postgres", "boss"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(context.Background())
	var addresses string
	if err := conn.QueryRow(t.Context(), "show listen_addresses").Scan(&addresses); err != nil || addresses != "" {
		t.Errorf("listen_addresses = %q, %v; want none", addresses, err)
	}
	if info, err := os.Stat(c.dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is not private: %v, %v", info, err)
	}
	if err := c.Stop(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(c.dir); !os.IsNotExist(err) {
		t.Errorf("%s is still there", c.dir)
	}
}

func TestClusterGoesWhenItsProcessIsKilled(t *testing.T) {
	const childVariable = "PGCLUSTER_TEST_CHILD"
	if os.Getenv(childVariable) != "" {
		fmt.Println(start(t).dir)
		time.Sleep(time.Minute)
		return
	}
	child := exec.Command(os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), childVariable+"=1")
	output, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	dir := strings.TrimSpace(line)
	_, err = os.Stat(dir)
	_ = child.Process.Kill()
	_ = child.Wait()
	if err != nil {
		t.Fatalf("the child started no cluster: %s", line)
	}
	for range 300 {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Errorf("%s is still there", dir)
}

func TestMissingPostgresSaysHowToInstallIt(t *testing.T) {
	_, err := choose(t.Context(), []string{t.TempDir()}, 17)
	if err == nil || !strings.Contains(err.Error(), installCommand()) {
		t.Errorf("got %v, want the install command", err)
	}
	t.Setenv(BinVariable, t.TempDir())
	if _, err := Find(t.Context(), 17); err == nil || !strings.Contains(err.Error(), BinVariable) {
		t.Errorf("got %v, want an error that names %s", err, BinVariable)
	}
}
