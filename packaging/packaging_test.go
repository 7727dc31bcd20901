package main

import (
	"archive/zip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rlsvet/rlsvet/internal/scripttest"
)

// TestScripts tries the packages, the action and the hook managers with a real binary.
func TestScripts(t *testing.T) {
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "../cmd/rlsvet").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	params := scriptParams(t, "../testdata/packaging", "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	// pack is "go run ./packaging" without the static build, which takes minutes.
	params.Cmds["pack"] = func(ts *testscript.TestScript, _ bool, args []string) {
		r := release{source: "..", out: ts.MkAbs(args[0]), version: "1.2.3"}
		host, err := hostPlatform()
		ts.Check(err)
		binary := []byte(ts.ReadFile(filepath.Join(bin, host.program())))
		ts.Check(r.packArchive(host, binary))
		ts.Check(r.packPlatform(host, binary))
		ts.Check(r.run(true))
	}
	testscript.Run(t, params)
}

func scriptParams(t *testing.T, dir string, variables ...string) testscript.Params {
	repository, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	return scripttest.Params(dir, append(variables, "REPOSITORY="+repository)...)
}

func TestWindowsGetsAZip(t *testing.T) {
	r := release{source: "..", out: t.TempDir(), version: "1.2.3"}
	if err := r.packArchive(platform{goos: "windows", goarch: "amd64"}, []byte("binary")); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(filepath.Join(r.out, "rlsvet_1.2.3_windows_amd64.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if _, err := archive.Open("rlsvet_1.2.3_windows_amd64/rlsvet.exe"); err != nil {
		t.Error(err)
	}
}

func TestRefusals(t *testing.T) {
	for want, r := range map[string]release{
		"not a version":       {source: "..", version: "1.2"},
		"top of the repo":     {source: ".", version: "1.2.3"},
		"no platform package": {source: "..", out: t.TempDir(), version: "1.2.3"},
	} {
		if err := r.run(true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
