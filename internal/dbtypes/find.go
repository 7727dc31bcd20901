package dbtypes

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// isLikelyName spares reading every source file: the generator has no default
// name, but people give its output one of these words.
func isLikelyName(file string) bool {
	stem, isTypeScript := strings.CutSuffix(strings.ToLower(file), ".ts")
	if !isTypeScript {
		return false
	}
	folder, name := path.Base(source.Dir(stem)), strings.TrimSuffix(path.Base(stem), ".d")
	if name == "index" {
		name = folder
	}
	return slices.ContainsFunc([]string{"type", "database", "supabase", "schema", "db", "gen", "definition", "model"}, func(word string) bool { return strings.Contains(name, word) }) ||
		slices.ContainsFunc([]string{"type", "types", "generated"}, func(word string) bool { return strings.HasSuffix(folder, word) })
}

// Find returns the Database types among some source files, and in the
// declaration files of the same top folders.
func Find(tree *source.Tree, sources []string) []*File {
	folders := map[string]bool{}
	for _, file := range sources {
		for dir := source.Dir(file); !folders[dir]; dir = source.Dir(dir) {
			folders[dir] = true
		}
	}
	candidates := slices.Clone(sources)
	for _, file := range tree.Paths() {
		if stem, ok := strings.CutSuffix(file, ".d.ts"); ok && folders[path.Dir(path.Dir(file))] && !project.IsAuxiliary(stem+".ts") {
			candidates = append(candidates, file)
		}
	}
	var found []*File
	for _, file := range candidates {
		if !isLikelyName(file) {
			continue
		}
		// The app model reports a source file that cannot be read.
		if types, _ := source.Fact(tree, "types", file, func(text string) *File { return Parse(file, text) }); types != nil {
			found = append(found, types)
		}
	}
	return found
}
