package report

import (
	"cmp"
	"path"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
)

// foldFrom is the smallest number of alike findings that are shown as one.
const foldFrom = 3

// fold groups the findings that share a remedy, and the notes of each rule.
// A group stands where its first finding stood.
func fold(findings []finding.Finding, keepEach bool) [][]finding.Finding {
	type key struct {
		rule     finding.RuleID
		severity finding.Severity
		fold     string
	}
	keyOf := func(f finding.Finding) key { return key{f.Rule, f.Severity, f.Fold} }
	alike := map[key][]finding.Finding{}
	for _, f := range findings {
		if !keepEach && (f.Fold != "" || f.Severity == finding.Note) {
			alike[keyOf(f)] = append(alike[keyOf(f)], f)
		}
	}
	var groups [][]finding.Finding
	shown := map[key]bool{}
	for _, f := range findings {
		if k := keyOf(f); len(alike[k]) < foldFrom {
			groups = append(groups, []finding.Finding{f})
		} else if !shown[k] {
			groups, shown[k] = append(groups, alike[k]), true
		}
	}
	return groups
}

// names lists what findings are about, each thing once.
func names(findings []finding.Finding) []string {
	var all []string
	seen := map[string]bool{}
	for _, f := range findings {
		name := cmp.Or(strings.TrimSpace(f.Method+" "+f.EntryPoint), f.Object, path.Base(f.At.File))
		if !seen[name] {
			all, seen[name] = append(all, Line(name)), true
		}
	}
	return all
}
