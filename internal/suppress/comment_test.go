package suppress

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzReadComments holds that only a comment with a known rule dismisses anything, and only within its file.
func FuzzReadComments(f *testing.F) {
	f.Add("-- rlsvet-ignore rls-disabled, anon-grant: why\n/* x */ create table t (\n a int);", false)
	f.Add("do $$ begin perform 1; -- rlsvet-ignore-file anon-grant: why\nend $$; /* rlsvet-ignore */", false)
	f.Add("const a = <p>\n{/* rlsvet-ignore unknown-table: why */}\n</p>; // rlsvet-ignore nothing\r\n", true)
	f.Fuzz(func(t *testing.T, text string, isCode bool) {
		if !utf8.ValidString(text) { // a tree gives no such text
			return
		}
		file := "a.sql"
		if isCode {
			file = "a.tsx"
		}
		found := readComments(file, text)
		for _, c := range found.valid {
			written := strings.ToLower(text[c.at.Start:c.at.End])
			if c.rule.Validate() != nil || !strings.Contains(written, marker) || !strings.Contains(written, string(c.rule)) {
				t.Errorf("%q dismisses %s", written, c.rule)
			}
			if c.covers.File != file || c.covers.Start < 0 || c.covers.Start > c.covers.End || c.covers.End > len(text)+1 {
				t.Errorf("%q covers %+v of %d bytes", written, c.covers, len(text))
			}
		}
		for _, invalid := range found.invalid {
			if written := text[invalid.At.Start:invalid.At.End]; !strings.Contains(written, marker) {
				t.Errorf("%q is taken for an ignore", written)
			}
		}
	})
}

func BenchmarkReadComments(b *testing.B) {
	text := strings.Repeat("-- rlsvet-ignore rls-disabled: why\ncreate table t (id int);\n", 1000)
	for b.Loop() {
		readComments("a.sql", text)
	}
}
