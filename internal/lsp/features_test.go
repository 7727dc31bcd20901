package lsp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	first  = "supabase/migrations/001_notes.sql"
	second = "supabase/migrations/002_protect.sql"

	createNotes = "/* 😀 */ create table notes (\n  id int, user_id uuid references auth.users);\n"
	protect     = "alter table notes enable row level security;\ncreate policy own on notes to authenticated using (user_id = auth.uid());\n"
	query       = `import { createClient } from "@supabase/supabase-js";
const db = createClient(process.env.URL, process.env.NEXT_PUBLIC_SUPABASE_ANON_KEY);
export const list = () => db.from("notes").select();
`
	openNotes = "-- " + first + " --\n" + createNotes + "-- lib/notes.ts --\n" + query
)

func TestAnUnsavedBufferMendsAnotherFile(t *testing.T) {
	c := start(t, newFolder(t, openNotes))
	c.expect(first, "rls-disabled", true)
	if got, want := c.shown[c.uri(first)][0].Range, (textRange{position{0, 9}, position{0, 29}}); got != want {
		t.Errorf("got the range %v, want %v in UTF-16", got, want)
	}
	c.open(second, protect)
	c.expect(first, "rls-disabled", false)
	c.edit(second, &textRange{position{0, 18}, position{0, 24}}, "disable")
	c.expect(second, "rls-disabled", true)
	c.notify("textDocument/didClose", object{"textDocument": object{"uri": c.uri(second)}})
	c.expect(second, "rls-disabled", false)
	c.expect(first, "rls-disabled", true)
}

func TestEditsInCode(t *testing.T) {
	c := start(t, newFolder(t, openNotes))
	c.open("lib/notes.ts", strings.Replace(query, `"notes"`, `"note"`, 1))
	c.expect("lib/notes.ts", "unknown-table", true)
	c.edit("lib/notes.ts", nil, query)
	c.expect("lib/notes.ts", "unknown-table", false)
}

func TestAFloodOfBrokenEdits(t *testing.T) {
	c := start(t, newFolder(t, openNotes))
	c.open(second, "")
	c.open("lib/notes.ts", "")
	for range 10 {
		for i := range len(protect) + 1 {
			c.edit(second, nil, protect[:i])
			c.edit("lib/notes.ts", nil, query[:i])
		}
	}
	c.expect(first, "rls-disabled", false)
	c.expect(second, "migration-invalid", false)
}

func TestABrokenConfigKeepsTheFindings(t *testing.T) {
	c := start(t, newFolder(t, openNotes))
	c.settle()
	c.open("rlsvet.toml", "\n[severity]\nrls-disable = 'off'\n")
	c.expect("rlsvet.toml", "did you mean", true)
	c.expect(first, "rls-disabled", true)
	if line := c.shown[c.uri("rlsvet.toml")][0].Range.Start.Line; line != 2 {
		t.Errorf("got line %d", line)
	}
	c.edit("rlsvet.toml", &textRange{position{2, 11}, position{2, 11}}, "d")
	c.expect("rlsvet.toml", "", false)
	c.expect(first, "rls-disabled", false)
}

func TestABranchSwitchIsNoticed(t *testing.T) {
	root := newFolder(t, openNotes+"-- "+second+" --\n"+protect)
	git(t, root, "init", "-q")
	git(t, root, "add", first)
	git(t, root, "commit", "-qm", "open")
	git(t, root, "branch", "open")
	git(t, root, "add", "-A")
	git(t, root, "commit", "-qm", "closed")
	c := start(t, root)
	c.open(second, protect) // its buffer outlives the file
	c.expect(first, "rls-disabled", false)
	git(t, root, "checkout", "-q", "open")
	for !c.has(first, "rls-disabled") {
		c.next()
	}
	c.edit(second, nil, protect+"-- being written again")
	c.expect(first, "rls-disabled", false)
}

func TestBuffersOfIgnoredAndInertFiles(t *testing.T) {
	const key = "KEY=sb_secret_" + "Zq3vT8mKw1Lr5Yb7Nd2Hc9_Fj4Gs6Pu"
	root := newFolder(t, openNotes+"-- README.md --\n-- .gitignore --\n.env*\n.mcp.json\n-- .mcp.json --\n"+
		`{"mcpServers": {"supabase": {"url": "https://mcp.supabase.com/mcp"}}}`)
	git(t, root, "init", "-q")
	c := start(t, root)
	c.expect(".mcp.json", "mcp-writable", true)
	c.open(".mcp.json", "{}")
	c.expect(".mcp.json", "mcp-writable", false)
	c.open(".env.local", key)
	c.expect(".env.local", "secret-committed", false)
	c.open("README.md", "")
	c.settle()
	c.edit("README.md", nil, key)
	c.expect("README.md", "secret-committed", true)
}

func TestAnotherSpellingOfAFileClearsTheFirst(t *testing.T) {
	c := start(t, newFolder(t, openNotes))
	c.expect(first, "rls-disabled", true)
	other := strings.Replace(c.uri(first), "001_", "001%5F", 1)
	c.notify("textDocument/didOpen", object{"textDocument": object{"uri": other, "text": createNotes}})
	if c.expect(first, "", false); len(c.shown[other]) == 0 {
		t.Errorf("got %+v", c.shown)
	}
}

