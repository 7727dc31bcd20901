package lint_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/lint"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)(?: file=(\\S+)| (skip))?\n(.*?)^```$")

// TestPages runs each page's Example, which the rule must report, and then the
// Example with the Fix laid over it, which it must not.
func TestPages(t *testing.T) {
	for _, rule := range lint.Rules() {
		t.Run(string(rule.ID), func(t *testing.T) {
			t.Parallel()
			if !strings.HasPrefix(rule.Page, fmt.Sprintf("# %s\n\n", rule.ID)) || rule.Summary == "" || section(rule.Page, "Why it matters") == "" {
				t.Fatal("the page needs the id as its title, a summary, and a section \"Why it matters\"")
			}
			files := fstest.MapFS{}
			reported := func(f lint.Finding) bool { return f.Rule == string(rule.ID) }
			if addBlocks(files, section(rule.Page, "Example")) && !slices.ContainsFunc(check(t, files).Findings, reported) {
				t.Error("the example is not reported")
			}
			if !addBlocks(files, section(rule.Page, "Fix")) {
				return
			}
			for _, f := range check(t, files).Findings {
				if reported(f) && f.Severity != "note" || f.Severity == "error" {
					t.Errorf("after the fix: %s", describe(f))
				}
			}
		})
	}
}

func section(page, heading string) string {
	_, rest, _ := strings.Cut(page, "\n## "+heading+"\n")
	text, _, _ := strings.Cut(rest, "\n## ")
	return text
}

// addBlocks makes files of the fenced blocks. SQL with no file is the next migration.
func addBlocks(files fstest.MapFS, markdown string) (added bool) {
	for _, block := range fencedBlock.FindAllStringSubmatch(markdown, -1) {
		language, name, skip, text := block[1], block[2], block[3], block[4]
		if name == "" && language == "sql" && skip == "" {
			name = fmt.Sprintf("supabase/migrations/202602010000%02d_example.sql", len(files))
		}
		if name != "" {
			files[name], added = &fstest.MapFile{Data: []byte(text)}, true
		}
	}
	return added
}
