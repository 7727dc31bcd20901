package app

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/rlsvet/rlsvet/internal/codec"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/tsscan"
)

func inputOf(files map[string]string) Input {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	tree := source.NewTree(fsys, slices.Collect(maps.Keys(files)))
	return Input{Tree: tree, Sources: slices.DeleteFunc(slices.Clone(tree.Paths()), func(name string) bool { return !tsscan.Handles(name) })}
}

type failer interface{ Fatal(...any) }

func build(t failer, files map[string]string) *Model {
	model, err := Build(context.Background(), inputOf(files))
	if err != nil {
		t.Fatal(err)
	}
	for _, gap := range model.Gaps {
		if strings.Contains(gap.Reason, internalError) {
			t.Fatal(gap)
		}
	}
	return model
}

func readArchive(t *testing.T, name string) map[string]string {
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func describe(c *Call) string {
	words := []string{c.Operation}
	if c.Object.Name != "" {
		words = append(words, c.Object.String())
	}
	if c.Bucket != "" {
		words = append(words, c.Bucket)
	}
	if c.SQL != nil {
		words = append(words, strings.ReplaceAll(c.SQL.Value, Hole, "?"))
	}
	for _, column := range slices.Concat(c.Columns, c.Filters) {
		words = append(words, column.Value)
	}
	if c.MoreColumns {
		words = append(words, "...")
	}
	var roles []string
	for _, client := range c.Clients {
		roles = append(roles, client.Role.String())
	}
	return fmt.Sprintf("%s as %v", strings.Join(words, " "), slices.Sorted(slices.Values(roles)))
}

var wantCall = regexp.MustCompile(`// (call|gap) (.*)`)

// TestCalls compares the calls and gaps with the comments "call A; B" and "gap WORD" on their lines.
func TestCalls(t *testing.T) {
	files := readArchive(t, "testdata/calls.txtar")
	want, got := map[string]string{}, map[string]string{}
	for name, text := range files {
		for i, line := range strings.Split(text, "\n") {
			for part := range strings.SplitSeq(strings.ReplaceAll(line, " // ", "\n// "), "\n") {
				if m := wantCall.FindStringSubmatch(part); m != nil {
					want[fmt.Sprintf("%s %s:%d", m[1], name, i+1)] = m[2]
				}
			}
		}
	}
	model, tree := build(t, files), inputOf(files).Tree
	key := func(kind string, at source.Span) string {
		return fmt.Sprintf("%s %s:%d", kind, at.File, tree.Position(at.File, at.Start).Line)
	}
	for _, call := range model.Calls {
		got[key("call", call.At)] = strings.TrimPrefix(got[key("call", call.At)]+"; "+describe(call), "; ")
	}
	for _, gap := range model.Gaps {
		k := key("gap", gap.At)
		if got[k] = gap.Reason; want[k] != "" && strings.Contains(gap.Reason, want[k]) {
			got[k] = want[k]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

const adminModule = `import { createClient } from "@supabase/supabase-js";
export const admin = createClient(process.env.SUPABASE_URL, process.env.SUPABASE_SECRET_KEY);`

func route(code string) map[string]string {
	return map[string]string{"admin.ts": adminModule, "app/route.ts": `import { admin } from "../admin";` + code}
}

func TestPathLeadsFromTheEntryToTheQuery(t *testing.T) {
	files := route(`const inner = () => admin.from("notes").delete(); function outer() { return inner(); } export const POST = async () => outer();`)
	var got []string
	for _, step := range build(t, files).Entries[0].Uses[0].Path {
		got = append(got, step.Message+" at "+files[step.At.File][step.At.Start:step.At.End])
	}
	if diff := cmp.Diff([]string{"calls outer at outer()", "calls inner at inner()"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRunawayCodeEnds(t *testing.T) {
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, "function f%d(x) { admin.rpc('a'); return f%d(x + x) + f%d([x, x]); }\n", i, i+1, i+1)
	}
	for name, code := range map[string]string{
		"recursion":          `function f(x) { return x ? g(x) : f(f(x)); } const g = (x) => f(x);`,
		"self-application":   `const f = () => ((h) => h(h))((h) => h(h));`,
		"endless loop":       `function f() { for (let i = 0; i < 1; ) while (Math.random()) {} }`,
		"import cycle":       `import { f } from "./a";`,
		"circular object":    `function f() { const o = {}; o.o = o; const l = [o]; l.push(l); return JSON.stringify({ ...o, l }); }`,
		"circular spread":    `function f(x) { const o = {}; o[x] = o; Object.assign(o, o, new Proxy({}, { get: (_, k) => o[k].z })); return o.y; }`,
		"circular class":     `class A extends B { x = new A(); static y = A.y; get z() { return this.z; } } class B extends A {} const f = () => new A().z;`,
		"circular constants": `const a = b, b = a, f = () => a.x.y;`,
		"doubling calls":     doubling.String() + `const f = (x) => f0(x);`,
		"deep nesting":       "const f = () => " + strings.Repeat("(\n", 20_000) + "1" + strings.Repeat(")", 20_000) + ";",
		"long chain":         "const f = () => 'a'" + strings.Repeat(" ||\n f", 20_000) + ";",
	} {
		t.Run(name, func(t *testing.T) {
			files := route(code + `export async function POST(request) { await admin.from("notes").delete(); return f(request.url); }`)
			files["app/a.ts"], files["app/b.ts"] = `export * from "./b"; export { f } from "./b";`, `export * from "./a";`
			if entries := build(t, files).Entries; len(entries) != 1 || len(entries[0].Uses) == 0 {
				t.Errorf("got the entries %v", entries)
			}
		})
	}
}

func loaded(model *Model) (files []string) {
	for name := range model.Files.(*parsedFiles).parsed.Range {
		files = append(files, name.(string))
	}
	slices.Sort(files)
	return files
}

func TestOnlyWhatIsReachedIsParsed(t *testing.T) {
	files := route(`import { used } from "../barrel"; export const GET = () => admin.from(used).select();`)
	files["barrel.ts"] = `export * from "./unused"; export * from "./used";`
	files["used.ts"], files["unused.ts"] = `export const used = "notes";`, `export const other = Array.from("x");`
	if diff := cmp.Diff([]string{"admin.ts", "app/route.ts", "barrel.ts", "used.ts"}, loaded(build(t, files))); diff != "" {
		t.Error(diff)
	}
}

func TestModelIsPlainData(t *testing.T) {
	model := build(t, readArchive(t, "testdata/calls.txtar"))
	data, err := codec.Encode(model)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := codec.Decode[*Model](data)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(model.Calls, decoded.Calls); diff != "" {
		t.Error(diff)
	}
}

// expression draws code that mixes the things which the machine models.
func expression(depth int) *rapid.Generator[string] {
	atoms := strings.Fields(`a b request admin null undefined 0 "notes" [] {} /x/ process.env.KEY this Promise Object JSON f missing`)
	forms := []string{
		"(%s)(%s)", "new (%s)(%s)", "(%s)[%s]", "[...%s, %s]", "({ ...%s, data: %s })", "(%s || %s)", "(%s === %s)", "(%s in %s)", "(%s + %s)",
		"((a = %s), (b = %s))", "(async (a, ...b) => { try { return await %s } catch (b) { throw %s } })", "`${%s}${%s}`", "(%s)`a${%s}`",
		"(() => { for (const { a } of %s) switch (a) { case %s: break } })()", "(class extends %s { a = %s })", "(({ a, ...b } = %s) => %s)()",
	}
	for method := range strings.FieldsSeq(`from select eq or match update rpc then catch map filter find some reduce join get set push split includes
		parse all entries fromEntries assign bind apply replace auth.getUser storage.from auth.admin.deleteUser`) {
		forms = append(forms, "(%s)."+method+"(%s)")
	}
	return rapid.Custom(func(t *rapid.T) string {
		if depth == 0 || rapid.IntRange(0, 4).Draw(t, "leaf") == 0 {
			return rapid.SampledFrom(atoms).Draw(t, "atom")
		}
		return fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), expression(depth-1).Draw(t, "left"), expression(depth-1).Draw(t, "right"))
	})
}

func TestAnyCodeGivesTheSameModelTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := route(fmt.Sprintf("let a, b; const f = %s; export async function GET(request) { return %s; }", expression(3).Draw(t, "f"), expression(5).Draw(t, "GET")))
		if diff := cmp.Diff(build(t, files).Entries, build(t, files).Entries); diff != "" {
			t.Fatal(diff)
		}
	})
}

func BenchmarkBuild(b *testing.B) {
	files := map[string]string{"admin.ts": adminModule}
	for i := range 500 {
		files[fmt.Sprintf("app/api/r%d/route.ts", i)] = `import { admin } from "../../../admin";
export async function GET(request) {
  const { data: { user } } = await admin.auth.getUser(request.headers.get("authorization"));
  if (!user) return new Response(null, { status: 401 });
  return Response.json(await admin.from("notes").select().eq("user_id", user.id));
}`
	}
	for b.Loop() {
		build(b, files)
	}
}
