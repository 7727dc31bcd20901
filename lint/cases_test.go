package lint_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/lint"
)

// TestCases checks whole projects. Above the files, "must RULE[|RULE] FILE[:LINE]"
// demands a warning or an error there, and "never RULE" allows notes at most. A
// case with no "must" is safe, and may have no error.
func TestCases(t *testing.T) {
	eachArchive(t, "../testdata/cases/*.txtar", func(t *testing.T, _ string, archive *txtar.Archive) {
		findings := slices.DeleteFunc(check(t, filesOf(archive)).Findings, func(f lint.Finding) bool { return f.Severity == "note" })
		var never []string
		safe := true
		for line := range strings.Lines(string(archive.Comment)) {
			switch words := strings.Fields(line); {
			case len(words) == 2 && words[0] == "never":
				never = append(never, words[1])
			case len(words) == 3 && words[0] == "must":
				safe = false
				if !slices.ContainsFunc(findings, func(f lint.Finding) bool {
					return slices.Contains(strings.Split(words[1], "|"), f.Rule) && (words[2] == f.File || words[2] == fmt.Sprintf("%s:%d", f.File, f.Line))
				}) {
					t.Errorf("missing: %s at %s", words[1], words[2])
				}
			}
		}
		for _, f := range findings {
			if slices.Contains(never, f.Rule) || safe && f.Severity == "error" {
				t.Errorf("unexpected: %s", describe(f))
			}
		}
	})
}
