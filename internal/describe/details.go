package describe

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
)

// Details writes all that is known of each table, function and type.
func (d *Document) Details(w io.Writer, style report.Style) {
	p := &printer{w: w, style: style, roles: d.roles}
	for _, t := range d.Tables {
		p.table(t)
		p.policies(lists.Filter(d.Policies, func(x Policy) bool { return x.Schema == t.Schema && x.Table == t.Name }))
		triggers := lists.Filter(d.Triggers, func(x Trigger) bool { return x.Schema == t.Schema && x.Table == t.Name })
		section(p, "Triggers", triggers, func(x Trigger) []string {
			return []string{x.Name, x.action() + when(x.When != "", " when "+x.When), place(x.At)}
		})
	}
	for _, f := range d.Functions {
		p.function(f)
	}
	for _, t := range d.Types {
		p.heading(t.Kind + " " + t.Schema + "." + t.Name)
		p.facts("defined at", place(t.At), "labels", strings.Join(t.Labels, ", "), "base type", t.BaseType)
		section(p, "Attributes", t.Attributes, p.column)
		section(p, "Constraints", t.Constraints, Constraint.row)
	}
	p.gaps(d.Gaps)
}

func (p *printer) table(t Table) {
	p.heading(t.Kind + " " + t.Schema + "." + t.Name)
	p.facts(
		"defined at", when(t.Origin != "assumed", place(t.At)),
		"origin", when(t.Origin != "project", t.Origin),
		"owner", t.Owner,
		"protection", t.protection()+when(t.RLSSetAt != nil, " since "+place(t.RLSSetAt)),
		"privileges", p.privileges(t.Privileges),
		"parents", strings.Join(t.Parents, ", "),
		"comment", t.Comment,
	)
	section(p, "Columns"+when(t.ColumnsPartial, " (there may be more)"), t.ColumnDetails, p.column)
	section(p, "Constraints", t.Constraints, Constraint.row)
	section(p, "Referenced by", t.ReferencedBy, func(x Reference) []string { return append([]string{x.Table}, x.row()...) })
	section(p, "Indexes", t.Indexes, func(x Index) []string {
		return []string{x.Name, when(x.Unique, "unique ") + x.Method + " (" + strings.Join(x.Keys, ", ") + ")" + when(x.Where != "", " where "+x.Where)}
	})
	p.source("Query", t.Query)
}

func (p *printer) column(c Column) []string {
	value := when(c.Default != "", "default "+c.Default) + when(c.Identity != "", "identity "+c.Identity) + when(c.Generated != "", "generated as "+c.Generated)
	return []string{c.Name, c.Type, when(c.NotNull, "not null"), value, p.privileges(c.Privileges)}
}

func (c Constraint) row() []string {
	if c.Check != "" {
		return []string{c.Name, "check (" + c.Check + ")"}
	}
	text := c.Kind + " (" + strings.Join(c.Columns, ", ") + ")"
	if c.References != "" {
		text += " references " + c.References + when(c.RefColumns != nil, " ("+strings.Join(c.RefColumns, ", ")+")")
		text += when(c.OnDelete != "no action", " on delete "+c.OnDelete)
	}
	return []string{c.Name, text}
}

func (p *printer) policies(policies []Policy) {
	if len(policies) > 0 {
		p.heading("Policies")
	}
	for _, x := range policies {
		report.Columns(p.w, "  ", [][]string{{`"` + x.Name + `"`, x.scope(), place(x.At), when(x.ChangedAt != nil, "changed at "+place(x.ChangedAt))}})
		if x.Using != nil {
			report.Columns(p.w, "    ", [][]string{{"using (" + *x.Using + ")"}})
		}
		if x.WithCheck != nil {
			report.Columns(p.w, "    ", [][]string{{"with check (" + *x.WithCheck + ")"}})
		}
	}
}

func (p *printer) function(f Function) {
	var arguments, settings []string
	for i, name := range f.ArgNames {
		arguments = append(arguments, strings.TrimSpace(name+" "+f.ArgTypes[i]))
	}
	for i, value := range f.ArgDefaults {
		arguments[len(arguments)-len(f.ArgDefaults)+i] += " default " + value
	}
	for _, name := range slices.Sorted(maps.Keys(f.Settings)) {
		settings = append(settings, name+" = "+f.Settings[name])
	}
	p.heading(fmt.Sprintf("%s %s.%s(%s)", f.Kind, f.Schema, f.Name, strings.Join(arguments, ", ")))
	p.facts(
		"defined at", place(f.At),
		"origin", when(f.Origin != "project", f.Origin),
		"returns", f.Returns,
		"language", f.Language+", "+f.Volatility,
		"runs as", when(f.SecurityDefiner, "its owner, "+f.Owner)+when(!f.SecurityDefiner, "the caller"),
		"settings", strings.Join(settings, "; "),
		"use", p.callers(f),
		"comment", f.Comment,
	)
	p.source("Body", f.Body)
}
