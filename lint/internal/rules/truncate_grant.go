package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var truncateGrant = &Rule{ID: finding.TruncateGrant, Severity: finding.Warning, ReliesOn: catalog.AspectGrants, Run: checkTruncateGrant}

func checkTruncateGrant(p *Pass) {
	var byDefaults []*catalog.Relation
	for _, table := range p.Access.Relations() {
		if !table.IsTable() || !table.RLS || table.Origin != catalog.FromProject || len(truncating(p, table)) == 0 {
			continue
		}
		if f := perTable(p, table, judgeTruncateGrants); f != nil {
			p.Report(*f)
		} else {
			byDefaults = append(byDefaults, table)
		}
	}
	if len(byDefaults) > 0 {
		p.Report(finding.Finding{
			Severity: finding.Note, At: byDefaults[0].CreatedAt, Identity: finding.Identity{Detail: "defaults"},
			Message: fmt.Sprintf("The API roles hold TRUNCATE on %s, as the platform grants by default; the API cannot run it",
				countTables(byDefaults)),
		})
	}
}

func truncating(p *Pass, table *catalog.Relation) []string {
	return lists.Filter(p.Access.Roles(), func(role string) bool { return p.Access.Privileges(table, role)&catalog.Truncate != 0 })
}

// repeatsDefaults reports whether a GRANT ALL gives TRUNCATE to a role that had it already.
func repeatsDefaults(p *Pass, g *tableGrant) bool {
	return g.entries[len(g.entries)-1].Privileges&catalog.RowCommands == catalog.RowCommands && byDefault(p, g.table, g.grantee)&catalog.Truncate != 0
}

// judgeTruncateGrants returns nil if no person wrote the grant.
func judgeTruncateGrants(p *Pass, table *catalog.Relation) *finding.Finding {
	written := lists.Filter(explicitGrants(table, catalog.Truncate), func(g *tableGrant) bool {
		return slices.ContainsFunc(truncating(p, table), func(role string) bool { return p.Catalog.ActsAs(role, g.grantee) }) && !isGenerated(p, g) &&
			!repeatsDefaults(p, g)
	})
	if len(written) == 0 {
		return nil
	}
	var grantees []string
	for _, g := range written {
		grantees = append(grantees, g.grantee)
	}
	return &finding.Finding{
		At: written[0].place(catalog.Truncate), Fold: "tables can be truncated by an API role",
		Identity: finding.Identity{Object: table.Name.String(), Callers: grantees, Commands: catalog.Truncate.Names()},
		Message: fmt.Sprintf("%s can empty %s for every user: TRUNCATE is granted, and policies do not apply to it",
			access.InWords(grantees), table.Name),
		Help:         "the API has no TRUNCATE, but a function or an injection that runs as the caller does; grant only the commands that you need",
		SuggestedSQL: fmt.Sprintf("revoke truncate on %s from %s;", sqlast.Quoted(table.Name), quotedList(grantees)),
	}
}
