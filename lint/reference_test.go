package lint_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/lint"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

const referenceIntro = `# Rules

Each rule is listed with the worst severity that it reports, the most harmful first. ` + "`rlsvet explain RULE`" + ` prints the same page. This table is generated from the pages.

| Rule | Severity | Finds |
|---|---|---|
`

func TestReferenceIsCurrent(t *testing.T) {
	const file = "../docs/rules.md"
	var want strings.Builder
	want.WriteString(referenceIntro)
	for _, rule := range lint.Rules() {
		fmt.Fprintf(&want, "| [%s](../lint/internal/rules/pages/%[1]s.md) | %s | %s |\n", rule.ID, rule.Severity, strings.ReplaceAll(rule.Summary, "|", `\|`))
	}
	if *update {
		if err := os.WriteFile(file, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(file); string(got) != want.String() {
		t.Error(`docs/rules.md is out of date; run "go test ./lint -update"`)
	}
}

func TestEveryIDHasOneRule(t *testing.T) {
	declarations, err := os.ReadFile("../internal/finding/rule_id.go")
	if err != nil {
		t.Fatal(err)
	}
	rules := map[finding.RuleID]int{}
	for _, rule := range lint.Rules() {
		rules[rule.ID]++
	}
	ids := regexp.MustCompile(`RuleID = "(.*)"`).FindAllSubmatch(declarations, -1)
	for _, match := range ids {
		if id := finding.RuleID(match[1]); rules[id] != 1 || id.Validate() != nil {
			t.Errorf("%s has %d rules, or is missing from byHarm", id, rules[id])
		}
	}
	if len(ids) != len(rules) {
		t.Errorf("%d ids for %d rules", len(ids), len(rules))
	}
}
