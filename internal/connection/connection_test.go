package connection

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"github.com/rlsvet/rlsvet/internal/config"
)

const url = "postgresql://reader:s3cret@127.0.0.1/app"

func TestSavedConnectionBelongsToItsFolder(t *testing.T) {
	keyring.MockInit()
	mine, cloned := t.TempDir(), t.TempDir()
	reference, err := Save(t.Context(), mine, "", url)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := URL(t.Context(), mine, config.Live{Connection: reference}); got != url {
		t.Errorf("in its own folder: got %q, %v", got, err)
	}
	for _, copied := range []string{reference, mine + " " + reference, account(mine, reference)} {
		if got, err := URL(t.Context(), cloned, config.Live{Connection: copied}); err == nil || !strings.Contains(err.Error(), "no connection is saved") {
			t.Errorf("in a clone that refers to %q: got %q, %v", copied, got, err)
		}
	}
}

func TestVariableWinsWhenItIsSet(t *testing.T) {
	keyring.MockInit()
	dir := t.TempDir()
	reference, _ := Save(t.Context(), dir, "shared", url)
	both := config.Live{Env: "CI_DATABASE", Connection: reference}
	for value, want := range map[string]string{"": url, "postgresql://ci": "postgresql://ci"} {
		t.Setenv("CI_DATABASE", value)
		if got, err := URL(t.Context(), dir, both); got != want {
			t.Errorf("with %q: got %q, %v", value, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	keyring.MockInitWithError(errors.New("no session bus"))
	for ref, want := range map[config.Live]string{
		{}:                    "no database is named",
		{Env: "NOT_SET_HERE"}: "NOT_SET_HERE is not set",
		{Env: url}:            "not its value",
		{Connection: "x"}:     "no OS keychain is available (no session bus): put the URL in an environment variable and pass --db-env",
	} {
		_, err := URL(t.Context(), t.TempDir(), ref)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%v: got %v, want %s", ref, err, want)
		}
	}
	if CheckKeychain(t.Context()) == nil {
		t.Error("a missing keychain passed the check")
	}
}

func TestRecordKeepsTheRest(t *testing.T) {
	for before, want := range map[string]string{
		"":                                   "[live]\nenv = \"URL\"\n",
		"# mine\r\n[paths]\r\nlayout = 'x'":  "# mine\r\n[paths]\r\nlayout = 'x'\r\n\r\n[live]\r\nenv = \"URL\"\r\n",
		"[live] # db\n# note\n[paths]\n":     "[live] # db\nenv = \"URL\"\n# note\n[paths]\n",
		"\uFEFF[live]\n env='OLD' # in CI\n": "\uFEFF[live]\n env=\"URL\" # in CI\n",
		"live.env = \"OLD\"\n":               "live.env = \"URL\"\n",
		"a = '''\n[live]\nenv = 1\n'''\n":    "a = '''\n[live]\nenv = 1\n'''\n\n[live]\nenv = \"URL\"\n",
		"live = { env = 'OLD' }\n":           "live = { env = 'OLD' }\n",
	} {
		path := filepath.Join(t.TempDir(), config.FileName)
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		err := Record(path, KeyEnv, "URL")
		if got, _ := os.ReadFile(path); string(got) != want || (err != nil) != (want == before) {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}
