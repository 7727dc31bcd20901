package describe

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/report"
)

// A printer writes sections of aligned rows.
type printer struct {
	w     io.Writer
	style report.Style
	roles []string
	// started says that a blank line must come before the next heading.
	started bool
}

func (p *printer) heading(title string) {
	if p.started {
		fmt.Fprintln(p.w)
	}
	p.started = true
	fmt.Fprintln(p.w, p.style.Bold(report.Line(title)))
}

// section prints nothing where there are no items.
func section[T any](p *printer, title string, items []T, row func(T) []string) {
	if len(items) == 0 {
		return
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	p.heading(title)
	report.Columns(p.w, "  ", rows)
}

func (p *printer) gaps(gaps []Gap) {
	section(p, "Not replayed, so the above may be incomplete", gaps, func(g Gap) []string { return []string{place(g.Location) + ": " + g.Reason} })
}

// privileges names roles together if they have the same.
func (p *printer) privileges(held map[string][]string) string {
	var parts []string
	previous := ""
	for _, role := range p.roles {
		names := strings.ToLower(strings.Join(held[role], ", "))
		if names == "select, insert, update, delete, truncate" {
			names = "all"
		}
		switch last := len(parts) - 1; names {
		case "":
		case previous:
			parts[last] = strings.TrimSuffix(parts[last], ": "+names) + ", " + role + ": " + names
		default:
			parts, previous = append(parts, role+": "+names), names
		}
	}
	return strings.Join(parts, "; ")
}

func (p *printer) callers(f Function) string {
	if f.ReturnsTrigger {
		return "for triggers"
	}
	var roles []string
	for _, role := range p.roles {
		if f.Execute[role] {
			roles = append(roles, role)
		}
	}
	return when(roles != nil, "callable by "+strings.Join(roles, ", "))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func place(at *report.Location) string {
	if at == nil {
		return ""
	}
	return at.FileLine()
}

// facts takes labels and values in turn, and leaves out what has no value.
func (p *printer) facts(pairs ...string) {
	report.Columns(p.w, "  ", slices.DeleteFunc(slices.Collect(slices.Chunk(pairs, 2)), func(pair []string) bool { return pair[1] == "" }))
}

func (p *printer) source(title, sql string) {
	if sql = strings.Trim(sql, "\r\n"); strings.TrimSpace(sql) == "" {
		return
	}
	p.heading(title)
	for line := range strings.Lines(sql) {
		fmt.Fprintln(p.w, strings.TrimRight("  "+report.Block(strings.TrimRight(line, "\r\n")), " \t"))
	}
}
