package verify

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/verify/isolation"
)

// Text writes the access matrix, the failures, and what was not tested.
func (r *Result) Text(out io.Writer, opts report.TextOptions) error {
	w := bufio.NewWriter(out)
	r.writeMatrix(w, opts)
	if err := report.TextFindings(w, r.Report, opts); err != nil {
		return err
	}
	place := func(span source.Span) string {
		at := report.At(r.Report.Tree, opts.Dir, span)
		return fmt.Sprintf("%s:%d:%d", report.Line(at.File), at.Line, at.Column)
	}
	const mostGaps = 10
	for i, gap := range r.Report.Gaps {
		if i == mostGaps && !opts.Verbose {
			fmt.Fprintf(w, "and %d more, which --verbose lists\n", len(r.Report.Gaps)-i)
			break
		}
		fmt.Fprintf(w, "%s: %s %s\n", place(gap.At), opts.Style.Severity(finding.Warning, "untested:"), report.Line(gap.Reason))
	}
	for _, s := range r.Static {
		if s.Status == Refuted || opts.Verbose {
			fmt.Fprintf(w, "%s: %s %s [%s]\n", place(s.At), opts.Style.Bold(string(s.Status)+":"), report.Line(s.Message), s.Rule)
		}
	}
	r.writeSummary(w, opts.Style)
	return w.Flush()
}

// writeMatrix leaves out the callers who got nowhere, unless asked for everything.
func (r *Result) writeMatrix(w io.Writer, opts report.TextOptions) {
	if len(r.Matrix) == 0 {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "One tenant's rows of\tas\tselect\tinsert\tupdate\tdelete")
	for rest := r.Matrix; len(rest) > 0; {
		object, end := rest[0].Object, 1
		for end < len(rest) && rest[end].Object == object {
			end++
		}
		var closed []string
		lines := slices.DeleteFunc(slices.Clone(rest[:end]), func(a isolation.Access) bool {
			nothing := !slices.ContainsFunc([]string{a.Select, a.Insert, a.Update, a.Delete}, func(answer string) bool { return answer != "no" && answer != "" })
			if nothing && !opts.Verbose {
				closed = append(closed, a.Caller)
			}
			return nothing && !opts.Verbose
		})
		if len(closed) > 0 {
			lines = append(lines, isolation.Access{Caller: "anybody else", Select: "no", Insert: "no", Update: "no", Delete: "no"})
			if first := rest[0]; first.Insert == "" && first.Update == "" {
				lines[len(lines)-1] = isolation.Access{Caller: "any outsider", Select: "no"}
			}
		}
		for _, a := range lines {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", report.Line(object), report.Line(a.Caller), cmp.Or(a.Select, "-"), cmp.Or(a.Insert, "-"), cmp.Or(a.Update, "-"), cmp.Or(a.Delete, "-"))
			object = ""
		}
		rest = rest[end:]
	}
	table.Flush()
	fmt.Fprintln(w)
}

func (r *Result) writeSummary(w io.Writer, style report.Style) {
	db := r.Database
	if len(db.StandIns) > 0 {
		fmt.Fprintf(w, "Inert stand-ins took the place of: %s.\n", report.Line(strings.Join(db.StandIns, ", ")))
	}
	if len(db.SkippedIndexes) > 0 {
		fmt.Fprintf(w, "Indexes left out: %s.\n", report.Line(strings.Join(db.SkippedIndexes, ", ")))
	}
	fmt.Fprintf(w, "Ran %s on PostgreSQL %d, with rows in %d of %s.\n", report.Count(db.Probes, "probe", "probes"), db.Major, db.Filled, report.Count(db.Tables, "table", "tables"))
	if len(r.Static) > 0 {
		counts := map[Status]int{}
		for _, s := range r.Static {
			counts[s.Status]++
		}
		fmt.Fprintf(w, "Findings of check: %d confirmed, %d refuted, %d untested.\n", counts[Confirmed], counts[Refuted], counts[Untested])
	}
	var found []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		if n := r.Report.Count(severity); n > 0 {
			found = append(found, style.Severity(severity, report.Count(n, severity.String(), severity.String()+"s")))
		}
	}
	verdict := style.Good("Every probe passed.")
	if len(found) > 0 {
		verdict = "Found " + strings.Join(found, ", ") + "."
	} else if len(r.Report.Gaps) > 0 {
		verdict = "No failures in what could be tested."
	}
	if r.Report.Ignored > 0 {
		verdict += fmt.Sprintf(" Ignored: %d.", r.Report.Ignored)
	}
	if len(r.Report.Gaps) > 0 {
		verdict += fmt.Sprintf(" Untested: %d.", len(r.Report.Gaps))
	}
	fmt.Fprintln(w, verdict)
}
