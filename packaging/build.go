package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// A platform has one name in Go and another in Node.
type platform struct {
	goos, goarch string
	os, cpu      string
}

var platforms = []platform{
	{"linux", "amd64", "linux", "x64"},
	{"linux", "arm64", "linux", "arm64"},
	{"darwin", "amd64", "darwin", "x64"},
	{"darwin", "arm64", "darwin", "arm64"},
	{"windows", "amd64", "win32", "x64"},
}

func hostPlatform() (platform, error) {
	for _, p := range platforms {
		if p.goos == runtime.GOOS && p.goarch == runtime.GOARCH {
			return p, nil
		}
	}
	return platform{}, fmt.Errorf("there is no package for %s/%s; use \"go install ./cmd/rlsvet\"", runtime.GOOS, runtime.GOARCH)
}

func (p platform) program() string {
	if p.goos == "windows" {
		return "rlsvet.exe"
	}
	return "rlsvet"
}

// build compiles the binary into the output folder, and returns its content.
func (r release) build(p platform) ([]byte, error) {
	binary, err := filepath.Abs(filepath.Join(r.out, p.program()))
	if err != nil {
		return nil, err
	}
	link := "-s -w -X main.version=" + r.version
	// A static binary runs on Alpine and on an old glibc, and on Windows without
	// MinGW's libraries. macOS allows none.
	if p.goos != "darwin" {
		link += " -linkmode external -extldflags -static"
	}
	if err := r.execute("go", "build", "-trimpath", "-tags", "netgo,osusergo", "-ldflags", link, "-o", binary, "./cmd/rlsvet"); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

func (r release) compileLauncher() ([]byte, error) {
	compiler := filepath.Join("node_modules", "typescript", "bin", "tsc")
	if _, err := os.Stat(filepath.Join(r.source, compiler)); err != nil {
		if err := r.execute("npm", "ci", "--ignore-scripts"); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp("", "rlsvet-launcher-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := r.execute("node", compiler, "--project", filepath.Join("packaging", "npm"), "--outDir", dir); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "launcher.cjs"))
}

func (r release) execute(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.source, os.Stderr, os.Stderr
	cmd.Env = append(os.Environ(), "CGO_ENABLED=1")
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w", program, args[0], err)
	}
	return nil
}