func TestTheEditorsSpellingOfTheRootIsKept(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(newFolder(t, openNotes), link); err != nil {
		t.Fatal(err)
	}
	c := start(t, link)
	c.expect(first, "rls-disabled", true)
	c.open(second, protect)
	c.expect(first, "rls-disabled", false)
}

func TestHoverAndDefinition(t *testing.T) {
	c := start(t, newFolder(t, openNotes))
	c.open(second, protect+"create function total() returns bigint language sql as $$ select count(*) from public.\"notes\" $$;\nselect total();")
	for _, mention := range []struct {
		file    string
		at      position
		says    string
		defined string
	}{
		{first, position{0, 22}, "| self | own rows |", first},
		{"lib/notes.ts", position{2, 37}, "| anon | no rows |", first},
		{second, position{2, 80}, "with 1 policy", first},
		{second, position{2, 88}, "with 1 policy", first},
		{second, position{3, 8}, "executed by anon, authenticated", second},
		{second, position{0, 2}, "", ""},
	} {
		var shown hover
		var places []location
		c.ask("hover", mention.file, mention.at, &shown)
		c.ask("definition", mention.file, mention.at, &places)
		if text := shown.Contents.Value; !strings.Contains(text, mention.says) || mention.says == "" && text != "" {
			t.Errorf("%+v: hover says %q", mention, text)
		}
		if (len(places) == 1) != (mention.defined != "") || len(places) == 1 && places[0].URI != c.uri(mention.defined) {
			t.Errorf("%+v: defined at %v", mention, places)
		}
	}
}

func TestCodeActionsOnADraft(t *testing.T) {
	c := start(t, newFolder(t, openNotes))
	c.open(first, createNotes)
	var actions []codeAction
	c.ask("codeAction", first, position{0, 12}, &actions)
	if len(actions) != 2 {
		t.Fatalf("got %+v, want the suggestion and the ignore", actions)
	}
	for _, action := range actions {
		c.edit(first, nil, createNotes)
		c.expect(first, "rls-disabled", true)
		edit := action.Edit.Changes[c.uri(first)][0]
		c.edit(first, &edit.Range, edit.NewText)
		c.expect(first, "rls-disabled", false)
		c.expect(first, "ignore-", false)
	}
}

// apply takes the first action at a place, and returns the new text.
func (c *client) apply(file, text string, at position) string {
	var actions []codeAction
	c.open(file, text)
	c.ask("codeAction", file, at, &actions)
	edit := actions[0].Edit.Changes[c.uri(file)][0]
	c.edit(file, &edit.Range, edit.NewText)
	offset := offsetOf(text, edit.Range.Start)
	return text[:offset] + edit.NewText + text[offset:]
}

func TestSuggestedSQLFollowsAStatementWithNoSemicolon(t *testing.T) {
	c := start(t, newFolder(t, openNotes))
	c.apply(first, strings.TrimSuffix(createNotes, ";\n")+" -- no end", position{0, 12})
	c.expect(first, "migration-invalid", false)
	c.expect(first, "rls-disabled", false)
}

func TestAnIgnoreStaysOutOfStrings(t *testing.T) {
	const file, columns = "lib/notes.ts", "select(`\n  id,\n  nome\n`)"
	c := start(t, newFolder(t, openNotes))
	if text := c.apply(file, strings.Replace(query, "select()", columns, 1), position{4, 3}); !strings.Contains(text, columns) {
		t.Errorf("the query was changed:\n%s", text)
	}
	c.expect(file, "unknown-column", false)
	c.expect(file, "ignore-", false)
}

func TestAnIgnoreInMarkupIsNoText(t *testing.T) {
	const file, call = "lib/view.tsx", `(await db.from("note").select()).count`
	c := start(t, newFolder(t, openNotes))
	for _, line := range []string{"{" + call + "}", "total: {" + call + "}", "<b title={" + call + "} />"} {
		if text := c.apply(file, query+"export const View = async () => <p>\n"+line+"\n</p>;", position{4, 0}); strings.Contains(text, "// rlsvet") {
			t.Errorf("the comment is text on the page:\n%s", text)
		}
		c.expect(file, "unknown-table", false)
		c.expect(file, "ignore-", false)
	}
}

func TestACommittedMigrationIsMendedInANewOne(t *testing.T) {
	root := newFolder(t, openNotes)
	git(t, root, "init", "-q")
	git(t, root, "add", "-A")
	git(t, root, "commit", "-qm", "open")
	c := start(t, root)
	var actions []struct {
		Edit struct{ DocumentChanges []json.RawMessage }
	}
	c.ask("codeAction", first, position{0, 12}, &actions)
	var written documentEdit
	if err := json.Unmarshal(actions[0].Edit.DocumentChanges[1], &written); err != nil {
		t.Fatal(err)
	}
	const want = "supabase/migrations/002_fix_rls_disabled.sql"
	if written.TextDocument.URI != c.uri(want) {
		t.Fatalf("got %s", written.TextDocument.URI)
	}
	c.open(want, written.Edits[0].NewText)
	c.expect(first, "rls-disabled", false)
}
