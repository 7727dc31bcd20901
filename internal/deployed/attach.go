package deployed

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/drift"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/project"
)

// Attach returns unit with the catalog of snapshot, whose objects learn which
// migrations made them.
func Attach(unit *analysis.Unit, snapshot *live.Snapshot) *analysis.Unit {
	drift.Locate(snapshot, unit.Replay.Catalog)
	fitted := *unit
	fitted.Project = fit(*unit.Project, snapshot)
	return fitted.WithCatalog(snapshot.Catalog)
}

// fit names the application's roles where the database has none of those that
// the project expects. With no role to judge, every table would look closed.
func fit(p project.Project, snapshot *live.Snapshot) *project.Project {
	c := snapshot.Catalog
	if slices.ContainsFunc(p.Settings.APIRoles(), func(role string) bool { return c.Roles[role] != nil }) {
		return &p
	}
	roles := applicationRoles(c)
	assumption := fmt.Sprintf("The database has none of the expected roles, so requests are taken to run as %s.", strings.Join(roles, " or "))
	if len(roles) == 0 {
		assumption = "The database has none of the expected roles, and only owners hold grants on its tables, so no request was judged."
	}
	p.Assumptions = append(slices.Clip(p.Assumptions), assumption+" database.user_roles in rlsvet.toml names them.")
	p.Supabase, p.Settings.AnonRoles, p.Settings.UserRoles = snapshot.Server.Supabase, nil, roles
	if p.Config.Database.ExposedSchemas == nil {
		p.Settings.ExposedSchemas = slices.Sorted(maps.Keys(c.Schemas))
	}
	return &p
}

// applicationRoles lists the roles that row level security binds, and that hold a grant on another's table.
func applicationRoles(c *catalog.Catalog) []string {
	found := map[string]bool{}
	for _, r := range c.Relations {
		for _, grant := range r.ACL {
			role := c.Roles[grant.Grantee]
			if r.Origin == catalog.FromProject && role != nil && role.Name != r.Owner && !role.Superuser && !role.BypassRLS {
				found[role.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
