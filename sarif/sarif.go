// Package sarif writes findings as SARIF 2.1.0, in the form that GitHub code
// scanning asks for: one run, paths from the repository's root, and short regions.
package sarif

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	gosarif "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
)

// GitHub's limits. It refuses a file that is over the first.
const (
	mostResults   = 25000
	mostRelated   = 10
	mostFlowSteps = 100
)

// Write writes a sorted report. It serves the rlsvet command.
func Write(w io.Writer, r *finding.Report, rules []finding.RuleDoc, version string) error {
	doc := report.Locate(r, ".")
	driver := gosarif.NewToolComponent().WithName("rlsvet").WithVersion(version).WithInformationURI("https://github.com/rlsvet/rlsvet")
	for _, rule := range rules {
		driver.AddRule(describeRule(rule))
	}
	run := gosarif.NewRun().WithTool(gosarif.NewTool().WithDriver(driver)).WithColumnKind("unicodeCodePoints").
		WithAutomationDetails(gosarif.NewRunAutomationDetails().WithID("rlsvet/")) // with no slash there is no category
	for _, f := range doc.Findings[:min(len(doc.Findings), mostResults)] {
		index := slices.IndexFunc(rules, func(rule finding.RuleDoc) bool { return rule.ID == f.Rule })
		run.Results = append(run.Results, describeResult(r, f).WithRuleIndex(index))
	}
	run.AddInvocation(describeGaps(r, doc))

	log := gosarif.NewReport()
	log.Schema = "https://json.schemastore.org/sarif-2.1.0.json"
	log.AddRun(run)
	trimmed, err := withoutPadding(log)
	if err != nil {
		return err
	}
	return report.JSON(w, trimmed)
}

func describeResult(r *finding.Report, f report.Finding) *gosarif.Result {
	result := gosarif.NewRuleResult(string(f.Rule)).WithLevel(f.Severity.String()).
		// GitHub's upload action computes primaryLocationLineHash itself, and warns if ours differs.
		WithPartialFingerprints(map[string]string{"rlsvet/v1": f.Fingerprint}).
		AddLocation(locate(r, f.Location))

	text := escape(sentence(f.Message))
	for i, related := range f.Related[:min(len(f.Related), mostRelated)] {
		// GitHub shows a related location only if the message links to it.
		text += fmt.Sprintf("\n[%s](%d)", escape(related.Message), i+1)
		result.AddRelatedLocation(step(r, related).WithID(i + 1))
	}
	if f.Help != "" {
		text += "\nHelp: " + escape(f.Help)
	}
	if f.SuggestedSQL != "" {
		text += "\nSuggestion, not yet run: " + escape(f.SuggestedSQL)
	}
	if len(f.Flow) > 0 {
		flow := gosarif.NewThreadFlow()
		for _, place := range f.Flow[:min(len(f.Flow), mostFlowSteps)] {
			flow.AddLocation(gosarif.NewThreadFlowLocation().WithLocation(step(r, place)))
		}
		result.AddCodeFlow(gosarif.NewCodeFlow().AddThreadFlow(flow))
	}
	return result.WithMessage(gosarif.NewTextMessage(text))
}

func describeGaps(r *finding.Report, doc report.Document) *gosarif.Invocation {
	invocation := gosarif.NewInvocation().WithExecutionSuccessful(true)
	notify := func(text string) *gosarif.Notification {
		notice := gosarif.NewNotification().WithLevel("warning").WithMessage(gosarif.NewTextMessage(escape(text)))
		invocation.AddToolExecutionNotification(notice)
		return notice
	}
	for _, gap := range doc.Gaps {
		notify("Not analysed: " + gap.Reason).AddLocation(locate(r, gap.Location))
	}
	if dropped := len(doc.Findings) - mostResults; dropped > 0 {
		notify(fmt.Sprintf("The %d least harmful findings are left out, to stay within GitHub's limit.", dropped))
	}
	return invocation
}

func step(r *finding.Report, place report.Place) *gosarif.Location {
	return locate(r, place.Location).WithMessage(gosarif.NewTextMessage(escape(cmp.Or(place.Message, "here"))))
}

// locate keeps to the first line, because a pull request shows an alert only
// when all of its lines are in the diff.
func locate(r *finding.Report, at report.Location) *gosarif.Location {
	if at.File == "" { // GitHub demands a file, even of what is only in a live database
		at = report.Location{File: "database", Line: 1, Column: 1, EndLine: 1, EndColumn: 2}
	}
	if at.EndLine != at.Line || at.EndColumn <= at.Column {
		at.EndColumn = max(at.Column, utf8.RuneCountInString(r.Tree.Line(at.File, at.Line))) + 1
	}
	segments := strings.Split(at.File, "/")
	for i := range segments {
		segments[i] = strings.ReplaceAll(url.PathEscape(segments[i]), ":", "%3A")
	}
	return gosarif.NewLocationWithPhysicalLocation(gosarif.NewPhysicalLocation().
		WithArtifactLocation(gosarif.NewSimpleArtifactLocation(strings.Join(segments, "/"))).
		WithRegion(gosarif.NewRegion().WithStartLine(at.Line).WithStartColumn(at.Column).WithEndLine(at.Line).WithEndColumn(at.EndColumn)))
}

// In a SARIF message, braces make placeholders and square brackets make links.
var escape = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`).Replace

func sentence(text string) string {
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
