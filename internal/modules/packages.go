package modules

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/jsonc"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Package is a folder with a package.json.
type Package struct {
	Dir, Name string
	manifest  manifest
}

type manifest struct {
	Name, Source, Module, Main, Types string
	Exports                           any
	Imports                           map[string]any

	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
}

// DependsOn reports whether the package lists a dependency, of any kind. A nil
// Package has none.
func (p *Package) DependsOn(name string) bool {
	_, ok := p.Version(name)
	return ok
}

// Version returns the range that the package asks of a dependency, such as "^15.1.0".
func (p *Package) Version(name string) (string, bool) {
	if p == nil {
		return "", false
	}
	m := &p.manifest
	for _, list := range []map[string]string{m.Dependencies, m.DevDependencies, m.PeerDependencies, m.OptionalDependencies} {
		if version, ok := list[name]; ok {
			return version, true
		}
	}
	return "", false
}

// PackageOf returns the nearest package at or above a file, or nil.
func (r *Resolver) PackageOf(file string) *Package { return r.packageAt(source.Dir(file)) }

// DependsOn reports whether a file's package, or one above it, lists a
// dependency. Workspaces often install shared ones at the root.
func (r *Resolver) DependsOn(file, name string) bool { return r.declares(source.Dir(file), name) }

func (r *Resolver) declares(dir, name string) bool {
	_, ok := r.version(dir, name)
	return ok
}

func (r *Resolver) version(dir, name string) (string, bool) {
	for p := r.packageAt(dir); p != nil; p = r.packageAt(path.Dir(p.Dir)) {
		if version, ok := p.Version(name); ok || p.Dir == "." {
			return version, ok
		}
	}
	return "", false
}

func (r *Resolver) packageAt(dir string) *Package {
	return r.packages.get(dir, func(dir string) *Package {
		if p := r.readPackage(path.Join(dir, "package.json")); p != nil || path.Dir(dir) == dir {
			return p
		}
		return r.packageAt(path.Dir(dir))
	})
}

func (r *Resolver) readPackage(name string) *Package {
	p := &Package{Dir: path.Dir(name)}
	if !r.readJSON(name, &p.manifest) {
		return nil
	}
	p.Name = p.manifest.Name
	return p
}

// indexWorkspace lists the manifests of the tree by their packages' names. Which of
// them a workspace file enrols does not matter: code that imports one has it linked.
func (r *Resolver) indexWorkspace() map[string][]string {
	manifests := map[string][]string{}
	for _, file := range r.tree.Paths() {
		base := path.Base(file)
		if base != "package.json" && base != "deno.json" && base != "deno.jsonc" || strings.Contains(file, "node_modules/") {
			continue
		}
		// One that cannot be read has no name.
		if name, _ := source.Fact(r.tree, "package name", file, nameInManifest); name != "" {
			manifests[name] = append(manifests[name], file)
		}
	}
	return manifests
}

func nameInManifest(text string) string {
	var m struct{ Name string }
	_ = jsonc.Unmarshal(text, &m) // readPackage judges the whole of it
	return m.Name
}

// packagesNamed lists the packages of the tree that have a name.
func (r *Resolver) packagesNamed(name string) []*Package {
	return r.members.get(name, func(name string) (packages []*Package) {
		for _, file := range r.index.get(struct{}{}, func(struct{}) map[string][]string { return r.indexWorkspace() })[name] {
			if p := r.readPackage(file); p != nil {
				packages = append(packages, p)
			}
		}
		return packages
	})
}

// member returns the package of the tree that a name means in dir, or nil.
func (r *Resolver) member(dir, name string) *Package {
	version, declared := r.version(dir, name)
	for _, protocol := range []string{"file:", "link:", "portal:"} {
		if folder, ok := strings.CutPrefix(version, protocol); ok && r.packageAt(dir) != nil {
			if p := r.readPackage(path.Join(r.packageAt(dir).Dir, folder, "package.json")); p != nil {
				return p
			}
		}
	}
	var nearest *Package
	for _, p := range r.packagesNamed(name) {
		// A folder named "stripe" or "supabase" may wrap the package of that name.
		if p.DependsOn(name) || declared && !r.isLinked(p, version) {
			continue
		}
		if nearest == nil || sharedPrefix(dir, p.Dir) > sharedPrefix(dir, nearest.Dir) {
			nearest = p
		}
	}
	return nearest
}

// isLinked reports whether a dependency's range means the tree's own package.
// npm and Yarn workspaces use plain ranges, so there the package must have code
// to import.
func (r *Resolver) isLinked(p *Package, version string) bool {
	return strings.HasPrefix(version, "workspace:") || version == "*" || p.manifest.Exports != nil || r.entry(p, "") != ""
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// entry finds the source of a package's module, or returns "".
func (r *Resolver) entry(p *Package, subpath string) string {
	m := &p.manifest
	candidates := exported(m.Exports, subpath)
	if subpath == "" {
		candidates = append(candidates, m.Source, m.Module, m.Main, m.Types, "index", "mod")
	}
	for _, candidate := range append(candidates, subpath, path.Join("src", subpath)) {
		if candidate == "" {
			continue
		}
		if file := r.built(p.Dir, candidate); file != "" {
			return file
		}
	}
	return ""
}

// exported lists the paths that an "exports" field offers for a subpath.
func exported(exports any, subpath string) []string {
	bySubpath, _ := exports.(map[string]any)
	var aliases []alias
	for pattern, target := range bySubpath {
		if strings.HasPrefix(pattern, ".") {
			aliases = append(aliases, newAlias(pattern, "", leaves(target)...))
		}
	}
	if len(aliases) == 0 {
		aliases = []alias{newAlias(".", "", leaves(exports)...)}
	}
	var paths []string
	for _, a := range mostSpecificFirst(aliases) {
		if rest, ok := a.match("", strings.TrimSuffix("./"+subpath, "/")); ok {
			for _, replacement := range a.replacements {
				paths = append(paths, strings.ReplaceAll(replacement, "*", rest))
			}
		}
	}
	return paths
}

// packageAliases reads the "imports" field of the package.json in a folder.
func (r *Resolver) packageAliases(dir string) []alias {
	p := r.packageAt(dir)
	if p == nil || p.Dir != dir {
		return nil
	}
	var aliases []alias
	for pattern, target := range p.manifest.Imports {
		aliases = append(aliases, newAlias(pattern, dir, leaves(target)...))
	}
	return mostSpecificFirst(aliases)
}

// conditions are in the order that best finds the source that runs on a server.
var conditions = []string{"source", "development", "node", "import", "default", "require"}

// leaves lists the strings in a JSON value made of lists and conditions.
func leaves(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			found = append(found, leaves(item)...)
		}
	case map[string]any:
		others := slices.DeleteFunc(slices.Sorted(maps.Keys(value)), func(key string) bool { return slices.Contains(conditions, key) })
		for _, condition := range slices.Concat(conditions, others) {
			found = append(found, leaves(value[condition])...)
		}
	}
	return found
}
