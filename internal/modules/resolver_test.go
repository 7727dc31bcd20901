package modules

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/rlsvet/rlsvet/internal/source"
)

func treeOf(files map[string]string) *source.Tree {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return source.NewTree(fsys, slices.Collect(maps.Keys(files)))
}

// Each archive starts with lines "IMPORTER SPECIFIER WANT", where WANT is a file,
// "package:NAME[,SUBPATH]" or "unresolved". Wanted files need not be spelled out.
func TestResolve(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			files := map[string]string{}
			wants := map[[2]string]Target{}
			for line := range strings.Lines(string(archive.Comment)) {
				fields := strings.Fields(line)
				var want Target
				if module, ok := strings.CutPrefix(fields[2], "package:"); ok {
					want.Package, want.Subpath, _ = strings.Cut(module, ",")
				} else if fields[2] != "unresolved" {
					want.File, files[fields[2]] = fields[2], ""
				}
				wants[[2]string(fields)] = want
			}
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
			}
			r := New(treeOf(files), map[string]string{"supabase/functions/mapped": "supabase/maps/custom.json"})
			for use, want := range wants {
				if got := r.Resolve(use[0], use[1]); got != want {
					t.Errorf("%q in %s: got %+v, want %+v", use[1], use[0], got, want)
				}
			}
		})
	}
}

func TestPackageOf(t *testing.T) {
	r := New(treeOf(map[string]string{
		"package.json":          `{"devDependencies": {"vite": "^5"}}`,
		"apps/web/package.json": `{"name": "web", "dependencies": {"next": "15.1.0"}}`,
	}), nil)
	const file = "apps/web/app/page.tsx"
	p := r.PackageOf(file)
	if version, _ := p.Version("next"); p.Dir != "apps/web" || p.Name != "web" || version != "15.1.0" {
		t.Errorf("got package %+v", p)
	}
	if p.DependsOn("vite") || !r.DependsOn(file, "vite") || r.DependsOn("scripts/seed.ts", "next") {
		t.Error("a dependency must count for the files below its package.json, and no others")
	}
	if New(treeOf(nil), nil).PackageOf(file).DependsOn("next") {
		t.Error("a file outside any package depends on next")
	}
}

func TestResolveNamesOnlyFilesOfTheTree(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"{", "}", "[", "]", ",", ":", `"`, "'", "alias", "find", "*", "/", "..", ".", "@", "src", "a", "#", "npm:", "dist"})
	text := rapid.Map(rapid.SliceOf(pieces), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		tree := treeOf(map[string]string{
			"src/a.ts":       "",
			"package.json":   `{"name": "a", "exports": "` + text.Draw(t, "exports") + `"}`,
			"tsconfig.json":  `{"extends": "./tsconfig.json", "compilerOptions": {"paths": {"@*": ["` + text.Draw(t, "paths") + `"]}}}`,
			"vite.config.ts": "alias:" + text.Draw(t, "vite"),
		})
		if got := New(tree, nil).Resolve("src/a.ts", text.Draw(t, "specifier")); got.File != "" && !tree.Has(got.File) {
			t.Errorf("resolved to %q", got.File)
		}
	})
}
