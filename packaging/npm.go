package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const (
	description = "Stop one customer's rows from reaching another in Supabase and Postgres apps"
	launcher    = "bin/rlsvet.cjs"
)

// A manifest is a package.json. It has no scripts, since many teams forbid them.
type manifest struct {
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	Description          string            `json:"description"`
	License              string            `json:"license"`
	Bin                  map[string]string `json:"bin,omitempty"`
	Engines              map[string]string `json:"engines,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
	OS                   []string          `json:"os,omitempty"`
	CPU                  []string          `json:"cpu,omitempty"`
	// PreferUnplugged makes Yarn unpack the package, so that the binary can run.
	PreferUnplugged bool `json:"preferUnplugged,omitempty"`
}

func (p platform) packageName() string { return fmt.Sprintf("@rlsvet/%s-%s", p.os, p.cpu) }

func (r release) platformTarball(p platform) string {
	return filepath.Join(r.out, fmt.Sprintf("rlsvet-%s-%s-%s.tgz", p.os, p.cpu, r.version))
}

func (r release) packPlatform(p platform, binary []byte) error {
	m := manifest{
		Name: p.packageName(), Description: fmt.Sprintf("The rlsvet binary for %s-%s", p.os, p.cpu),
		OS: []string{p.os}, CPU: []string{p.cpu}, PreferUnplugged: true,
	}
	return r.packNPM(r.platformTarball(p), m, entry{"bin/" + p.program(), binary, executable}, "LICENSE")
}

// packLauncher depends only on the platforms that were packed. npm would look
// for any other in the registry, where somebody else could own the name.
func (r release) packLauncher() error {
	m := manifest{
		Name: "rlsvet", Description: description,
		Bin: map[string]string{"rlsvet": launcher}, Engines: map[string]string{"node": ">=18"},
		OptionalDependencies: map[string]string{},
	}
	for _, p := range platforms {
		if _, err := os.Stat(r.platformTarball(p)); err == nil {
			m.OptionalDependencies[p.packageName()] = r.version
		}
	}
	if len(m.OptionalDependencies) == 0 {
		return fmt.Errorf("%s holds no platform package of version %s", r.out, r.version)
	}
	script, err := r.compileLauncher()
	if err != nil {
		return err
	}
	return r.packNPM(filepath.Join(r.out, "rlsvet-"+r.version+".tgz"), m, entry{launcher, script, executable}, documents...)
}

// packNPM writes the tarball itself, because "npm pack" on Windows drops the executable bit.
func (r release) packNPM(tarball string, m manifest, program entry, copied ...string) error {
	m.Version, m.License = r.version, "MIT"
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	entries, err := r.read(copied)
	if err != nil {
		return err
	}
	return pack(tarball, "package", append(entries, entry{"package.json", append(text, '\n'), readable}, program))
}
