package lint_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

// A call that must fail blocks only where it may run. That can be told only of a
// project of some size, so these are not among the rules' small archives.
func TestFailingCallInIdleCode(t *testing.T) {
	const call = `db.from("notes").delete().eq("id", 1)`
	const library = `export function remove() { return ` + call + ` }`
	const hook = `export function useNotes() { const remove = () => ` + call + `; return { remove, size: 1 } }`
	for name, c := range map[string]struct {
		file, code, main, barrel string
		others                   int
		want                     string
	}{
		"imported and called":     {"src/lib/notes.ts", library, `import { remove } from "./lib/notes"; remove()`, "", 20, "error"},
		"never imported":          {"src/lib/notes.ts", library, "", "", 20, "warning (unless remove stays unused)"},
		"imported but not called": {"src/lib/notes.ts", library, `import { remove } from "./lib/notes"`, "", 20, "warning (unless remove stays unused)"},
		"project has just begun":  {"src/lib/notes.ts", library, "", "", 0, "error"},
		"through a barrel":        {"src/lib/notes.ts", library, `import { remove } from "./lib"; remove()`, `export * from "./notes"`, 20, "error"},
		"only a barrel":           {"src/lib/notes.ts", library, "", `export * from "./notes"`, 20, "warning (unless remove stays unused)"},
		"by an unknown alias":     {"src/lib/notes.ts", library, `import { remove } from "~/lib/notes"; remove()`, "", 20, "error"},
		"loaded lazily":           {"src/lib/notes.ts", library, `import("./lib/notes").then(go)`, "", 20, "error"},
		"a framework's file":      {"src/pages/notes.ts", library, "", "", 20, "error"},
		"taken from a hook":       {"src/hooks/notes.ts", hook, `import { useNotes } from "./hooks/notes"; useNotes().remove()`, "", 20, "error"},
		"left in a hook":          {"src/hooks/notes.ts", hook, `import { useNotes } from "./hooks/notes"; useNotes().size`, "", 20, "warning (unless remove stays unused)"},
		"an action that is used":  {"src/app/actions.ts", library, `import { remove } from "./app/actions"; remove()`, "", 20, "error"},
		"an idle action":          {"src/app/actions.ts", library, "", "", 20, "warning (unless remove stays unused)"},
		"a package's export":      {"packages/db/index.ts", library, `import { remove } from "../packages/db"; remove()`, "", 20, "error"},
		"left in a package":       {"packages/db/index.ts", library, `import { other } from "../packages/db"; other()`, "", 20, "warning (unless remove stays unused)"},
		"a package for others":    {"packages/db/index.ts", library, "", "", 20, "error"},
		"a script":                {"scripts/seed.ts", call, "", "", 0, "warning (unless this script has done its job)"},
		"a repair":                {"scripts/fix-notes.ts", call, "", "", 0, "note (unless this code has done its job)"},
		"a page called archive":   {"src/pages/archive/list.ts", library, "", "", 0, "error"},
		"a test of the policies":  {"scripts/test-rls.ts", call, "", "", 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{}
			put := func(file, text string) { files[file] = &fstest.MapFile{Data: []byte(text)} }
			put("supabase/migrations/001_init.sql", "create table notes (id int primary key); alter table notes enable row level security;")
			put(c.file, `import { createClient } from "@supabase/supabase-js"; const db = createClient(url, process.env.SUPABASE_ANON_KEY);`+c.code)
			put("src/main.ts", c.main)
			put("src/lib/index.ts", c.barrel)
			for i := range c.others {
				put(fmt.Sprintf("src/other%d.ts", i), "export {}")
			}
			got := ""
			for _, f := range check(t, files).Findings {
				if _, caveat, _ := strings.Cut(f.Message, "public.notes"); f.Rule == "query-denied" {
					got += f.Severity + caveat
				}
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestUnguardedActionThatNothingUses(t *testing.T) {
	for page, want := range map[string]string{
		`import { remove } from "./actions"; export default () => <form action={remove} />`: "error",
		`export default () => <form />`: "warning",
	} {
		files := fstest.MapFS{
			"package.json": {Data: []byte(`{"dependencies": {"next": "15"}}`)},
			"app/page.tsx": {Data: []byte(page)},
			"app/actions.ts": {Data: []byte(`"use server"; import { createClient } from "@supabase/supabase-js";
				export async function remove(id) { await createClient(url, process.env.SUPABASE_SECRET_KEY).auth.admin.deleteUser(id) }`)},
		}
		for i := range 20 {
			files[fmt.Sprintf("app/other%d.ts", i)] = &fstest.MapFile{Data: []byte("export {}")}
		}
		got := ""
		for _, f := range check(t, files).Findings {
			if f.Rule == "route-unguarded" {
				got += f.Severity
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", page, got, want)
		}
	}
}
