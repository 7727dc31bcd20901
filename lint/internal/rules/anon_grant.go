package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var anonGrant = &Rule{ID: finding.AnonGrant, Severity: finding.Error,
	ReliesOn: catalog.AspectRLS | catalog.AspectPolicies | catalog.AspectGrants, Run: checkAnonGrant}

// A tableGrant is what the statements of a project give one grantee on one relation.
type tableGrant struct {
	table      *catalog.Relation
	grantee    string
	privileges catalog.Privilege
	// entries are the grants that stand, column grants included.
	entries []catalog.Grant
}

// explicitGrants lists the grants of some privileges that the project wrote, by grantee.
func explicitGrants(table *catalog.Relation, privileges catalog.Privilege) []*tableGrant {
	acl := table.ACL
	for _, column := range table.Columns {
		acl = slices.Concat(acl, column.ACL)
	}
	var all []*tableGrant
	for _, g := range acl {
		if g.Default || g.Privileges&privileges == 0 {
			continue
		}
		at := slices.IndexFunc(all, func(t *tableGrant) bool { return t.grantee == g.Grantee })
		if at < 0 {
			at, all = len(all), append(all, &tableGrant{table: table, grantee: g.Grantee})
		}
		all[at].privileges |= g.Privileges & privileges
		all[at].entries = append(all[at].entries, g)
	}
	return all
}

// place returns the last statement that granted one of the privileges.
func (g *tableGrant) place(privileges catalog.Privilege) (at source.Span) {
	for _, entry := range g.entries {
		if entry.Privileges&privileges != 0 {
			at = entry.At
		}
	}
	return at
}

// byDefault returns what a role would hold on a relation if the project had granted nothing.
func byDefault(p *Pass, table *catalog.Relation, role string) catalog.Privilege {
	return p.Catalog.Granted(role, lists.Filter(table.ACL, func(g catalog.Grant) bool { return g.Default }))
}

func checkAnonGrant(p *Pass) {
	var repeats []*catalog.Relation
	var at source.Span
	for _, table := range p.Access.Relations() {
		verdict := perTable(p, table, judgeAnonGrants)
		for _, f := range verdict.findings {
			p.Report(f)
		}
		if len(repeats) == 0 {
			at = verdict.defaultsAt
		}
		if verdict.repeatsDefaults {
			repeats = append(repeats, table)
		}
	}
	if anon := p.Access.Anon().Role; len(repeats) > 0 {
		p.Report(finding.Finding{
			Severity: finding.Note, At: at, Identity: finding.Identity{Detail: "defaults", Callers: []string{anon}},
			Message: fmt.Sprintf("The grants to %s on %s only repeat the platform's defaults, so row level security decides", anon,
				countTables(repeats)),
		})
	}
}

type anonVerdict struct {
	findings []finding.Finding
	// repeatsDefaults says that the grant at defaultsAt is not worth a finding of its own.
	repeatsDefaults bool
	defaultsAt      source.Span
}

func judgeAnonGrants(p *Pass, table *catalog.Relation) (verdict anonVerdict) {
	anon := p.Access.Anon().Role
	for _, g := range explicitGrants(table, catalog.RowCommands) {
		if g.grantee != catalog.Public && !p.Access.IsAnon(g.grantee) || table.Origin == catalog.FromPlatform {
			continue
		}
		f := describeAnonGrant(p, g, anon)
		if f.Severity != finding.Note || g.grantee == catalog.Public || g.privileges&^byDefault(p, table, anon) != 0 || !isGenerated(p, g) {
			verdict.findings = append(verdict.findings, f)
		} else if !verdict.repeatsDefaults {
			verdict.repeatsDefaults, verdict.defaultsAt = true, g.entries[0].At
		}
	}
	return verdict
}

// isGenerated reports whether a grant is one of those that a dump or a schema diff
// writes: they quote every name, and give each of the platform's roles a statement of its own.
func isGenerated(p *Pass, g *tableGrant) bool {
	last := g.entries[len(g.entries)-1]
	if !last.At.IsValid() || last.Blanket && last.Privileges&catalog.Truncate != 0 &&
		byDefault(p, g.table, g.grantee)&catalog.Truncate != 0 {
		return true // a live database does not say, and GRANT ALL ON ALL TABLES is Supabase's own recipe
	}
	if slices.ContainsFunc(g.table.ACL, func(other catalog.Grant) bool {
		return other.Grantee == "service_role" && other.Privileges == last.Privileges && other.At.File == last.At.File &&
			other.At != last.At
	}) {
		return true
	}
	return strings.Contains(textAt(p, last.At), `"`+g.grantee+`"`)
}

