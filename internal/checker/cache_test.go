package checker_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/checker"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/synthetic"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// swaps change a meaning in whichever file has either text.
var swaps = [][2]string{
	{"enable row level", "disable row level"}, {"user_id = auth.uid()", "user_id is not null"}, {"security definer", "security invoker"},
	{"SUPABASE_SERVICE_ROLE_KEY", "SUPABASE_ANON_KEY"}, {"await requireMember", "void requireMember"}, {`"id, title"`, `"id, heading"`},
	{`if (!data) throw`, `if (data) throw`}, {`["./*"]`, `["./lib/*"]`}, {`"use client";`, `"use client"; import { admin } from "@/lib/db"; admin.rpc("titles_0");`},
	{"create policy p", "-- rlsvet-ignore policy-always-true: meant\ncreate policy q"}, {"export", "\n\nexport"}, {"create table", "create tabel"},
}

// extras come and go.
var extras = map[string]string{
	"rlsvet.toml":                       "[public]\ntables = ['t*']\nroutes = ['/api/r0']\n",
	"supabase/config.toml":              "[api]\nauto_expose_new_tables = false\n",
	"supabase/migrations/1_early.sql":   "create table early (user_id uuid);",
	"supabase/migrations/3_rename.sql":  "alter table t0 rename column title to heading;",
	"supabase/migrations/4_disable.sql": "alter table t1 disable row level security;",
	"notes.md":                          "sb_secret_" + strings.Repeat("k3Xq9", 6),
	"lib/db.tsx":                        "export const admin = null;",
	"middleware.ts":                     `import { requireMember } from "./lib/db"; export async function middleware(r) { await requireMember(r, "") }`,
}

func edit(r *rand.Rand, files map[string]string) {
	if r.IntN(3) == 0 {
		name := slices.Sorted(maps.Keys(extras))[r.IntN(len(extras))]
		if _, present := files[name]; present {
			delete(files, name)
		} else {
			files[name] = extras[name]
		}
		return
	}
	for names := slices.Sorted(maps.Keys(files)); ; {
		name, swap, from := names[r.IntN(len(names))], swaps[r.IntN(len(swaps))], r.IntN(2)
		if strings.Contains(files[name], swap[from]) {
			files[name] = strings.Replace(files[name], swap[from], swap[1-from], 1)
			return
		}
	}
}

func git(t *testing.T, dir string, args ...string) {
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	for name := range extras {
		_ = os.Remove(filepath.Join(dir, name)) // most are not there
	}
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCacheChangesNoOutput(t *testing.T) {
	t.Setenv(cache.DirVariable, t.TempDir())
	dir, r, memory := t.TempDir(), rand.New(rand.NewPCG(7, 1)), cache.InMemory()
	files := synthetic.Project(synthetic.Size{Migrations: 3, Tables: 3, Policies: 9, SourceFiles: 9})
	git(t, dir, "init")
	check := func(store *cache.Cache, staged bool) string {
		defer store.Flush()
		outcome, err := checker.Run(t.Context(), &workspace.Workspace{Root: dir, Start: ".", InGit: true, Cache: store}, checker.Options{Staged: staged})
		var text strings.Builder
		if err == nil {
			err = report.JSON(&text, []report.Document{report.Locate(outcome.All, "."), report.Locate(outcome.New, ".")})
		}
		return fmt.Sprint(&text, err)
	}
	distinct := map[string]bool{}
	for step := range 80 {
		write(t, dir, files)
		staged := r.IntN(3) > 0
		if staged {
			git(t, dir, "add", "--all")
		}
		want := check(nil, staged)
		for _, store := range []*cache.Cache{cache.Open(dir), memory} {
			if diff := cmp.Diff(want, check(store, staged)); diff != "" {
				t.Fatalf("step %d: %s", step, diff)
			}
		}
		if distinct[want] = true; staged && r.IntN(2) == 0 {
			git(t, dir, "commit", "--allow-empty", "--message", "step")
		}
		edit(r, files)
	}
	if len(distinct) < 40 {
		t.Errorf("the edits gave only %d different reports", len(distinct))
	}
}
