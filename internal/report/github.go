package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// GitHub writes one workflow command for each finding and gap. The worst come
// first, because a step shows only ten annotations of a kind.
func GitHub(out io.Writer, r *finding.Report) error {
	w := bufio.NewWriter(out)
	doc := Locate(r, ".")
	for _, f := range doc.Findings {
		command, message := f.Severity.String(), f.Message
		if f.Severity == finding.Note {
			command = "notice"
		}
		if f.Help != "" {
			message += "\nHelp: " + f.Help
		}
		if f.SuggestedSQL != "" {
			message += "\nSuggestion, not yet run: " + f.SuggestedSQL
		}
		annotate(w, command, f.Location, string(f.Rule), message)
	}
	for _, g := range doc.Gaps {
		annotate(w, "notice", g.Location, "not analysed", g.Reason)
	}
	fmt.Fprint(w, summarise(r, false, false))
	return w.Flush()
}

// annotate marks the first line alone, which is the one most likely to be in the diff.
func annotate(w io.Writer, command string, at Location, title, message string) {
	place := ""
	if at.File != "" {
		place = fmt.Sprintf("file=%s,line=%d,endLine=%d,", escapeProperty(at.File), at.Line, at.Line)
	}
	if at.File != "" && at.EndLine == at.Line {
		place += fmt.Sprintf("col=%d,endColumn=%d,", at.Column, at.EndColumn)
	}
	fmt.Fprintf(w, "::%s %stitle=%s::%s\n", command, place, escapeProperty(title), escapeMessage(message))
}

// mostSummaryBytes leaves room under GitHub's limit of 1 MiB for a step's summary.
const mostSummaryBytes = 900 << 10

// StepSummary returns a report as Markdown, for $GITHUB_STEP_SUMMARY.
func StepSummary(r *finding.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "## rlsvet\n\n%s\n\n", Markdown(summarise(r, false, false)))

	doc := Locate(r, ".")
	var rows [][]string
	for _, f := range doc.Findings {
		rows = append(rows, []string{f.Severity.String(), string(f.Rule), f.FileLine(), f.Message})
	}
	for _, g := range doc.Gaps {
		rows = append(rows, []string{"gap", "", g.FileLine(), g.Reason})
	}
	for i, row := range rows {
		if i == 0 {
			text.WriteString("| Severity | Rule | Place | Finding |\n|---|---|---|---|\n")
		}
		if text.Len() > mostSummaryBytes {
			fmt.Fprintf(&text, "\n%d more are in the log.\n", len(rows)-i)
			break
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", row[0], row[1], Markdown(row[2]), Markdown(row[3]))
	}
	return text.String() + "\n"
}
