package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/source"
)

// TextOptions says how to show a report to a person.
type TextOptions struct {
	// Dir is the folder that paths are relative to.
	Dir   string
	Style Style
	// Each shows every finding on its own, with none folded into another.
	Each bool
	// Verbose does so too, and shows notes in full and lists the gaps.
	Verbose bool
}

const (
	mostRelated = 3
	// mostOthers bounds what is said of the findings that are folded into another.
	mostOthers = 8
)

type textWriter struct {
	*bufio.Writer
	TextOptions
	tree *source.Tree
	// abridged records that --verbose would show more.
	abridged bool
}

// Text writes a sorted report, followed by its summary.
func Text(out io.Writer, r *finding.Report, opts TextOptions) error {
	w := &textWriter{Writer: bufio.NewWriter(out), TextOptions: opts, tree: r.Tree}
	w.findings(r.Findings)
	if w.Verbose && len(r.Gaps) > 0 {
		for _, g := range r.Gaps {
			fmt.Fprintf(w, "%s: %s %s\n", w.place(g.At), w.Style.Faint("gap:"), Line(g.Reason))
		}
		fmt.Fprintln(w)
	}
	fmt.Fprint(w, summarise(r, w.Style, !w.Verbose && (w.abridged || len(r.Gaps) > 0)))
	return w.Flush()
}

// TextFindings writes findings alone, for a command with a summary of its own.
func TextFindings(out io.Writer, r *finding.Report, opts TextOptions) error {
	w := &textWriter{Writer: bufio.NewWriter(out), TextOptions: opts, tree: r.Tree}
	w.findings(r.Findings)
	return w.Flush()
}

func (w *textWriter) findings(all []finding.Finding) {
	groups := fold(all, w.Each || w.Verbose)
	for i, group := range groups {
		f := group[0]
		brief := f.Severity == finding.Note && !w.Verbose
		w.headline(group)
		if !brief {
			w.details(f)
			w.others(group[1:])
		}
		w.abridged = w.abridged || len(group) > 1
		if !brief || i == len(groups)-1 {
			fmt.Fprintln(w)
		}
	}
}

// headline is the line that editors parse.
func (w *textWriter) headline(group []finding.Finding) {
	f := group[0]
	message := Line(f.Message)
	switch {
	case len(group) == 1:
	case f.Fold == "":
		message += fmt.Sprintf(" (and %d more of this rule)", len(group)-1)
	case f.Severity == finding.Note:
		message = fmt.Sprintf("%d %s: %s", len(group), Line(f.Fold), phrase.List(names(group), 3))
	default:
		message = fmt.Sprintf("%d %s. The first: %s", len(group), Line(f.Fold), message)
	}
	fmt.Fprintf(w, "%s: %s %s %s\n", w.Style.Bold(w.place(f.At)), w.Style.Severity(f.Severity, f.Severity.String()+":"),
		message, w.Style.Faint("["+string(f.Rule)+"]"))
}

func (w *textWriter) details(f finding.Finding) {
	if f.Rule != finding.SecretCommitted {
		w.excerpt(f)
	}
	if w.Verbose {
		w.places("via:", f.Flow)
	}
	related := slices.DeleteFunc(slices.Clone(f.Related), func(p finding.Place) bool { return !p.At.IsValid() })
	if hidden := len(related) - mostRelated; hidden > 0 && !w.Verbose {
		related, w.abridged = related[:mostRelated], true
		related[mostRelated-1].Message += fmt.Sprintf(", and %d more", hidden)
	}
	w.places("note:", related)
	w.labelled("help:", f.Help)
	w.labelled("suggestion, not yet run:", f.SuggestedSQL)
}

func (w *textWriter) places(label string, places []finding.Place) {
	for _, p := range places {
		at := At(w.tree, w.Dir, p.At)
		fmt.Fprintf(w, "  %s %s (%s:%d)\n", w.Style.Bold(label), Line(p.Message), Line(at.File), at.Line)
	}
}

func (w *textWriter) labelled(label, text string) {
	if text = strings.TrimSpace(Block(text)); text != "" {
		fmt.Fprintf(w, "  %s %s\n", w.Style.Bold(label), strings.ReplaceAll(text, "\n", "\n    "))
	}
}

// others names the folded findings. Each error blocks, so it is told with its place.
func (w *textWriter) others(rest []finding.Finding) {
	if len(rest) > 0 && rest[0].Severity == finding.Error {
		told := min(len(rest), mostOthers)
		for _, f := range rest[:told] {
			claim, _, _ := strings.Cut(Line(f.Message), ". ")
			w.labelled("also:", fmt.Sprintf("%s (%s)", claim, w.place(f.At)))
		}
		rest = rest[told:]
	}
	if len(rest) > 0 {
		w.labelled("also:", phrase.List(names(rest), mostOthers))
	}
}

func (w *textWriter) place(span source.Span) string {
	if !span.IsValid() {
		return "database"
	}
	at := At(w.tree, w.Dir, span)
	return fmt.Sprintf("%s:%d:%d", Line(at.File), at.Line, at.Column)
}
