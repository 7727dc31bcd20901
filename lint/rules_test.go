package lint_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/lint"
)

// A want is a comment on a finding's line: want RULE [SEVERITY] [`regexp`].
type want struct {
	file, rule, severity string
	line                 int
	message              *regexp.Regexp
}

var wantPattern = regexp.MustCompile("\\bwant ([a-z]+(?:-[a-z]+)+)(?: (error|warning|note))?(?: `([^`]*)`)?")

func (w want) matches(f lint.Finding) bool {
	return f.Rule == w.rule && f.File == w.file && f.Line == w.line &&
		(w.severity == "" || w.severity == f.Severity) && w.message.MatchString(f.Message)
}

// TestRules runs testdata/rules/RULE/*.txtar. The findings of RULE, and of any
// rule that a want names, must be exactly those wanted.
func TestRules(t *testing.T) {
	eachArchive(t, "../testdata/rules/*/*.txtar", func(t *testing.T, file string, archive *txtar.Archive) {
		wants := readWants(archive)
		judged := []string{filepath.Base(filepath.Dir(file))}
		for _, w := range wants {
			judged = append(judged, w.rule)
		}
		for _, f := range check(t, filesOf(archive)).Findings {
			if i := slices.IndexFunc(wants, func(w want) bool { return w.matches(f) }); i >= 0 {
				wants = slices.Delete(wants, i, i+1)
			} else if slices.Contains(judged, f.Rule) {
				t.Errorf("unexpected: %s", describe(f))
			}
		}
		for _, w := range wants {
			t.Errorf("missing: %s:%d: %s `%s` [%s]", w.file, w.line, w.severity, w.message, w.rule)
		}
	})
}

func readWants(archive *txtar.Archive) []want {
	var wants []want
	for _, file := range archive.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			for _, m := range wantPattern.FindAllStringSubmatch(line, -1) {
				wants = append(wants, want{file.Name, m[1], m[2], i + 1, regexp.MustCompile(m[3])})
			}
		}
	}
	return wants
}

// eachArchive runs a parallel subtest, named by what pattern's stars match, for each file.
func eachArchive(t *testing.T, pattern string, test func(t *testing.T, file string, archive *txtar.Archive)) {
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	prefix, _, _ := strings.Cut(pattern, "*")
	for _, file := range files {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(file), prefix), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			test(t, file, archive)
		})
	}
}

func filesOf(archive *txtar.Archive) fstest.MapFS {
	files := fstest.MapFS{}
	for _, file := range archive.Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return files
}

func check(t *testing.T, files fstest.MapFS) *lint.Result {
	t.Helper()
	result, err := lint.Check(t.Context(), files, lint.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func describe(f lint.Finding) string {
	return fmt.Sprintf("%s:%d: %s: %s [%s]", f.File, f.Line, f.Severity, f.Message, f.Rule)
}
