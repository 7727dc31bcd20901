package lint_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/lint"
	"github.com/rlsvet/rlsvet/sqlparse"
)

// TestReuseChangesNoFinding edits the files of every rule's tests at random,
// and compares each report with one that reuses the answers of the run before.
// RLSVET_REUSE_DIR names a project to edit, in memory, in their place.
func TestReuseChangesNoFinding(t *testing.T) {
	if dir := os.Getenv("RLSVET_REUSE_DIR"); dir != "" {
		editAndCompare(t, listing.Walk(os.DirFS(dir), listing.Options{}), rand.Uint64(), 12)
		return
	}
	eachArchive(t, "../testdata/rules/*/*.txtar", func(t *testing.T, file string, archive *txtar.Archive) {
		editAndCompare(t, listing.Walk(filesOf(archive), listing.Options{}), uint64(crc32.ChecksumIEEE([]byte(file))), 7)
	})
}

func editAndCompare(t *testing.T, original *source.Tree, seed uint64, steps int) {
	e, memory := editor{Rand: rand.New(rand.NewPCG(seed, 1)), texts: map[string]string{}}, cache.InMemory()
	judge := func(store *cache.Cache) string {
		defer store.Flush()
		tree := original.With(maps.Clone(e.texts))
		tree.Cache = store
		result, err := analysis.Run(t.Context(), tree, analysis.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		if err := report.JSON(&text, []report.Document{report.Locate(lint.Judge(result), ".")}); err != nil {
			t.Fatal(err)
		}
		e.Unit = slices.MaxFunc(result.Units, func(a, b *analysis.Unit) int { return len(a.Project.Migrations) - len(b.Project.Migrations) })
		return text.String()
	}
	judge(memory)
	for step := 0; step < steps && (e.SchemaKnown() || len(e.Sources) > 0); step++ {
		edit := e.edit()
		if diff := cmp.Diff(strings.Split(judge(nil), "\n"), strings.Split(judge(memory), "\n")); diff != "" {
			t.Fatalf("seed %d, step %d, after %s: -afresh +reused\n%s", seed, step, edit, diff)
		}
	}
}

// An editor changes the files of a project.
type editor struct {
	*rand.Rand
	*analysis.Unit
	texts map[string]string
}

func oneOf[T any](e *editor, items ...T) T { return items[e.IntN(len(items))] }

// edit says what it did.
func (e *editor) edit() string {
	if len(e.Sources) > 0 && (!e.SchemaKnown() || e.IntN(2) == 0) {
		return e.editCode()
	}
	return e.editSQL()
}

// editCode drops a line, moves it down, changes it or puts another before it.
func (e *editor) editCode() string {
	linesOf := func(file string) []string {
		text, _ := e.Tree.Text(file)
		return strings.SplitAfter(text, "\n")
	}
	file := oneOf(e, e.Sources...)
	lines := linesOf(file)
	i := e.IntN(len(lines))
	changed := strings.NewReplacer(".select(", ".update(", ".insert(", ".upsert(", "_id", "_key", "SERVICE_ROLE", "ANON", "ANON", "SERVICE_ROLE",
		"use client", "use server", "use server", "use client", "from ", "from x").Replace(lines[i])
	lines[i] = oneOf(e, "", "\n"+lines[i], changed, changed, oneOf(e, linesOf(oneOf(e, e.Sources...))...)+lines[i])
	e.texts[file] = strings.Join(lines, "")
	return fmt.Sprintf("putting %q at %s:%d", lines[i], file, i+1)
}

// editSQL drops, repeats or moves a statement, or adds one at the end.
func (e *editor) editSQL() string {
	file, last := oneOf(e, e.Project.Migrations...).Path, e.Project.Migrations[len(e.Project.Migrations)-1].Path
	text, _ := e.Tree.Text(file)
	statements, added := slices.Collect(sqlparse.Statements(text)), e.newStatement()
	if len(statements) > 0 && e.IntN(2) == 0 {
		s := oneOf(e, statements...)
		if added = text[s.Start:s.End]; e.IntN(3) > 0 {
			instead := oneOf(e, "", "", "\n\n"+added, "create table shifts_ids (); "+added)
			e.texts[file] = text[:s.Start] + instead + text[s.End:]
			return fmt.Sprintf("putting %q for %q in %s", instead, added, file)
		}
	}
	text, _ = e.Tree.Text(last)
	e.texts[last] = text + "\n;" + added + ";"
	return "adding " + added
}

func (e *editor) newStatement() string {
	functions := lists.Filter(e.Catalog.SortedFunctions(), func(f *catalog.Function) bool { return f.Origin == catalog.FromProject })
	if len(functions) > 0 && e.IntN(3) == 0 {
		return e.changeOfFunction(oneOf(e, functions...))
	}
	if tables := lists.Filter(e.Access.Relations(), func(r *catalog.Relation) bool { return len(r.Columns) > 0 }); len(tables) > 0 {
		return e.changeOfTable(oneOf(e, tables...))
	}
	return "create table notes (user_id uuid, role text)"
}

func (e *editor) changeOfFunction(f *catalog.Function) string {
	name := sqlast.Quoted(f.Name) + "(" + f.Signature() + ")"
	text, _ := e.Tree.Text(f.DefinedAt.File)
	definition := text[f.DefinedAt.Start:f.DefinedAt.End]
	return oneOf(e,
		"revoke all on function "+name+" from "+oneOf(e, "public", "anon", "public, anon", "public, anon, authenticated"),
		"grant execute on function "+name+" to anon",
		"alter function "+name+" security "+oneOf(e, "definer", "invoker"),
		"alter function "+name+" rename to renamed",
		strings.NewReplacer("create function", "create or replace function", "= auth.uid()", "is not null", "raise exception", "raise notice",
			"RAISE EXCEPTION", "RAISE NOTICE", " and ", " or ", " AND ", " OR ").Replace(definition),
	)
}

func (e *editor) changeOfTable(r *catalog.Relation) string {
	name, column := sqlast.Quoted(r.Name), sqlast.QuoteIdent(oneOf(e, r.Columns...).Name)
	command, role := oneOf(e, "select", "insert", "update", "all"), oneOf(e, "anon", "authenticated", "public")
	other := fmt.Sprintf("%s_%d", oneOf(e, "a", "z"), e.IntN(1000))
	changes := []string{
		fmt.Sprintf("grant %s on %s to %s", command, name, role),
		fmt.Sprintf("revoke %s on %s from %s", command, name, role),
		fmt.Sprintf("revoke update (%s) on %s from %s", column, name, role),
		fmt.Sprintf("alter table %s %s row level security", name, oneOf(e, "enable", "disable")),
		fmt.Sprintf("alter table %s rename %s to %s", name, column, oneOf(e, "role", "user_id", "org_id", "api_key", other)),
		fmt.Sprintf("alter table %s add %s", name, oneOf(e, "is_admin boolean", "email text", "owner_id uuid references auth.users")),
		fmt.Sprintf("alter table %s rename to %s", name, other),
		fmt.Sprintf("drop policy if exists missing on %s", name),
		fmt.Sprintf("create policy %s on %s for %s using (%s)", other, name, oneOf(e, "select", "update", "all"),
			oneOf(e, "true", column+"::text = auth.uid()::text", "auth.uid() is not null", "exists (select from "+name+")")),
		fmt.Sprintf("create table %[1]s_members (parent_id uuid references %[2]s, user_id uuid references auth.users, role text);"+
			"alter table %[1]s_members enable row level security;"+
			"create policy trusting on %[1]s_members using (exists (select from %[2]s t where t.%[3]s::text = auth.uid()::text and t.%[4]s::text = 'admin'))",
			other, name, column, sqlast.QuoteIdent(oneOf(e, r.Columns...).Name)),
	}
	if len(r.Policies) > 0 {
		changes = append(changes, fmt.Sprintf("drop policy %s on %s", sqlast.QuoteIdent(oneOf(e, r.Policies...).Name), name))
	}
	return oneOf(e, changes...)
}
