// Package scripttest sets up the test scripts that run the real binary.
package scripttest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const gitConfig = "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"

// Params runs the scripts in dir with more variables, each as NAME=VALUE. They
// get a home folder of their own, a git that knows no user's settings, and the command exits.
func Params(dir string, variables ...string) testscript.Params {
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			home := env.T().(testing.TB).TempDir()
			env.Vars = append(append(env.Vars, variables...), "HOME="+home, "GIT_CONFIG_NOSYSTEM=1")
			return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o644)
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
