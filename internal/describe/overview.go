package describe

import (
	"cmp"
	"io"
	"strings"

	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/report"
)

// longestList keeps one long list from pushing a whole column off the screen.
const longestList = 40

// Overview writes one line for each object.
func (d *Document) Overview(w io.Writer, style report.Style) {
	p := &printer{w: w, style: style, roles: d.roles}
	policies := map[string]int{}
	for _, policy := range d.Policies {
		policies[policy.Schema+"."+policy.Table]++
	}
	section(p, "Tables and views", d.Tables, func(t Table) []string {
		name := t.Schema + "." + t.Name
		return []string{name, t.Kind, t.protection(), when(policies[name] > 0, report.Count(policies[name], "policy", "policies")), p.privileges(t.Privileges)}
	})
	section(p, "Used but never created", d.Assumed, func(name string) []string { return []string{name} })
	section(p, "Policies", d.Policies, func(x Policy) []string { return []string{x.Schema + "." + x.Table, `"` + x.Name + `"`, x.scope()} })
	section(p, "Functions", d.Functions, func(f Function) []string {
		return []string{f.Schema + "." + f.Name + "(" + phrase.Shorten(strings.Join(f.ArgTypes, ", "), longestList) + ")", when(f.SecurityDefiner, "definer"), p.callers(f)}
	})
	section(p, "Triggers", d.Triggers, func(t Trigger) []string { return []string{t.Schema + "." + t.Table, t.Name, t.action()} })
	section(p, "Types", d.Types, func(t Type) []string {
		return []string{t.Schema + "." + t.Name, t.Kind, phrase.Shorten(strings.Join(t.Labels, ", ")+t.BaseType, longestList)}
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