func countTables(tables []*catalog.Relation) string {
	if len(tables) == 1 {
		return tables[0].Name.String()
	}
	if slices.ContainsFunc(tables, func(table *catalog.Relation) bool { return table.Query != nil }) {
		return fmt.Sprintf("%d tables and views", len(tables))
	}
	return fmt.Sprintf("%d tables", len(tables))
}

func describeAnonGrant(p *Pass, g *tableGrant, anon string) finding.Finding {
	f := finding.Finding{
		Severity: finding.Note, At: g.place(g.privileges), Fold: "grants to anon open nothing private",
		Identity: finding.Identity{Object: g.table.Name.String(), Callers: []string{anon}, Commands: g.privileges.Names(),
			Detail: g.grantee},
	}
	grantee := g.grantee
	if grantee == catalog.Public {
		grantee = "PUBLIC"
	}
	opened, doubtful, harmful := openedByGrant(p, g, anon)
	f.Message = fmt.Sprintf("%s has %s on %s", grantee, access.InWords(g.privileges.Names()), g.table.Name)
	switch {
	case !p.Access.Serves(g.table):
		f.Message += ", in a schema that the API does not expose"
	case g.table.Query != nil:
		f.Message += ", a view"
	case g.table.Origin != catalog.FromProject && !g.table.RLS:
		f.Message, f.Fold = f.Message+", which no migration creates, so what that opens is not known", "grants to anon are on tables that were made elsewhere"
	case opened == 0:
		f.Message += ", and reaches no row by it"
	case harmful == 0 && doubtful != 0:
		f.Message += ", and can " + access.Verbs(doubtful) + " rows that may be private"
		if f.Fold = "grants to anon open rows that may be private"; !isGenerated(p, g) {
			f.Severity, f.Help = finding.Warning, "revoke it, or list the table under public.tables in rlsvet.toml"
		}
	case harmful == 0:
		f.Message += ", and can " + access.Verbs(opened) + " rows, which looks intended"
	// With RLS on, a dump's copy of a default grant is not the cause: the policy is.
	case g.table.RLS && harmful&^byDefault(p, g.table, anon) == 0 && isGenerated(p, g):
		f.Fold = "grants to anon repeat the defaults, on tables that a policy opens"
		f.Message += ", as it had by default; a policy lets it " + access.Verbs(harmful) + " rows"
	default:
		reach := p.Access.Reach(g.table.Name, harmful.Each()[0], p.Access.Anon())
		f.Severity, f.At, f.Fold = finding.Error, g.place(harmful), "grants open tables to anon"
		f.Message = fmt.Sprintf("%s can %s %s: it is granted to %s", anon, access.Verbs(harmful),
			rowsAdmitted(g.table.Name.String(), harmful, p.Access.Admissions(g.table, harmful.Each()[0], anon)[0]), grantee)
		f.Help = "revoke it, and grant only the roles that need it"
		f.SuggestedSQL = fmt.Sprintf("revoke %s on %s from %s;", harmful, sqlast.Quoted(g.table.Name), quotedList([]string{g.grantee}))
		if len(reach.Parts) > 0 && reach.Parts[0].Policy != nil {
			f.Related = []finding.Place{{At: reach.Parts[0].Policy.CreatedAt,
				Message: fmt.Sprintf("policy %q admits %s", reach.Parts[0].Policy.Name, anon)}}
		}
	}
	return f
}

// openedByGrant returns the granted commands that reach some row, those of them that may do harm, and those that do.
func openedByGrant(p *Pass, g *tableGrant, anon string) (opened, doubtful, harmful catalog.Privilege) {
	if !p.Access.Serves(g.table) || g.table.Query != nil || g.table.Origin != catalog.FromProject && !g.table.RLS {
		return 0, 0, 0
	}
	for _, command := range g.privileges.Each() {
		for _, a := range p.Access.Admissions(g.table, command, anon) {
			opened |= command
			harm := p.Access.Weigh(g.table, command, anon, a).Severity
			if a.Open() && (harm == finding.Error || harm == finding.Warning && !g.table.RLS && p.Access.Ownership(g.table.Name).Owned()) &&
				!g.table.IsPartition {
				harmful |= command
			} else if a.Open() && harm == finding.Warning && p.Access.Ownership(g.table.Name).Owned() {
				doubtful |= command
			}
		}
	}
	return opened, doubtful, harmful
}
