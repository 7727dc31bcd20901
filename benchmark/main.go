//go:build unix

// Command benchmark runs rlsvet and squawk side by side, and prints times,
// ratios and peak memory:
//
//	go run ./benchmark [PROJECT...]
//
// It works on a copy of each project. With none it uses a generated one, and
// also measures how a check grows with ten times the input.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

var (
	runs   = flag.Int("runs", 9, "how often to run each command; the median counts")
	rlsvet = flag.String("rlsvet", "", "the binary to measure (default: build it)")
	squawk = flag.String("squawk", "", "squawk's native binary (default: install squawk-cli with npm)")
)

const squawkPackage = "squawk-cli@2.74.0"

func main() {
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(2)
	}
}

func run(projects []string) error {
	scratch, err := os.MkdirTemp("", "rlsvet-benchmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := errors.Join(findPrograms(scratch), os.Setenv("RLSVET_CACHE_DIR", filepath.Join(scratch, "cache"))); err != nil {
		return err
	}
	if len(projects) == 0 {
		return generated(scratch)
	}
	for i, project := range projects {
		dir := filepath.Join(scratch, fmt.Sprint(i))
		if err := copyProject(project, dir); err != nil {
			return err
		}
		if err := compare(project, dir); err != nil {
			return fmt.Errorf("%s: %w", project, err)
		}
	}
	return nil
}

func findPrograms(scratch string) (err error) {
	if *rlsvet == "" {
		*rlsvet = filepath.Join(scratch, "rlsvet")
		if err := execute(".", "go", "build", "-o", *rlsvet, "github.com/rlsvet/rlsvet/cmd/rlsvet"); err != nil {
			return err
		}
	}
	if *squawk == "" {
		if err := execute(scratch, "npm", "install", "--prefix", ".", "--ignore-scripts", squawkPackage); err != nil {
			return err
		}
		// The package's own command is a Node.js launcher, which would flatter us.
		native, _ := filepath.Glob(filepath.Join(scratch, "node_modules/@squawk-cli/*/bin/squawk"))
		if len(native) == 0 {
			return errors.New(squawkPackage + " has no binary for this platform; name one with -squawk")
		}
		*squawk = native[0]
	}
	if *rlsvet, err = filepath.Abs(*rlsvet); err == nil {
		*squawk, err = filepath.Abs(*squawk)
	}
	return err
}

func execute(dir string, args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
