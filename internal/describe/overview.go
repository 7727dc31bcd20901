package describe

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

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

func (p *printer) rows(indent string, rows [][]string) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(table, report.Line(cell), "\v")
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // a Builder does not fail
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(p.w, indent+strings.TrimRight(line, " \n"))
	}
}

// section prints nothing where there are no items.
func section[T any](p *printer, title string, items []T, row func(T) []string) {
	if len(items) > 0 {
		p.heading(title)
		p.rows("  ", rowsOf(items, row))
	}
}

func rowsOf[T any](items []T, row func(T) []string) [][]string {
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return rows
}

// Overview writes one line for each object.
func (d *Document) Overview(w io.Writer, style report.Style) {
	p := &printer{w: w, style: style, roles: d.roles}
	policies := map[string]int{}
	for _, policy := range d.Policies {
		policies[policy.Schema+"."+policy.Table]++
	}
	section(p, "Tables and views", d.Tables, func(t Table) []string {
		name := t.Schema + "." + t.Name
		return []string{name, t.Kind, t.protection(), when(policies[name] > 0, count(policies[name], "policy", "policies")), p.privileges(t.Privileges)}
	})
	section(p, "Used but never created", d.Assumed, func(name string) []string { return []string{name} })
	section(p, "Policies", d.Policies, func(x Policy) []string { return []string{x.Schema + "." + x.Table, `"` + x.Name + `"`, x.scope()} })
	section(p, "Functions", d.Functions, func(f Function) []string {
		return []string{f.Schema + "." + f.Name + "(" + shorten(strings.Join(f.ArgTypes, ", ")) + ")", when(f.SecurityDefiner, "definer"), p.callers(f)}
	})
	section(p, "Triggers", d.Triggers, func(t Trigger) []string { return []string{t.Schema + "." + t.Table, t.Name, t.action()} })
	section(p, "Types", d.Types, func(t Type) []string {
		return []string{t.Schema + "." + t.Name, t.Kind, shorten(strings.Join(t.Labels, ", ") + t.BaseType)}
	})
	section(p, "Schemas", d.Schemas, func(s Schema) []string { return []string{s.Name, p.privileges(s.Privileges)} })
	section(p, "Roles", d.Roles, func(r Role) []string {
		return []string{r.Name, when(r.BypassRLS, "bypasses RLS"), when(len(r.MemberOf) > 0, "member of "+strings.Join(r.MemberOf, ", "))}
	})
	section(p, "Extensions", d.Extensions, func(e Extension) []string { return []string{e.Name, "in " + e.Schema} })
	section(p, "Publications", d.Publications, func(x Publication) []string {
		return []string{x.Name, when(x.AllTables, "all tables") + strings.Join(append(x.Tables, x.Schemas...), ", ")}
	})
	section(p, "Event triggers", d.EventTriggers, func(t EventTrigger) []string {
		return []string{t.Name, "on " + t.Event + " runs " + t.Function, when(!t.Enabled, "disabled")}
	})
	section(p, "Storage buckets", d.Buckets, func(b Bucket) []string { return []string{b.ID, cmp.Or(when(b.Public, "public"), "private")} })
	p.gaps(d.Gaps)
}

func (p *printer) gaps(gaps []Gap) {
	section(p, "Not replayed, so the above may be incomplete", gaps, func(g Gap) []string { return []string{place(g.Location) + ": " + g.Reason} })
}

func (t Table) protection() string {
	switch {
	case t.SecurityInvoker != nil && *t.SecurityInvoker:
		return "runs as caller"
	case t.SecurityInvoker != nil:
		return "runs as owner"
	case t.Origin == "assumed" && t.RLSSetAt == nil:
		return "RLS unknown"
	case t.RLSEnabled && t.RLSForced:
		return "RLS forced"
	case t.RLSEnabled:
		return "RLS on"
	case t.Kind == "table", t.Kind == "partitioned":
		return "RLS off"
	}
	return "no RLS"
}

func (x Policy) scope() string {
	return when(!x.Permissive, "restrictive, ") + "for " + strings.ToLower(x.Command) + " to " + strings.Join(x.Roles, ", ")
}

func (t Trigger) action() string {
	return t.Timing + " " + strings.ToLower(strings.Join(t.Events, " or ")) + " runs " + t.Function + when(!t.Enabled, " (disabled)")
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

func count(n int, one, many string) string {
	return fmt.Sprint(n, " ", cmp.Or(when(n == 1, one), many))
}

// shorten keeps one long list from pushing a whole column off the screen.
func shorten(text string) string {
	const limit = 40
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

func place(at *report.Location) string {
	if at == nil {
		return ""
	}
	return at.FileLine()
}
