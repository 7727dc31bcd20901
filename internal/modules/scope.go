package modules

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// A scope is the aliases that the config files of one folder declare, in the
// order in which to try them.
type scope struct {
	aliases []alias
	parent  *scope
}

// An alias maps the specifiers that match a pattern to paths or packages.
type alias struct {
	prefix, suffix string
	wildcard       bool
	// within limits the alias to importers below a folder, when it is not "".
	within string
	// replacements are relative to base. "*" stands for what the wildcard matched.
	base         string
	replacements []string
}

func newAlias(pattern, base string, replacements ...string) alias {
	prefix, suffix, wildcard := strings.Cut(pattern, "*")
	return alias{prefix: prefix, suffix: suffix, wildcard: wildcard, base: base, replacements: replacements}
}

// folderAliases maps a name and everything below it.
func folderAliases(name, base, replacement string) []alias {
	name, replacement = strings.TrimSuffix(name, "/"), strings.TrimSuffix(replacement, "/")
	return []alias{newAlias(name, base, replacement), newAlias(name+"/*", base, replacement+"/*")}
}

func (a alias) match(dir, specifier string) (rest string, ok bool) {
	if a.within != "" && !isWithin(dir, a.within) {
		return "", false
	}
	if !a.wildcard {
		return "", specifier == a.prefix
	}
	if rest, ok = strings.CutPrefix(specifier, a.prefix); !ok {
		return "", false
	}
	return strings.CutSuffix(rest, a.suffix)
}

// mostSpecificFirst orders aliases as every resolver does: exact names, then
// the longest prefix.
func mostSpecificFirst(aliases []alias) []alias {
	rank := func(a alias) int {
		if a.wildcard {
			return 2 * len(a.prefix)
		}
		return 2*len(a.prefix) + 1
	}
	slices.SortFunc(aliases, func(a, b alias) int {
		return cmp.Or(len(b.within)-len(a.within), rank(b)-rank(a), cmp.Compare(b.suffix, a.suffix), slices.Compare(a.replacements, b.replacements))
	})
	return aliases
}

// scope returns the nearest scope at or above dir, or nil.
func (r *Resolver) scope(dir string) *scope {
	return r.scopes.get(dir, func(dir string) *scope {
		var parent *scope
		if above := path.Dir(dir); above != dir {
			parent = r.scope(above)
		}
		aliases := slices.Concat(r.denoAliases(dir), r.compilerAliases(dir), r.packageAliases(dir), r.bundlerAliases(dir))
		if len(aliases) == 0 {
			return parent
		}
		return &scope{aliases: aliases, parent: parent}
	})
}

type importMap struct {
	Imports   map[string]string
	Scopes    map[string]map[string]string
	ImportMap string
}

// denoAliases reads the import maps that apply to a folder.
func (r *Resolver) denoAliases(dir string) []alias {
	var aliases []alias
	for _, name := range []string{r.importMaps[dir], path.Join(dir, "deno.json"), path.Join(dir, "deno.jsonc"), path.Join(dir, "import_map.json")} {
		var m importMap
		if !r.readJSON(name, &m) {
			continue
		}
		if m.ImportMap != "" {
			name = path.Join(path.Dir(name), m.ImportMap)
			r.readJSON(name, &m)
		}
		base := path.Dir(name)
		found := mappedImports(m.Imports, base, "")
		for folder, imports := range m.Scopes {
			found = append(found, mappedImports(imports, base, path.Join(base, folder))...)
		}
		aliases = append(aliases, mostSpecificFirst(found)...)
	}
	return aliases
}

func mappedImports(imports map[string]string, base, within string) []alias {
	var aliases []alias
	for _, name := range slices.Sorted(maps.Keys(imports)) {
		// Deno also maps the subpaths of a name that stands for a package.
		for _, a := range folderAliases(name, base, imports[name]) {
			a.within = within
			aliases = append(aliases, a)
		}
	}
	return aliases
}

func isWithin(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
