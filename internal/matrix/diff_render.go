package matrix

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
)

func (c *Change) who() string {
	names := slices.Clone(c.Callers)
	for i, name := range names {
		switch {
		case name == "stranger":
			names[i] = "any signed-in user"
		case c.kinds[i] == access.Self:
			names[i] = "a user"
		case c.kinds[i] == access.Member && (i == 0 || c.kinds[i-1] != access.Member):
			names[i] = "a tenant's " + name
		}
	}
	return access.InWords(names)
}

func (c *Change) can() string {
	if c.Direction == Narrowed {
		return "can no longer"
	}
	return "can now"
}

// describe puts the change in a sentence.
func (c *Change) describe(dropped bool) string {
	object, can, verbs := title(c.Object, c.Bucket), c.can(), access.Verbs(c.commands)
	none := access.Reach{}.String()
	switch {
	case len(c.Columns) > 0:
		return fmt.Sprintf("%s %s %s the %s of %s", c.who(), can, verbs, columns(c.Columns), object)
	case dropped:
		return fmt.Sprintf("%s %s %s %s, which is gone", c.who(), can, verbs, rowsOf(c.Before, object))
	case c.After == none:
		return fmt.Sprintf("%s %s %s %s", c.who(), can, verbs, rowsOf(c.Before, object))
	case c.Before == none:
		return fmt.Sprintf("%s %s %s %s", c.who(), can, verbs, rowsOf(c.After, object))
	}
	only := map[bool]string{true: "only "}[c.Direction == Narrowed]
	return fmt.Sprintf("%s can now %s %s%s (before: %s)", c.who(), verbs, only, rowsOf(c.After, object), c.Before)
}

// rowsOf puts an object into the words for some rows: "rows of public.posts where published".
func rowsOf(rows, object string) string {
	rows = strings.NewReplacer("unknown", "unknown", "own rows", "their own rows", "the tenant's", "their tenant's").Replace(rows)
	for _, noun := range []string{"every row", "rows"} {
		if before, after, found := strings.Cut(rows, noun); found && !strings.Contains(before, "row") {
			return before + noun + " of " + object + after
		}
	}
	return rows + " of " + object
}

var (
	headings = map[Direction]string{Widened: "Wider", Changed: "Different", Narrowed: "Narrower"}
	marks    = map[Direction]string{Widened: "+", Changed: "~", Narrowed: "-"}
)

// each visits the changes of each direction that has some.
func (d *Diff) each(visit func(Direction, []Change)) {
	for _, direction := range directions {
		if changes := lists.Filter(d.Changes, func(c Change) bool { return c.Direction == direction }); len(changes) > 0 {
			visit(direction, changes)
		}
	}
}

func (d *Diff) summary() string {
	var counts []string
	d.each(func(direction Direction, changes []Change) {
		counts = append(counts, fmt.Sprintf("%d %s", len(changes), strings.ToLower(headings[direction])))
	})
	text := "Access is the same as in " + d.Base + "."
	if len(counts) > 0 {
		text = fmt.Sprintf("Compared with %s: %s.", d.Base, strings.Join(counts, ", "))
	}
	if d.Gaps > 0 {
		text += fmt.Sprintf(` That leaves out %s not replayed; "rlsvet check --verbose" lists them.`,
			report.Count(d.Gaps, "new statement that was", "new statements that were"))
	}
	return text
}

func (c *Change) origin() string {
	var parts []string
	if c.Policy != "" {
		parts = append(parts, fmt.Sprintf("policy %q", c.Policy))
	}
	if c.File != "" {
		parts = append(parts, fmt.Sprintf("%s:%d", c.File, c.Line))
	}
	return strings.Join(parts, ", ")
}

// Text writes the changes for a terminal.
func (d *Diff) Text(w io.Writer, style report.Style) {
	d.each(func(direction Direction, changes []Change) {
		heading, mark := style.Severity(finding.Warning, headings[direction]), marks[direction]
		if direction == Narrowed {
			heading = style.Good(headings[direction])
		}
		fmt.Fprintln(w, heading)
		for _, c := range changes {
			if fmt.Fprintf(w, "  %s %s\n", mark, report.Line(c.Message)); c.origin() != "" {
				fmt.Fprintf(w, "    %s\n", style.Faint(report.Line(c.origin())))
			}
		}
		fmt.Fprintln(w)
	})
	fmt.Fprintln(w, report.Line(d.summary()))
}

// mostInMarkdown keeps a comment on a pull request within GitHub's limit.
const mostInMarkdown = 60

// Markdown writes the changes for a pull request.
func (d *Diff) Markdown(w io.Writer) {
	fmt.Fprintf(w, "### Access changes\n\n%s\n", report.Markdown(d.summary()))
	d.each(func(direction Direction, changes []Change) {
		fmt.Fprintf(w, "\n**%s**\n\n", headings[direction])
		for _, c := range changes[:min(len(changes), mostInMarkdown)] {
			line := c.Message
			if c.origin() != "" {
				line += " (" + c.origin() + ")"
			}
			fmt.Fprintf(w, "- %s\n", report.Markdown(line))
		}
		if more := len(changes) - mostInMarkdown; more > 0 {
			fmt.Fprintf(w, "- and %d more, which `rlsvet diff` lists\n", more)
		}
	})
}
