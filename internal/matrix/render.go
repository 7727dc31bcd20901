package matrix

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/report"
)

const nothingServed = "The API serves no table, view or bucket."

func (t *Table) title() string { return title(t.Object, t.Bucket) }

func title(object, bucket string) string {
	if bucket != "" {
		return fmt.Sprintf("the bucket %q", bucket)
	}
	return object
}

// summary says what the object is, and whose its rows are.
func (t *Table) summary() string {
	facts := []string{t.Kind}
	if t.Kind == string(catalog.Table) || t.Kind == string(catalog.PartitionedTable) {
		facts = append(facts, map[bool]string{true: "RLS on", false: "RLS off"}[t.RLS])
	}
	if !t.Exposed {
		facts = append(facts, "not exposed")
	}
	if owners := slices.Concat(t.TenantColumns, t.UserColumns); len(owners) > 0 && t.Bucket == "" {
		facts = append(facts, "owned by "+strings.Join(owners, " and "))
	} else if t.Parent != "" {
		facts = append(facts, "owned through "+t.Parent)
	}
	if t.Why != "" {
		facts = append(facts, t.Intent+": "+t.Why)
	} else if t.Bucket != "" && t.Intent == "private" {
		facts = append(facts, t.Intent)
	}
	return strings.Join(facts, ", ")
}

// label tells apart two callers of one name, such as the admins of an organisation and of a project.
func (t *Table) label(row Row) string {
	if slices.ContainsFunc(t.Callers, func(other Row) bool { return other.Caller == row.Caller && other.Source != row.Source }) &&
		row.Source != "" {
		return row.Caller + " (" + strings.TrimPrefix(row.Source, "public.") + ")"
	}
	return row.Caller
}

// refusal is what an empty cell shows. Lacking a policy is the usual reason, and goes without saying.
func (c *Cell) refusal() string {
	if c.Refusal == access.NoPolicy.String() {
		return "-"
	}
	return cmp.Or(c.Refusal, "-")
}

// Text writes a table for each object, with the policies behind its cells as footnotes.
func (m *Matrix) Text(w io.Writer, style report.Style) {
	if len(m.Tables) == 0 {
		fmt.Fprintln(w, nothingServed)
	}
	for i, t := range m.Tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s  %s\n", style.Bold(report.Line(cmp.Or(t.Bucket, t.Object))), style.Faint(report.Line(t.summary())))
		var notes footnotes
		grid := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(grid, "  caller\tselect\tinsert\tupdate\tdelete")
		for _, row := range t.Callers {
			line := "  " + report.Line(t.label(row))
			for _, cell := range row.Cells() {
				line += "\t" + notes.mark(cell)
			}
			fmt.Fprintln(grid, line)
		}
		_ = grid.Flush() // the caller's buffer carries the error
		for i, note := range notes {
			fmt.Fprintf(w, "  %s %s\n", style.Faint(fmt.Sprintf("[%d]", i+1)), report.Line(note))
		}
	}
}

type footnotes []string

// mark returns a cell's text, with the numbers of its notes.
func (f *footnotes) mark(cell *Cell) string {
	if cell.Reach == access.None.String() {
		return cell.refusal()
	}
	var notes, numbers []string
	reach := cell.Reach
	for _, p := range cell.Policies {
		if !strings.Contains(reach, p.Reach) {
			reach += "+" + p.Reach
		}
		note := fmt.Sprintf("policy %q", p.Name)
		if p.Condition != "" {
			note += map[bool]string{true: ", which depends on ", false: ", where "}[p.Reach == access.Unknown.String()] + p.Condition
		}
		if p.File != "" {
			note += fmt.Sprintf(" (%s:%d)", p.File, p.Line)
		}
		notes = append(notes, note)
	}
	// A view has conditions of its own.
	if len(cell.Policies) == 0 && (cell.Reach == access.Unknown.String() || strings.Contains(cell.Rows, " where ")) {
		notes = append(notes, cell.Rows)
	}
	if len(cell.Withheld) > 0 {
		notes = append(notes, "not the "+columns(cell.Withheld))
	}
	for _, note := range notes {
		if !slices.Contains(*f, note) {
			*f = append(*f, note)
		}
		if number := strconv.Itoa(slices.Index(*f, note) + 1); !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) == 0 {
		return reach
	}
	return reach + " [" + strings.Join(numbers, ",") + "]"
}

func columns(names []string) string {
	if len(names) == 1 {
		return "column " + names[0]
	}
	return "columns " + strings.Join(names, ", ")
}

// Markdown writes a section for each object.
func (m *Matrix) Markdown(w io.Writer) {
	if len(m.Tables) == 0 {
		fmt.Fprintln(w, nothingServed)
	}
	for i, t := range m.Tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "### %s\n\n%s.\n\n", report.Markdown(sentence(t.title(), t.Bucket != "")),
			report.Markdown(sentence(t.summary(), true)))
		fmt.Fprint(w, "| Caller | select | insert | update | delete |\n|---|---|---|---|---|\n")
		for _, row := range t.Callers {
			fmt.Fprintf(w, "| %s |", report.Markdown(t.label(row)))
			for _, cell := range row.Cells() {
				fmt.Fprintf(w, " %s |", report.Markdown(cell.words()))
			}
			fmt.Fprintln(w)
		}
	}
}

func sentence(text string, capital bool) string {
	if capital {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

func (c *Cell) words() string {
	if c.Reach == access.None.String() {
		return cmp.Or(c.Refusal, "none")
	}
	text := c.Rows
	if len(c.Withheld) > 0 {
		text += ", not the " + columns(c.Withheld)
	}
	var names []string
	for _, p := range c.Policies {
		if name := strconv.Quote(p.Name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		text += " (" + strings.Join(names, ", ") + ")"
	}
	return text
}
