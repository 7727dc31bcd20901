package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var rlsDisabled = &Rule{ID: finding.RLSDisabled, Severity: finding.Error, ReliesOn: catalog.AspectRLS | catalog.AspectGrants,
	Run: func(p *Pass) {
		// A loop makes partitions by the hundred, and one change to it mends them all.
		warned := map[source.Span]bool{}
		for _, f := range findingsByTable(p, checkRLSDisabled) {
			if f.Fold == openPartitions && warned[f.At] {
				f.Severity = finding.Note
			}
			warned[f.At] = warned[f.At] || f.Fold == openPartitions
			p.Report(f)
		}
	}}

const openPartitions = "partitions have row level security off"

// checkRLSDisabled judges the schema left by the last migration, because a table
// is often created in one file and protected in a later one.
func checkRLSDisabled(p *Pass, t *catalog.Relation) {
	// A table that was made elsewhere may have had RLS from the start.
	if t.Query != nil || !p.Access.Serves(t) || t.Origin != catalog.FromProject && !t.RLSSetAt.IsValid() {
		return
	}
	// Postgres checks grants before policies: no grant, no rows.
	roles := lists.Filter(p.Access.Roles(), func(role string) bool {
		return p.Access.Bypasses(t, role) && p.Access.Privileges(t, role)&catalog.RowCommands != 0
	})
	if len(roles) > 0 {
		p.Report(describeDisabled(p, t, roles))
	}
}

func describeDisabled(p *Pass, t *catalog.Relation, roles []string) finding.Finding {
	var commands catalog.Privilege
	for _, role := range roles {
		commands |= p.Access.Privileges(t, role) & catalog.RowCommands
	}
	first := p.Access.Privileges(t, roles[0]) & catalog.RowCommands
	f := finding.Finding{
		At: t.CreatedAt, Reach: finding.ReachAllRows, Fold: "tables have row level security off",
		Identity: finding.Identity{Object: t.Name.String(), Callers: roles, Commands: commands.Names()},
		Message: fmt.Sprintf("%s can %s %s: ", outsider(p, roles[0]), access.Verbs(first),
			rowsAdmitted(t.Name.String(), first, &access.Admission{})),
		SuggestedSQL: fmt.Sprintf("alter table %s enable row level security;", sqlast.Quoted(t.Name)),
	}
	switch {
	case t.Kind == catalog.ForeignTable:
		f.Message += "a foreign table cannot have row level security"
		f.Help, f.Fold = "move it to a schema that the API does not expose, or revoke it", "foreign tables are open"
		f.SuggestedSQL = fmt.Sprintf("revoke all on %s from %s;", sqlast.Quoted(t.Name), quotedList(roles))
		return f
	case t.RLS:
		f.Message += "its policies do not bind " + roles[0] + ", which owns it or has BYPASSRLS"
		f.Help, f.Fold = "run requests as a role with neither, or force row level security on the owner", "tables have policies that the application's role bypasses"
		f.SuggestedSQL = fmt.Sprintf("alter table %s force row level security;", sqlast.Quoted(t.Name))
		return f
	}
	f.Message += "row level security is off"
	// Pull requests show alerts only on changed lines, so blame the statement that opened the table.
	if t.RLSSetAt.IsValid() {
		f.At, f.Related = t.RLSSetAt, []finding.Place{{At: t.CreatedAt, Message: "the table is created here"}}
	}
	adviseOnDisabled(p, t, &f)
	softenDisabled(p, t, roles, commands, &f)
	return f
}

func adviseOnDisabled(p *Pass, t *catalog.Relation, f *finding.Finding) {
	switch s := p.Access.Suggest(t.Name, catalog.RowCommands); {
	case len(t.Policies) > 0:
		f.Message += ", so its policies do nothing"
		f.Help = "enable it"
	case t.IsPartition:
		f.Help = "enable it: queries through the parent use only the parent's policies"
	case s.SQL == "":
		f.Help = "enable it, which refuses everybody until you add policies; " + s.Why
	default:
		f.Help, f.SuggestedSQL = "enable it, and add a policy", f.SuggestedSQL+"\n"+s.SQL
	}
}

func softenDisabled(p *Pass, t *catalog.Relation, roles []string, commands catalog.Privilege, f *finding.Finding) {
	intent := p.Access.Intent(t.Name)
	expected := !slices.ContainsFunc(roles, func(role string) bool {
		return !p.Access.Expects(t.Name, p.Access.Privileges(t, role)&catalog.RowCommands, role)
	})
	switch {
	case expected, commands == catalog.Select && intent.Public:
		f.Severity = finding.Note
	case commands == catalog.Select && intent.Published && !p.Access.Ownership(t.Name).Owned():
		f.Severity = finding.Warning
		f.Message += ". It is read-only and has no owners, so this may be meant"
	case commands == catalog.Insert && !p.Access.Ownership(t.Name).Owned():
		f.Severity = finding.Warning
		f.Message += ". It only takes inserts and has no owners, so this may be meant"
	case t.IsPartition && p.Project.Supabase:
		f.Severity, f.Fold = finding.Warning, openPartitions
		f.Message += ". It is a partition, which recent versions of PostgREST do not serve"
	case !p.Project.Supabase && !p.Access.Ownership(t.Name).Owned() && len(t.Policies) == 0:
		f.Severity, f.Fold = finding.Note, "tables with no owners have row level security off"
	case p.Project.Settings.GrantsInDoubt && !grantedByName(p, t) && !bool(shared(p, findDefaultGrantUse)):
		f.Severity = finding.Warning
		f.Message += ", unless new tables are not granted to the API roles, as the config's comment on auto_expose_new_tables says"
	case p.Access.AutoEnablesRLS(t):
		f.Severity = finding.Warning
		f.Message += ", unless the event trigger for rls_auto_enable, which dumps leave out, is installed"
	}
}

func grantedByName(p *Pass, t *catalog.Relation) bool {
	return slices.ContainsFunc(explicitGrants(t, catalog.RowCommands), func(g *tableGrant) bool {
		return g.grantee == catalog.Public || slices.Contains(p.Access.Roles(), g.grantee)
	})
}

// defaultGrantUse says that some policy for an API role would be idle without the default grants.
type defaultGrantUse bool

func findDefaultGrantUse(p *Pass) defaultGrantUse {
	return defaultGrantUse(slices.ContainsFunc(p.Access.Relations(), func(t *catalog.Relation) bool {
		return t.Origin == catalog.FromProject && !grantedByName(p, t) && slices.ContainsFunc(t.Policies, func(policy *catalog.Policy) bool {
			return p.Access.Applies(policy, p.Access.Stranger().Role, p.Access.Privileges(t, p.Access.Stranger().Role))
		})
	}))
}
