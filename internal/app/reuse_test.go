package app

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/tsscan"
)

// editAtRandom changes one source file, or brings one back as it first was.
func editAtRandom(r *rand.Rand, files, original map[string]string) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(original)), func(name string) bool { return !tsscan.Handles(name) })
	name := names[r.IntN(len(names))]
	lines := strings.SplitAfter(files[name], "\n")
	i, kind := r.IntN(len(lines)), r.IntN(9)
	switch kind {
	case 0:
		delete(files, name)
		return "removed " + name
	case 1, 2:
		lines = []string{original[name]}
	case 3:
		lines[i] = "// a comment\n" + lines[i]
	case 4:
		lines[i] = strings.Replace(lines[i], " ", "  ", 1+r.IntN(5))
	case 5:
		lines[i] = ""
	case 6:
		others := strings.SplitAfter(original[names[r.IntN(len(names))]], "\n")
		lines[i] += others[r.IntN(len(others))]
	case 7:
		j := r.IntN(len(lines))
		lines[i], lines[j] = lines[j], lines[i]
	case 8:
		lines[i] = strings.NewReplacer("await ", "void  ", "(!", "( ", "export ", "", "SERVICE_ROLE", "ANON", "return ", "").Replace(lines[i])
	}
	files[name] = strings.Join(lines, "")
	return fmt.Sprintf("edit %d at %s:%d", kind, name, i+1)
}

func buildWith(t *testing.T, store *cache.Cache, files map[string]string) *Model {
	in := inputOf(files)
	in.Tree.Cache, in.Layout = store, cache.KeyOf(in.Tree.Paths()...)
	model, err := Build(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func compareOverEdits(t *testing.T, original map[string]string, steps int) {
	r, store, files := rand.New(rand.NewPCG(3, uint64(len(original)))), cache.InMemory(), maps.Clone(original)
	for step, edit := 0, "no edit"; step < steps; step, edit = step+1, editAtRandom(r, files, original) {
		want, got := buildWith(t, nil, files), buildWith(t, store, files)
		want.Files, want.Modules, got.Files, got.Modules = nil, nil, nil, nil
		if !reflect.DeepEqual(want, got) {
			t.Fatalf("step %d, after %s:\n%s", step, edit, cmp.Diff(want, got))
		}
	}
}

func TestReuseChangesNoModel(t *testing.T) {
	archives, _ := filepath.Glob("../../testdata/rules/route-unguarded/*.txtar")
	if len(archives) == 0 {
		t.Fatal("found no projects")
	}
	for _, archive := range append(archives, "testdata/calls.txtar") {
		t.Run(filepath.Base(archive), func(t *testing.T) { compareOverEdits(t, readArchive(t, archive), 25) })
	}
}

func TestAnEditRepeatsOnlyTheJobsThatReadIt(t *testing.T) {
	files := map[string]string{
		"admin.ts":       adminModule,
		"data.ts":        `import { admin } from "./admin"; export function notes() { return admin.from("notes").select(); } export const plans = () => admin.from("plans").select();`,
		"app/a/route.ts": `import { notes } from "../../data"; export const GET = () => notes();`,
		"app/b/route.ts": `import { plans } from "../../data"; export const GET = () => plans();`,
	}
	store := cache.InMemory()
	buildWith(t, store, files)
	files["data.ts"] = "export const added = 1;\n" + strings.Replace(files["data.ts"], `"notes"`, `"all_notes"`, 1)
	model := buildWith(t, store, files)
	if diff := cmp.Diff([]string{"admin.ts", "app/a/route.ts", "data.ts"}, loaded(model)); diff != "" {
		t.Error(diff)
	}
	if at := model.Entries[1].Uses[0].Call.At; files[at.File][at.Start:at.End] != `admin.from("plans").select()` {
		t.Errorf("the call that was reused lies at %v", at)
	}
}
