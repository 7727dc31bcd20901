// Command packaging builds rlsvet for this machine and packs it: an archive,
// the npm packages and their checksums. Run it from the top of the repository:
//
//	go run ./packaging
//
// cgo rules out cross-compiling, so a release runs it once on each platform,
// gathers the output in one folder, and runs it there with -gather.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A release is one version's files in one folder.
type release struct {
	// source is the top of the repository.
	source  string
	out     string
	version string
}

var semanticVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

func main() {
	version := flag.String("version", "0.0.0-dev", "the version to stamp on the binary and the packages")
	out := flag.String("out", "dist", "the folder to write to")
	gather := flag.Bool("gather", false, "build no binary; write the launcher and the checksums for the packages already there")
	flag.Parse()

	r := release{source: ".", out: *out, version: strings.TrimPrefix(*version, "v")}
	if err := r.run(*gather); err != nil {
		fmt.Fprintln(os.Stderr, "packaging:", err)
		os.Exit(1)
	}
}

func (r release) run(gather bool) error {
	if !semanticVersion.MatchString(r.version) {
		return fmt.Errorf("%q is not a version such as 1.2.3 or 1.2.3-rc.1", r.version)
	}
	if _, err := os.Stat(filepath.Join(r.source, "cmd", "rlsvet")); err != nil {
		return fmt.Errorf("run this from the top of the repository: %w", err)
	}
	if !gather {
		if err := r.packHost(); err != nil {
			return err
		}
	}
	if err := r.packLauncher(); err != nil {
		return err
	}
	return r.writeChecksums()
}

func (r release) packHost() error {
	host, err := hostPlatform()
	if err != nil {
		return err
	}
	binary, err := r.build(host)
	if err != nil {
		return err
	}
	if err := r.removeEarlier(); err != nil {
		return err
	}
	if err := r.packArchive(host, binary); err != nil {
		return err
	}
	return r.packPlatform(host, binary)
}
