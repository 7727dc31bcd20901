package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/usage"
)

const (
	commentWidth = 100
	mostSites    = 6
)

// write returns the migration: the remedies that passed, then the suggestions.
func (d *drafter) write(remedies []*remedy) string {
	var mended, undecided []string
	for _, r := range remedies {
		if len(r.options) > 0 {
			mended = append(mended, d.writeRemedy(r))
		} else {
			undecided = append(undecided, d.writeSuggestion(r))
		}
	}
	if len(mended) > 0 {
		mended = slices.Insert(mended, 0, comment(`Drafted by "rlsvet fix". Replayed offline, it clears the findings named below and raises `+
			"no error or warning. It changes who can reach which rows, so read it before you apply it."))
	}
	if len(undecided) > 0 {
		undecided = slices.Insert(undecided, 0, comment("What follows needs a decision, and does nothing as it stands. "+
			`Take the comment marks off what you agree with, and run "rlsvet check".`))
	}
	return strings.Join(slices.Concat(mended, undecided), "\n")
}

func (d *drafter) writeRemedy(r *remedy) string {
	text := d.heading(r) + comment(describeSites(r.affects))
	for _, s := range r.options[0] {
		text += comment(s.why) + d.style.spell(s.sql) + "\n"
	}
	return text
}

func (d *drafter) writeSuggestion(r *remedy) string {
	text := d.heading(r)
	if r.doubt != "" {
		text += comment(r.doubt)
	} else if help := r.findings[0].Help; help != "" {
		text += comment("To mend it: " + help)
	}
	if len(r.affects) > 0 {
		text += comment(describeSites(r.affects))
	}
	// Each line is cleaned by itself, so that no name can end the comment.
	for line := range strings.Lines(d.style.spell(r.suggestion)) {
		text += "--   " + report.Line(strings.TrimRight(line, "\n")) + "\n"
	}
	return text
}

func (d *drafter) heading(r *remedy) string {
	text := ""
	for _, f := range r.findings {
		text += comment(fmt.Sprintf("[%s] %s", f.Rule, f.Message))
	}
	return text
}

func describeSites(uses []usage.CodeUse) string {
	if len(uses) == 0 {
		return "Affects no call site in this repository."
	}
	var sites []string
	for _, use := range uses[:min(len(uses), mostSites)] {
		sites = append(sites, fmt.Sprintf("%s (%s)", use.FileLine(), use.Operation))
	}
	if more := len(uses) - mostSites; more > 0 {
		sites = append(sites, fmt.Sprintf(`and %d more, which "rlsvet usage" lists`, more))
	}
	return "Affects " + strings.Join(sites, ", ") + "."
}

// comment wraps a text, which may quote the project, as SQL comment lines.
func comment(text string) string {
	lines, line := "", "--"
	for word := range strings.FieldsSeq(report.Line(text)) {
		if len(line)+len(word) >= commentWidth && line != "--" {
			lines, line = lines+line+"\n", "--"
		}
		line += " " + word
	}
	return lines + line + "\n"
}
