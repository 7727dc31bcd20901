package dbtypes

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// likelyName spares reading every source file: the generator has no default
// name, but people give its output one of these words.
var likelyName = lazy.Compile(`(?i)(type|database|supabase|schema|db|gen|definition|model)[^/]*(/index)?(\.d)?\.ts$|(types?|generated)/[^/]+\.ts$`)

// Find returns the Database types among some source files, and in the
// declaration files of the same top folders.
func Find(tree *source.Tree, sources []string) []*File {
	folders := map[string]bool{}
	for _, file := range sources {
		for dir := path.Dir(file); !folders[dir]; dir = path.Dir(dir) {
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
		if !strings.HasSuffix(file, ".ts") || !likelyName.MatchString(path.Join(path.Base(path.Dir(file)), path.Base(file))) {
			continue
		}
		// The app model reports a source file that cannot be read.
		if types, _ := source.Fact(tree, "types", file, func(text string) *File { return Parse(file, text) }); types != nil {
			found = append(found, types)
		}
	}
	return found
}
