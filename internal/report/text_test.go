package report_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
)

const sql = "create table 表 (id int);\r\n\tgrant all on a to anon; grant all on b to anon;\n"

func at(text string) source.Span {
	start := strings.Index(sql, text)
	return source.Span{File: "db/1.sql", Start: start, End: start + len(text)}
}

func sample() *finding.Report {
	r := &finding.Report{
		Tree:    source.NewTree(fstest.MapFS{"db/1.sql": {Data: []byte(sql)}}, nil),
		Checked: finding.Counts{Projects: 1, Migrations: 1, Tables: 3},
		Gaps:    []finding.Gap{{At: at("grant all on b"), Reason: "it depends on data"}},
		Findings: []finding.Finding{
			{Rule: finding.PolicyOverlap, Severity: finding.Note, At: at("grant"), Message: "A note", Help: "unseen"},
			{
				Rule: finding.RLSDisabled, Severity: finding.Error, At: at("表 (id int)"), Message: "表 is open,\n 100%", Help: "close it",
				SuggestedSQL: "alter 1;\nalter 2;", Related: []finding.Place{{At: at("grant"), Message: "granted here"}},
			},
		},
	}
	for _, table := range []string{"a", "b", "c"} {
		r.Findings = append(r.Findings, finding.Finding{
			Rule: finding.AnonGrant, Severity: finding.Warning, At: at("grant all on b to anon"), Message: table + " is granted",
			Fold: "tables are granted to anon", Identity: finding.Identity{Object: table},
		})
	}
	r.Sort()
	return r
}

func TestText(t *testing.T) {
	var got strings.Builder
	if err := report.Text(&got, sample(), report.TextOptions{Dir: "app"}); err != nil {
		t.Fatal(err)
	}
	want := `../db/1.sql:1:14: error: 表 is open, 100% [rls-disabled]
  1 | create table 表 (id int);
    |              ^^^^^^^^^^^
  note: granted here (../db/1.sql:2)
  help: close it
  suggestion, not yet run: alter 1;
    alter 2;

../db/1.sql:2:26: warning: 3 tables are granted to anon. The first: a is granted [anon-grant]
  2 | grant all on a to anon; grant all on b to anon;
    |                         ^^^^^^^^^^^^^^^^^^^^^^
  also: b and c

../db/1.sql:2:2: note: A note [policy-overlap]

Checked 1 migration (3 tables, 0 policies, 0 functions).
Found 1 error, 3 warnings, 1 note. 1 gap could not be analysed. --verbose lists everything.
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestFoldedErrorsKeepTheirPlaces(t *testing.T) {
	r := sample()
	for i := range r.Findings {
		r.Findings[i].Severity = finding.Error
	}
	var got strings.Builder
	if err := report.Text(&got, r, report.TextOptions{Dir: "."}); err != nil {
		t.Fatal(err)
	}
	if want := "  also: b is granted (db/1.sql:2:26)\n  also: c is granted (db/1.sql:2:26)\n\n"; !strings.Contains(got.String(), want) {
		t.Errorf("missing %q in:\n%s", want, &got)
	}
}

func TestVerboseFoldsNothing(t *testing.T) {
	var got strings.Builder
	if err := report.Text(&got, sample(), report.TextOptions{Dir: ".", Verbose: true}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"warning: c is granted", "help: unseen", "db/1.sql:2:26: gap: it depends on data"} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("missing %q in:\n%s", want, &got)
		}
	}
}

func TestGitHub(t *testing.T) {
	var got strings.Builder
	if err := report.GitHub(&got, sample()); err != nil {
		t.Fatal(err)
	}
	want := "::error file=db/1.sql,line=1,endLine=1,col=14,endColumn=24,title=rls-disabled::" +
		"表 is open, 100%25%0AHelp: close it%0ASuggestion, not yet run: alter 1;%0Aalter 2;\n::warning "
	if !strings.HasPrefix(got.String(), want) || strings.Count(got.String(), "\n::notice ") != 2 {
		t.Errorf("got:\n%s", &got)
	}
}

func TestGitLabKeepsAlikeFindingsApart(t *testing.T) {
	r := sample()
	r.Findings = append(r.Findings, r.Findings[0])
	var got strings.Builder
	if err := report.GitLab(&got, r); err != nil {
		t.Fatal(err)
	}
	for _, suffix := range []string{`"`, `-2"`} {
		if n := strings.Count(got.String(), r.Findings[0].Fingerprint()+suffix); n != 1 {
			t.Errorf("a fingerprint is there %d times:\n%s", n, &got)
		}
	}
}

func TestMarkdownStaysText(t *testing.T) {
	got := report.Markdown("a|b\n<img> [x](y) `z` @team a_b _c_")
	if want := "a\\|b &lt;img&gt; \\[x\\](y) \\`z\\` @&#8203;team a_b \\_c\\_"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestExcerptFarIntoALongLine(t *testing.T) {
	before := strings.Repeat("é😀 ", 10_000)
	r := &finding.Report{
		Tree: source.NewTree(fstest.MapFS{"1.sql": {Data: []byte("\n" + before + "grant" + before)}}, nil),
		Findings: []finding.Finding{{
			Rule: finding.AnonGrant, Severity: finding.Error, At: source.Span{File: "1.sql", Start: 1 + len(before), End: 1 + len(before+"grant")},
		}},
	}
	var got strings.Builder
	if err := report.TextFindings(&got, r, report.TextOptions{Dir: "."}); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(got.String(), "\n")
	if !strings.HasPrefix(lines[0], "1.sql:2:30001:") || !strings.Contains(lines[1], "😀 granté") || !strings.HasSuffix(lines[2], " ^^^^^") || got.Len() > 1000 {
		t.Error(got.String())
	}
}
