package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
)

// Ask offers each part in turn. An empty answer takes those among defaults.
func Ask(ctx context.Context, in io.Reader, out io.Writer, defaults []Part) ([]Part, error) {
	// A read from a terminal cannot be cancelled, so Ctrl-C must not wait for one.
	answers := make(chan string)
	go func() {
		defer close(answers)
		for lines := bufio.NewScanner(in); lines.Scan(); {
			answers <- strings.ToLower(strings.TrimSpace(lines.Text()))
		}
	}()
	fmt.Fprintln(out)
	var picked []Part
	for parts := Parts; len(parts) > 0; {
		byDefault, choices := slices.ContainsFunc(defaults, func(p Part) bool { return p.Name == parts[0].Name }), "y/N"
		if byDefault {
			choices = "Y/n"
		}
		fmt.Fprintf(out, "Set up %s? [%s] ", parts[0].Does, choices)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case answer, open := <-answers:
			switch {
			case !open:
				return nil, errors.New("the input ended before the last question; nothing was changed")
			case answer == "y" || answer == "yes" || answer == "" && byDefault:
				picked, parts = append(picked, parts[0]), parts[1:]
			case answer == "n" || answer == "no" || answer == "":
				parts = parts[1:]
			}
		}
	}
	return picked, nil
}

// An Outcome is the result of "rlsvet init".
type Outcome struct {
	Version int `json:"version"`
	*Survey
	Changes []Change `json:"changes"`
	DryRun  bool     `json:"dry_run"`
	// Errors and Warnings count today's findings that are not in the baseline.
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
}

// Count records today's findings, which decide the next step.
func (o *Outcome) Count(r *finding.Report) {
	o.Errors, o.Warnings = r.Count(finding.Error), r.Count(finding.Warning)
}

// Describe writes the changes and the next step for a person.
func (o *Outcome) Describe(w io.Writer) {
	verbs := map[Action]string{Create: "Created", Update: "Updated", Keep: "Unchanged"}
	if o.DryRun {
		verbs[Create], verbs[Update] = "Would create", "Would update"
	}
	fmt.Fprintln(w)
	for _, c := range o.Changes {
		fmt.Fprintf(w, "%s %s\n", verbs[c.Action], report.Line(c.File))
		if c.Note != "" {
			fmt.Fprintf(w, "  %s\n", report.Line(c.Note))
		}
	}
	if o.Errors+o.Warnings > 0 {
		fmt.Fprintf(w, "\nFound %s and %s. \"rlsvet check\" shows them, \"rlsvet baseline\"\n"+
			"accepts them for now so that only new ones block, and \"rlsvet fix\" drafts a migration.\n",
			report.Count(o.Errors, "error", "errors"), report.Count(o.Warnings, "warning", "warnings"))
	}
}
