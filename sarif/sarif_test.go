package sarif_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	gosarif "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/lint"
	"github.com/rlsvet/rlsvet/sarif"
)

const route = "app/[id]/é x.ts"

func write(t *testing.T, r *finding.Report) (*gosarif.Run, string) {
	t.Helper()
	r.Tree = source.NewTree(fstest.MapFS{route: {Data: []byte("// é\n'😀'; db\n  .from()\n")}}, []string{route})
	var out bytes.Buffer
	if err := sarif.Write(&out, r, lint.Rules(), "1.2.3"); err != nil {
		t.Fatal(err)
	}
	log, err := gosarif.FromBytes(out.Bytes())
	if err == nil {
		err = log.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	if len(log.Runs) != 1 || strings.Contains(out.String(), `: ""`) || strings.Contains(out.String(), ": null") {
		t.Fatalf("GitHub takes one run with no empty value:\n%s", &out)
	}
	return log.Runs[0], out.String()
}

func TestCleanRunHasEmptyResults(t *testing.T) {
	run, text := write(t, &finding.Report{})
	if !strings.Contains(text, `"results": []`) || *run.AutomationDetails.ID != "rlsvet/" {
		t.Errorf("GitHub would not close the old alerts:\n%s", text)
	}
}

func TestRulesMeetGitHubsRequirements(t *testing.T) {
	run, _ := write(t, &finding.Report{})
	for _, rule := range run.Tool.Driver.Rules {
		for _, text := range []string{*rule.ShortDescription.Text, *rule.FullDescription.Text} {
			if n := len([]rune(text)); n == 0 || n > 1024 {
				t.Errorf("%s: a description has %d characters", *rule.ID, n)
			}
		}
		properties, _ := json.Marshal(rule.Properties)
		if !regexp.MustCompile(`"precision":"\w+","security-severity":"\d\.\d","tags":\["security"\]`).Match(properties) {
			t.Errorf("%s: properties are %s", *rule.ID, properties)
		}
		if !strings.HasPrefix(*rule.Help.Markdown, "# "+*rule.ID) {
			t.Errorf("%s: the help is not its page", *rule.ID)
		}
	}
}

func TestResult(t *testing.T) {
	query, first := source.Span{File: route, Start: 14, End: 26}, source.Span{File: route, End: 2}
	run, _ := write(t, &finding.Report{
		Findings: []finding.Finding{{
			Rule: finding.SchemaUnknown, Severity: finding.Note, At: query, Message: "GET /[id] returns {rows}", Help: "guard it",
			Related: []finding.Place{{At: first, Message: "made here"}},
			Flow:    []finding.Place{{At: first, Message: "entry"}, {At: query, Message: "query"}},
		}},
		Gaps: []finding.Gap{{At: first, Reason: "too deep"}},
	})
	result := run.Results[0]
	place := result.Locations[0].PhysicalLocation
	got := map[string]any{
		"rule": *run.Tool.Driver.Rules[result.RuleIndex].ID, "level": result.Level, "message": *result.Message.Text,
		"uri":     *place.ArtifactLocation.URI,
		"region":  []int{*place.Region.StartLine, *place.Region.StartColumn, *place.Region.EndLine, *place.Region.EndColumn},
		"related": result.RelatedLocations[0].ID, "steps": len(result.CodeFlows[0].ThreadFlows[0].Locations),
		"fingerprints": len(result.PartialFingerprints), "gap": *run.Invocations[0].ToolExecutionNotifications[0].Message.Text,
	}
	want := map[string]any{
		"rule": "schema-unknown", "level": "note", "message": "GET /\\[id\\] returns {{rows}}.\n[made here](1)\nHelp: guard it",
		"uri": "app/%5Bid%5D/%C3%A9%20x.ts", "region": []int{2, 6, 2, 8}, "related": 1, "steps": 2,
		"fingerprints": 1, "gap": "Not analysed: too deep",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
