package replay

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/sqlparse"
)

func statementsOf(script string) (all []string) {
	for s := range sqlparse.Statements(script) {
		all = append(all, script[s.Start:s.End])
	}
	return all
}

func onDisk(t testing.TB) *cache.Cache {
	t.Setenv("RLSVET_CACHE_DIR", t.TempDir())
	store := cache.Open(t.TempDir())
	t.Cleanup(store.Flush)
	return store
}

// TestResumingEqualsStartingAfresh grows a history by some files at a time.
func TestResumingEqualsStartingAfresh(t *testing.T) {
	scripts := slices.Concat(statementsOf(fixture(t, "setup.sql")), statementsOf(fixture(t, "refused.sql")), []string{
		"alter table notes rename author to writer", "alter schema app rename to moved", "drop table orgs cascade", "drop type mood cascade",
	})
	kept := onDisk(t)
	for n := len(scripts) % 17; n <= len(scripts); n += 17 {
		tree, p := projectOf(scripts[:n]...)
		want := run(t, tree, p)
		tree.Cache = kept
		kept.Flush()
		if _, done := newCheckpoints(tree, p, p.Migrations).latest(); done > max(0, n-17) || done <= n-17-mostUnsaved {
			t.Errorf("%d files resume after %d", n, done)
		}
		if diff := cmp.Diff(want, run(t, tree, p)); diff != "" {
			t.Fatalf("after %d files:\n%s", n, diff)
		}
	}
}

func TestCheckpointIsOnlyForTheSameHistory(t *testing.T) {
	kept := onDisk(t)
	resumesAfter := func(explicitGrants bool, scripts ...string) int {
		tree, p := projectOf(scripts...)
		tree.Cache, p.Settings.ExplicitGrants = kept, explicitGrants
		_, done := newCheckpoints(tree, p, p.Migrations).latest()
		run(t, tree, p)
		kept.Flush()
		return done
	}
	long := " --" + strings.Repeat("-", 1<<16)
	a, b, c := "create table a ()"+long, "create table b ()"+long, "create table c ()"+long
	got := []int{resumesAfter(false, a, b), resumesAfter(false, a, b), resumesAfter(false, a, c), resumesAfter(false, c, b), resumesAfter(true, a, b)}
	// A short file is run again rather than saved.
	got = append(got, resumesAfter(false, a, b, "select 1"), resumesAfter(false, a, b, "select 1"))
	if diff := cmp.Diff([]int{0, 2, 1, 0, 0, 2, 2}, got); diff != "" {
		t.Error(diff)
	}
}

func TestServerResumesTheLastFileAfterEditsToOtherFiles(t *testing.T) {
	kept := cache.InMemory()
	const a, b, c = "create table a ()", "create table b ()", "create table c ()"
	tree, p := projectOf(a, b)
	tree.Cache = kept
	first := run(t, tree, p)
	for range 3 {
		if kept.Flush(); run(t, tree, p) != first {
			t.Fatal("an unchanged history was replayed")
		}
	}
	tree, p = projectOf(a, c)
	want := run(t, tree, p)
	tree.Cache = kept
	if _, done := newCheckpoints(tree, p, p.Migrations).latest(); done != 1 {
		t.Errorf("it resumes after %d files", done)
	}
	if diff := cmp.Diff(want, run(t, tree, p)); diff != "" {
		t.Error(diff)
	}
}
