//go:build release

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestFromSource compiles HEAD three times, so it runs before a release only.
func TestFromSource(t *testing.T) {
	variables := os.Environ() // proxies and certificates
	for _, name := range []string{"GOCACHE", "GOFLAGS", "GOMODCACHE", "GOPROXY"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		variables = append(variables, name+"="+strings.TrimSpace(string(value)))
	}
	testscript.Run(t, scriptParams(t, "../testdata/packaging/slow", variables...))
}
