package tsscan

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// Most lines are whole statements, so that most edits leave a tree to reuse.
var sampleLines = []string{
	`import { db } from "./db";`, "export async function GET(request) {\n  return db.from('notes').select();\n}",
	"const café = `é${a}`", "// a comment", "/* a", "b */", "if (a)", "else", "a", "(b)", "[c].map(d)", "e++", "return", "",
	"const view = <Note id={1}>text</Note>;", "class A { b() {} }", "const f = <T,>(x: T) => x", "function g() {", "}",
}

func TestRescanningEqualsScanning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r Rescanner
		var lines []string
		names := []string{"a.tsx", "a.tsx", "a.tsx", "a.tsx", "a.ts", "b.tsx"}
		for range 20 {
			at := rapid.IntRange(0, len(lines)).Draw(t, "line")
			removed := rapid.IntRange(0, min(1, len(lines)-at)).Draw(t, "removed")
			lines = slices.Replace(lines, at, at+removed, rapid.SampledFrom(sampleLines).Draw(t, "added"))
			name, text := rapid.SampledFrom(names).Draw(t, "name"), strings.Join(lines, "\n")
			want, err := Scan(name, text)
			if got, again := r.Scan(name, text); err != nil || again != nil || !reflect.DeepEqual(want, got) {
				t.Fatalf("the facts differ (%v, %v) for\n%s\n%s", err, again, text, cmp.Diff(want, got))
			}
			if len(want.Broken) > 0 && rapid.Bool().Draw(t, "undo") {
				lines = slices.Delete(lines, at, at+1)
			}
		}
	})
}

func TestADeclarationEndsBeforeTheCommentAfterIt(t *testing.T) {
	const class = "class A { b() {} }"
	var r Rescanner
	for _, rest := range []string{" // a", "\n// a\n(b)", "\n// a\nc;\n(b)"} {
		if file, err := r.Scan("a.ts", class+rest); err != nil || int(file.Body[0].End) != len(class) {
			t.Errorf("before %q it lies at %v (%v)", rest, file.Body[0].Range, err)
		}
	}
}
