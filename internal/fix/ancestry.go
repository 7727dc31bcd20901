package fix

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// mostAncestors bounds the way from a row up to its tenant, which may be a cycle.
const mostAncestors = 3

var namesAuthor = lazy.Compile(`(?i)^(created_?by|creator|author)(_?id)?$`)

// withinTenant gives the conditions for a user's rows that lie under a tenant's,
// such as a project's tasks, or nil. The user alone would be enough to plant a
// row in any tenant, and would hide an author's work from their team.
func (d *drafter) withinTenant(table *catalog.Relation) conditions {
	owned := d.Access.Ownership(table.Name)
	if len(owned.UserColumns) == 0 || len(d.tenantLinks(table)) > 0 || owned.IsProfile || owned.Membership != nil {
		return nil
	}
	user, tenant := d.Access.Suggest(table.Name, catalog.Select).Condition, d.throughAncestors(table, mostAncestors)
	if tenant == "" {
		return nil
	}
	both := user + " and " + tenant
	by := conditions{catalog.Select: user, catalog.Insert: both, catalog.Update: both, catalog.Delete: user}
	if namesAuthor.MatchString(owned.UserColumns[0].Column) {
		by[catalog.Select], by[catalog.Delete] = tenant, both
	}
	return by
}

// throughAncestors ties a row to the caller's tenants by parents that it cannot lack, or returns "".
func (d *drafter) throughAncestors(table *catalog.Relation, levels int) string {
	for _, link := range d.Access.Links(table) {
		parent, column := d.Catalog.Relations[link.Table], table.Column(link.Column)
		if levels == 0 || parent == nil || column == nil || !column.NotNull || !d.keptFromStrangers(parent) {
			continue
		}
		condition := d.throughAncestors(parent, levels-1)
		if len(d.tenantLinks(parent)) > 0 {
			condition = d.Access.Suggest(parent.Name, catalog.Select).Condition
		}
		if condition != "" {
			return fmt.Sprintf("%s in (select %s from %s where %s)", sqlast.QuoteIdent(link.Column), sqlast.QuoteIdent(link.RefColumn), sqlast.Quoted(parent.Name), condition)
		}
	}
	return ""
}

// keptFromStrangers is false for a table that is on show, under which outsiders may rightly add a review or an order.
func (d *drafter) keptFromStrangers(table *catalog.Relation) bool {
	if !table.RLS {
		// One that lies between the row and its tenant is about to be closed in the same way.
		intent := d.Access.Intent(table.Name)
		return !intent.Public && (!intent.Published || len(d.tenantLinks(table)) == 0)
	}
	return d.Access.Reach(table.Name, catalog.Select, d.Access.Stranger()).Extent == access.None
}
