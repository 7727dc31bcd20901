package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
)

// summarise says what was checked, what was found and what could not be checked.
// abridged is set if --verbose would show more.
func summarise(r *finding.Report, style Style, abridged bool) string {
	w := &strings.Builder{}
	for _, assumption := range slices.Compact(slices.Sorted(slices.Values(r.Assumptions))) {
		fmt.Fprintln(w, style.Faint(Line(assumption)))
	}
	if checked := describeChecked(r.Checked); checked != "" {
		fmt.Fprintf(w, "Checked %s.\n", checked)
	}
	sentences := []string{verdict(r, style)}
	if r.Known > 0 {
		sentences = append(sentences, fmt.Sprintf("Not shown: %d already in %s.", r.Known, Line(r.ComparedWith)))
	}
	if r.Baselined > 0 {
		sentences = append(sentences, fmt.Sprintf("In the baseline: %d.", r.Baselined))
	}
	if r.Ignored > 0 {
		sentences = append(sentences, fmt.Sprintf("Ignored: %d.", r.Ignored))
	}
	if len(r.Gaps) > 0 {
		sentences = append(sentences, style.Severity(finding.Warning, Count(len(r.Gaps), "gap", "gaps"))+" could not be analysed.")
	}
	if abridged {
		sentences = append(sentences, "--verbose lists everything.")
	}
	return w.String() + strings.Join(sentences, " ") + "\n"
}

func verdict(r *finding.Report, style Style) string {
	age := ""
	if r.ComparedWith != "" || r.Baselined > 0 {
		age = "new "
	}
	var counts []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		if n, name := r.Count(severity), age+severity.String(); n > 0 {
			counts = append(counts, style.Severity(severity, Count(n, name, name+"s")))
		}
	}
	switch {
	case len(counts) > 0:
		return "Found " + strings.Join(counts, ", ") + "."
	case len(r.Gaps) > 0:
		return "No " + age + "findings in what could be read."
	}
	return style.Good("No " + age + "findings.")
}

func describeChecked(c finding.Counts) string {
	var parts []string
	if c.Migrations+c.Tables > 0 {
		origin := "the database"
		if c.Migrations > 0 {
			origin = Count(c.Migrations, "migration", "migrations")
		}
		if c.Projects > 1 {
			origin += fmt.Sprintf(" in %d projects", c.Projects)
		}
		parts = append(parts, fmt.Sprintf("%s (%s, %s, %s)", origin,
			Count(c.Tables, "table", "tables"), Count(c.Policies, "policy", "policies"), Count(c.Functions, "function", "functions")))
	}
	if c.SourceFiles > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s, %s)", Count(c.SourceFiles, "source file", "source files"),
			Count(c.EntryPoints, "entry point", "entry points"), Count(c.CallSites, "database call", "database calls")))
	}
	return strings.Join(parts, " and ")
}

// Count returns a number with its noun: "1 policy", "2 policies".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
