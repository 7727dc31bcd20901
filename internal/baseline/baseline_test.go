package baseline

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// version1 is what testdata/version1.json holds. Every later release must read that file whole.
func version1() Baseline {
	route := finding.Finding{
		Rule: finding.QueryUnscoped, Severity: finding.Warning, At: source.Span{File: "app/[id]/route.ts"},
		Identity: finding.Identity{Project: "supabase", Object: "public.f", Signature: "uuid", EntryPoint: "/[id]", Method: "GET", Operation: "rpc", Detail: "<x>"},
	}
	return Baseline{{
		Rule: finding.PolicyAnyUser, Severity: finding.Error, Reach: finding.ReachAllRows, At: source.Span{File: "supabase/migrations/1_a.sql"},
		Identity: finding.Identity{Project: "supabase", Object: "public.t", Policy: `"é"`, Callers: []string{"anon", "stranger"}, Commands: []string{"select"}},
	}, route, route}
}

func TestReadsAndWritesVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	got, err := decode(string(data))
	if err != nil {
		t.Fatal(err)
	}
	b := version1()
	if diff := cmp.Diff(b, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(string(data), string(Baseline{b[1], b[0], b[2]}.Encode())); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenFiles(t *testing.T) {
	for text, want := range map[string]string{
		"{\n<<<<<<< HEAD\n":                      "merge conflict",
		"{\n\"version\": 1,,}":                   "line 2",
		`[]`:                                     `no "version"`,
		`{"version": 2, "findings": 7}`:          "upgrade rlsvet",
		"{\"version\": 1,\n\"findings\": [7]}":   "line 2: findings cannot be a JSON number",
		`{"version": 1, "findings": [{}]}`:       "entry 1: it names no rule",
		entryWith(`"severity": "bad"`):           `unknown severity "bad"`,
		entryWith(`"count": 1000000000`):         `"count" must be`,
		entryWith(`"rows": "most", /* why? */ `): `"rows" is "most"`,
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestCountsAreBounded(t *testing.T) {
	text := `{"version": 1, "findings": [` + strings.Repeat(`{"rule": "anon-grant", "severity": "note", "count": 10000},`, 1000) + `]}`
	if _, err := decode(text); err == nil || !strings.Contains(err.Error(), "more than the limit") {
		t.Errorf("got %v", err)
	}
}

// FuzzDecode holds that whatever is read can be written, and accepts the same findings afterwards.
func FuzzDecode(f *testing.F) {
	f.Add(string(version1().Encode()))
	f.Add(entryWith(`"count": 3, "callers": ["b", "a"], /* why? */`))
	f.Fuzz(func(t *testing.T, text string) {
		b, err := decode(text)
		if err != nil || len(b) > 100 {
			return
		}
		again, err := decode(string(b.Encode()))
		if err != nil || len(again) != len(b) || len(finding.Since(again, b)) > 0 {
			t.Errorf("%v came back as %v, %v", b, again, err)
		}
	})
}

func entryWith(field string) string {
	return `{"version": 1, "findings": [{"rule": "anon-grant", "severity": "note", ` + field + `}]}`
}

func TestPruneTightensAndAcceptsNothing(t *testing.T) {
	b := version1()
	narrower, worse, added := b[0], b[1], b[0]
	narrower.Callers, worse.Severity, added.Object = []string{"stranger"}, finding.Error, "public.new"

	got := b.Prune([]finding.Finding{narrower, worse, added}, func(finding.Finding) bool { return true })
	if diff := cmp.Diff(Baseline{narrower, b[1]}, got); diff != "" {
		t.Error(diff)
	}
}
