package modules

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/jsonc"
	"github.com/rlsvet/rlsvet/internal/source"
)

var manifestNames = []string{"package.json", "tsconfig.json", "jsconfig.json", "deno.json", "deno.jsonc", "import_map.json"}

// Gaps reports the manifests above some source files that do not parse. Without
// one, a framework or an alias goes unseen.
func (r *Resolver) Gaps(sources []string) []finding.Gap {
	var gaps []finding.Gap
	for _, file := range r.tree.Paths() {
		if !slices.Contains(manifestNames, path.Base(file)) {
			continue
		}
		// The search for secrets reports a file that cannot be read.
		fault, _ := source.Fact(r.tree, "manifest fault", file, func(text string) string {
			if _, err := jsonc.Parse(text); err != nil && strings.TrimSpace(text) != "" {
				return err.Error()
			}
			return ""
		})
		if fault != "" && slices.ContainsFunc(sources, func(code string) bool { return source.Within(code, path.Dir(file)) }) {
			reason := "this file does not parse, so its dependencies and aliases are not known: " + fault
			gaps = append(gaps, finding.Gap{At: source.Span{File: file}, Reason: reason})
		}
	}
	return gaps
}
