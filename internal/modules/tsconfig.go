package modules

import (
	"path"
	"slices"
	"strings"
)

type tsconfig struct {
	Extends         any // a string, or several
	CompilerOptions struct {
		BaseURL *string
		Paths   map[string][]string
	}
	References []struct{ Path string }
}

// compilerOptions is what a tsconfig says about imports, after inheritance.
type compilerOptions struct {
	baseURL string
	paths   map[string][]string
	// pathsDir is the folder of the file that set paths.
	pathsDir string
}

// compilerAliases reads the tsconfig or jsconfig of a folder.
func (r *Resolver) compilerAliases(dir string) []alias {
	var aliases []alias
	for _, name := range []string{"tsconfig.json", "jsconfig.json", "tsconfig.base.json"} {
		name = path.Join(dir, name)
		var config tsconfig
		if !r.readJSON(name, &config) {
			continue
		}
		aliases = append(aliases, r.aliasesOf(name)...)
		// Vite's template keeps the options in a referenced tsconfig.app.json. A
		// reference to another folder is that folder's business.
		for _, reference := range config.References {
			if file := path.Join(dir, reference.Path); path.Dir(file) == dir {
				aliases = append(aliases, r.aliasesOf(file)...)
			}
		}
	}
	return aliases
}

func (r *Resolver) aliasesOf(config string) []alias {
	var options compilerOptions
	r.inherit(&options, config, path.Dir(config), map[string]bool{})
	base := options.pathsDir
	if options.baseURL != "" {
		base = options.baseURL
	}
	var aliases []alias
	for pattern, targets := range options.paths {
		var replacements []string
		for _, target := range targets {
			replacements = append(replacements, "./"+configPath(base, path.Dir(config), target))
		}
		aliases = append(aliases, newAlias(pattern, ".", replacements...))
	}
	aliases = mostSpecificFirst(aliases)
	if options.baseURL != "" {
		aliases = append(aliases, newAlias("*", options.baseURL, "./*"))
	}
	return aliases
}

// inherit applies a config file, after those that it extends.
func (r *Resolver) inherit(options *compilerOptions, name, leafDir string, seen map[string]bool) {
	var config tsconfig
	if seen[name] || !r.readJSON(name, &config) {
		return
	}
	seen[name] = true
	dir := path.Dir(name)
	for _, parent := range leaves(config.Extends) {
		r.inherit(options, r.extended(dir, parent), leafDir, seen)
	}
	if baseURL := config.CompilerOptions.BaseURL; baseURL != nil {
		options.baseURL = configPath(dir, leafDir, *baseURL)
	}
	if config.CompilerOptions.Paths != nil {
		options.paths, options.pathsDir = config.CompilerOptions.Paths, dir
	}
}

// extended finds the file that an "extends" names, or returns "".
func (r *Resolver) extended(dir, specifier string) string {
	name := path.Join(dir, specifier)
	var exported string
	if !isRelative(specifier) {
		target := external(specifier)
		member := r.member(dir, target.Package)
		if member == nil {
			return ""
		}
		name, exported = path.Join(member.Dir, target.Subpath), r.entry(member, target.Subpath)
	}
	candidates := []string{name, name + ".json", path.Join(name, "tsconfig.json"), exported}
	if i := slices.IndexFunc(candidates, r.tree.Has); i >= 0 {
		return candidates[i]
	}
	return ""
}

// configPath places a path from a tsconfig in the tree. ${configDir} is the
// folder of the config at the end of the chain of extends.
func configPath(base, leafDir, name string) string {
	if rest, ok := strings.CutPrefix(name, "${configDir}"); ok {
		return path.Join(leafDir, rest)
	}
	return path.Join(base, name)
}
