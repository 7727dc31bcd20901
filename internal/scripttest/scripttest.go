// Package scripttest sets up the tests that run the real binary.
package scripttest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rlsvet/rlsvet/internal/pgcluster"
)

const gitConfig = "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"

// Environment gives a test's programs a home folder of their own, and a git that knows no user's settings.
func Environment(t testing.TB) []string {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o644); err != nil {
		t.Fatal(err)
	}
	return []string{
		"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", pgcluster.BinVariable + "=" + os.Getenv(pgcluster.BinVariable),
		"GORACE=atexit_sleep_ms=0", // under -race, each run would otherwise end by sleeping for a second
	}
}

// Params runs the scripts in dir in an Environment, with the command exits and more variables, each as NAME=VALUE.
func Params(dir string, variables ...string) testscript.Params {
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = slices.Concat(env.Vars, variables, Environment(env.T().(testing.TB)))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	}
}

// exits runs a program and demands an exit code: exits 2 rlsvet check.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("got %s, want %s", got, args[0])
	}
}
