package lint_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
)

var (
	sqlKeyword   = regexp.MustCompile(`\b(create|alter|table|policy|using|select|from|where|grant|function|begin|exists|security definer)\s`)
	lineComments = map[string]string{".sql": "--", ".ts": "//", ".tsx": "//", ".json": "//", ".toml": "#"}
)

// ordinaryForms are ways in which people and their tools save a file. None moves a line.
var ordinaryForms = map[string]func(ext, text string) string{
	"a byte order mark and CRLF": func(_, text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-16": func(_, text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	},
	"a Latin-1 comment": func(ext, text string) string {
		if lineComments[ext] == "" {
			return text
		}
		return strings.Replace(text, "\n", " "+lineComments[ext]+" caf\xe9\n", 1)
	},
	"loose endings": func(ext, text string) string {
		switch text = strings.TrimSpace(text); ext {
		case ".sql":
			return strings.TrimSuffix(sqlKeyword.ReplaceAllStringFunc(text, strings.ToUpper), ";")
		case ".json":
			return strings.TrimSuffix(text, "}") + ",}"
		}
		return text
	},
	"psql commands and COPY data": func(ext, text string) string {
		if ext != ".sql" {
			return text
		}
		return text + "\\set ON_ERROR_STOP on\ncopy auth.users (email) from stdin;\nit's; drop table notes;\n\\.\n\\unrestrict key\n"
	},
}

// TestOrdinaryFiles rewrites every case in each form, in a folder with an awkward name.
func TestOrdinaryFiles(t *testing.T) {
	eachArchive(t, "../testdata/cases/*.txtar", func(t *testing.T, _ string, archive *txtar.Archive) {
		const folder = "my [app] é"
		outline := func(files fstest.MapFS) (lines []string) {
			result := check(t, files)
			for _, f := range result.Findings {
				lines = append(lines, fmt.Sprint(strings.TrimPrefix(f.File, folder+"/"), f.Line, f.Severity, f.Rule, f.Object))
			}
			return append(slices.Sorted(slices.Values(lines)), fmt.Sprint(len(result.Gaps), " gaps"))
		}
		want := outline(filesOf(archive))
		for name, rewrite := range ordinaryForms {
			files := fstest.MapFS{}
			for _, file := range archive.Files {
				files[path.Join(folder, file.Name)] = &fstest.MapFile{Data: []byte(rewrite(path.Ext(file.Name), string(file.Data)))}
			}
			if diff := cmp.Diff(want, outline(files)); diff != "" {
				t.Errorf("with %s: %s", name, diff)
			}
		}
	})
}
