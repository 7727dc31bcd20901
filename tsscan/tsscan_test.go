package tsscan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rlsvet/rlsvet/internal/script"
)

var kindNames = strings.Fields(`opaque name this string literal regexp template tagged object property array spread
	member index call new require function class unary binary assign conditional element
	block declare if loop foreach switch case try return throw break continue`)

func show(n *script.Node) string {
	switch {
	case n == nil:
		return "_"
	case n.Is(script.Name), n.Is(script.Literal):
		return n.Text
	case n.Is(script.String):
		return fmt.Sprintf("%q", n.Text)
	}
	parts := []string{strings.TrimSuffix(kindNames[n.Kind]+":"+n.Text, ":")}
	for _, kid := range n.Kids {
		parts = append(parts, show(kid))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func scan(t *testing.T, name, text string) *script.File {
	t.Helper()
	file, err := Scan(name, text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestBody(t *testing.T) {
	for code, want := range map[string]string{
		"await db.from<Row>('a\\'b')!":                       `(call (member:from db) "a'b")`,
		"const { a: [, b], c = 1, ...d } = x as T":           `(declare:const (object (property:a (array _ b)) (property:c (assign:= c 1)) (spread d)) x)`,
		"sql`a ${b} c`":                                      `(tagged sql (template "a " b " c"))`,
		"x?.['k']?.[i]":                                      `(index (member:k x) i)`,
		"if (a) return; else throw b":                        `(if a (block (return _)) (block (throw b)))`,
		"for (let i = 0; i < n; i++) f()":                    `(block (declare:let i 0) (loop (binary:< i n) (block (block (call f)) (assign:+= i (opaque)))))`,
		"for await (const x of xs) { continue }":             `(foreach x xs (block (continue)))`,
		"switch (a) { case 1: break; default: f() }":         `(switch a (case 1 (break)) (case _ (call f)))`,
		"try { a() } catch (e) { b() } finally { c() }":      `(try (block (call a)) e (block (call b)) (block (call c)))`,
		"f(async (a, b = 1) => a)":                           `(call f (function (block (return a)) a (assign:= b 1)))`,
		"class A extends B { constructor(private d: D) {} }": `(declare:const A (class:A B (property:constructor (function:constructor (block) (property:D d)))))`,
		"enum T { A = 'a' }":                                 `(declare:const T (object (property:A "a")))`,
		"<div><p>a & b</p><Row id={id}>{f()}</Row></div>":    `(element _ (object) (element Row (object (property:id id)) (call f)))`,
		"import.meta.env.KEY":                                `(member:KEY (member:env import.meta))`,
		"await import('./a')":                                `(require:./a)`,
		"type A = 1; interface B {}":                         ``,
	} {
		var got []string
		for _, n := range scan(t, "a.tsx", code).Body {
			got = append(got, show(n))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %s\nwant %s", code, strings.Join(got, " "), want)
		}
	}
}

func TestAwaitCoversAChainWithTypeArguments(t *testing.T) {
	n := scan(t, "a.ts", "await db.from('a').select<string, { id: 1 }>('b').eq('c', d)").Body[0]
	n.Walk(func(inner *script.Node) bool {
		if inner.Has(script.Awaited) != (inner == n) {
			t.Errorf("%s: awaited is %v", show(inner), inner != n)
		}
		return true
	})
}

func TestImportsAndExports(t *testing.T) {
	file := scan(t, "a.ts", `"use client";
import "effect";
import d, { a as b, type T } from "one";
import * as all from "two";
import type { U } from "types";
export { x as y } from "three";
export * from "four";
export * as five from "five";
export type * from "types";
export const { p, q } = require("six");
export default function main() {}
exports.old = 1;`)
	var got []string
	for _, i := range file.Imports {
		got = append(got, fmt.Sprintf("import %s %s %s", i.Specifier, i.Name, i.Local))
	}
	for _, e := range file.Exports {
		got = append(got, fmt.Sprintf("export %s %s %s", e.Name, e.Local, e.Specifier))
	}
	want := []string{
		"import effect  ", "import one default d", "import one a b", "import two * all", "import six * ",
		"export y x three", "export * * four", "export five * five", "export p p ", "export q q ",
		"export default main ", "export old exports.old ",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !file.HasDirective("use client") || len(file.Broken) > 0 {
		t.Errorf("directives %q, broken %v", file.Directives, file.Broken)
	}
}

func TestComponentsKeepTheirOffsets(t *testing.T) {
	for name, text := range map[string]string{
		"a.svelte": "<!-- <script>no()</script> -->é<script lang=\"ts\" generics=\"T extends A<B>\">run() // why</script><p>no()</p>",
		"a.vue":    "<template>no()</template>\n<script type=\"application/json\">{}</script><script setup>\nrun() // why\n</script>",
		"a.astro":  "---\nrun() // why\n---\n<p>no()</p>",
	} {
		body := scan(t, name, text).Body
		if len(body) != 1 || text[body[0].Start:body[0].End] != "run()" {
			t.Errorf("%s: got %v", name, body)
		}
		if spans := Comments(name, text); len(spans) != 1 || text[spans[0].Start:spans[0].End] != "// why" {
			t.Errorf("%s: comments %v", name, spans)
		}
	}
}

func TestFreeNamesAndEnvReads(t *testing.T) {
	n := scan(t, "a.ts", `function f(a) { const b = g(a, process.env.ONE); return { b, c, d: Deno.env.get("TWO") } }`).Body[0]
	var got []string
	for _, name := range n.Free() {
		got = append(got, name.Text)
	}
	for _, read := range n.EnvReads() {
		got = append(got, read.Name)
	}
	if diff := cmp.Diff([]string{"g", "process", "c", "Deno", "ONE", "TWO"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenCodeIsUsedAsFarAsItGoes(t *testing.T) {
	file := scan(t, "a.ts", "export const a = 1;\nconst = = ;\nexport function b() {}\n")
	if len(file.Exports) != 2 || len(file.Broken) == 0 {
		t.Errorf("exports %v, broken %v", file.Exports, file.Broken)
	}
}

func TestLimits(t *testing.T) {
	deep := strings.Repeat("(", 100_000) + "x" + strings.Repeat(")", 100_000)
	if len(scan(t, "a.ts", deep).Broken) == 0 {
		t.Error("nesting past the limit is not reported")
	}
	if _, err := Scan("a.js", strings.Repeat("a();", maxSize)); err == nil {
		t.Error("a file past the size limit is accepted")
	}
	if _, err := Scan("a.js", strings.Repeat("a();", 20_000)); err == nil {
		t.Error("a minified bundle is accepted")
	}
	scan(t, "a.js", "export const logo = '"+strings.Repeat("A", 100_000)+"';")
}

// A file this large takes several slices of parsing time.
func TestALongParseIsTakenUpAgain(t *testing.T) {
	const lines = 100_000
	if file := scan(t, "a.ts", strings.Repeat("a(b, [c.d]);\n", lines)); len(file.Body) != lines || len(file.Broken) > 0 {
		t.Errorf("got %d statements, and %d broken parts", len(file.Body), len(file.Broken))
	}
}

func TestAnyTextGivesNodesInsideIt(t *testing.T) {
	tokens := strings.Fields("export default import from class function async const if else try catch for of a b.c ( ) { } [ ] , ; : = => ... ? ` ${ ' \" \\ < > / </ <script> </script> --- é")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 40).Draw(t, "tokens"), " ")
		file, err := Scan("a"+rapid.SampledFrom(extensions).Draw(t, "extension"), text)
		if err != nil {
			t.Fatal(err)
		}
		for _, statement := range file.Body {
			statement.Free()
			statement.Walk(func(n *script.Node) bool {
				if n.Start > n.End || int(n.End) > len(text) {
					t.Fatalf("%s lies at %v", show(n), n.Range)
				}
				return true
			})
		}
	})
}
