package finding

import (
	"testing"

	"github.com/rlsvet/rlsvet/internal/source"
)

func sample(change func(*Finding)) Finding {
	f := Finding{
		Rule: PolicyAnyUser, Severity: Warning, Reach: ReachSomeRows, At: source.Span{File: "a.ts", Start: 5}, Message: "one",
		Identity: Identity{Object: "public.t", EntryPoint: "a.ts#act", Callers: []string{"stranger"}, Commands: []string{"select", "update"}},
	}
	change(&f)
	return f
}

// Users store fingerprints, in code scanning and in scripts.
func TestFingerprintIsStable(t *testing.T) {
	moved := sample(func(f *Finding) { f.At.Start, f.Message, f.Commands = 9, "two", []string{"update", "select"} })
	for _, f := range []Finding{sample(func(*Finding) {}), moved} {
		if got := f.Fingerprint(); got != "c0b40948b76b7793a62aa2043e929239" {
			t.Errorf("got %s", got)
		}
	}
}

func TestSince(t *testing.T) {
	known := []Finding{sample(func(*Finding) {})}
	for name, test := range map[string]struct {
		change func(*Finding)
		isNew  bool
	}{
		"moved and reworded":    {func(f *Finding) { f.At.Start, f.Message = 9, "two" }, false},
		"moved to another file": {func(f *Finding) { f.At.File, f.EntryPoint = "b.ts", "b.ts#act" }, false},
		"partly mended":         {func(f *Finding) { f.Commands, f.Severity = []string{"select"}, Note }, false},
		"more severe":           {func(f *Finding) { f.Severity = Error }, true},
		"more rows":             {func(f *Finding) { f.Reach = ReachAllRows }, true},
		"another caller":        {func(f *Finding) { f.Callers = []string{"anon", "stranger"} }, true},
		"another command":       {func(f *Finding) { f.Commands = []string{"delete"} }, true},
		"another policy":        {func(f *Finding) { f.Policy = "p" }, true},
		"another project":       {func(f *Finding) { f.Project = "b/supabase" }, true},
	} {
		if isNew := len(Since(known, []Finding{sample(test.change)})) == 1; isNew != test.isNew {
			t.Errorf("%s: new = %v", name, isNew)
		}
	}
}

func TestSinceReportsTheCopyThatWasAdded(t *testing.T) {
	old, added := sample(func(*Finding) {}), sample(func(f *Finding) { f.At.Start = 1 })
	if got := Since([]Finding{old}, []Finding{added, old}); len(got) != 1 || got[0].At != added.At {
		t.Errorf("got %v", got)
	}
}
