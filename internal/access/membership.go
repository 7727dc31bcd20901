package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

func (s *survey) findMembership(r *catalog.Relation) {
	o := s.owners[r.Name]
	candidates := slices.Concat(s.joined[r.Name], s.structuralMemberships(r))
	role := cmp.Or(s.expectedRoleColumn(r), roleColumn(r))
	at := slices.IndexFunc(candidates, func(c observed) bool {
		tenant := namedLikeTenantColumn(c.tenant.Column) || namedLikeTenantTable(c.tenant.Table.Name)
		if o.user(c.tenant.Column) || !o.user(c.user) || c.tenant.Table == r.Name {
			return false
		}
		if isKey(r, c.user) {
			return tenant || c.guards == c.tenant.Table && c.tenant.RefColumn != ""
		}
		if s.expectedRoleColumn(r) != "" {
			return true
		}
		// An order ties a buyer to a product, but does not make them a member of it.
		return namedLikeMembership(r.Name.Name) || pairsAreUnique(r, c.user, c.tenant.Column) && !namedLikeRequest(r.Name.Name) &&
			(role != "" || tenant || c.guards == c.tenant.Table) || role != "" && tenant
	})
	if at < 0 {
		return
	}
	chosen := candidates[at]
	role = cmp.Or(role, s.testedRoleColumn(r, candidates))
	o.Membership = &Membership{Table: r.Name, UserColumn: chosen.user, Tenant: chosen.tenant, RoleColumn: role,
		Roles: s.roleValues(r, role)}
	if tenant := s.owners[chosen.tenant.Table]; tenant != nil {
		tenant.Members = append(tenant.Members, o.Membership)
	}
}

// structuralMemberships lists what a table could tie together, judging by its keys and names.
func (s *survey) structuralMemberships(r *catalog.Relation) []observed {
	o := s.owners[r.Name]
	var found []observed
	users := lists.Filter(o.UserColumns, func(u UserColumn) bool { return !namedLikeActor(u.Column) })
	for _, c := range r.Columns {
		l := linkOf(r, c.Name)
		if len(users) == 0 || l.RefColumn == "" && !namedLikeTenantColumn(c.Name) || namedLikeRoleColumn(c.Name) ||
			namedLikeStaffTable(l.Table.Name) {
			continue
		}
		// A chat message has a role and a notification a tenant, so a name or a key must show more.
		if namedLikeMembership(r.Name.Name) || s.expectedRoleColumn(r) != "" ||
			roleColumn(r) != "" && pairsAreUnique(r, users[0].Column, c.Name) ||
			o.IsProfile && namedLikeProfileTable(r.Name.Name) {
			found = append(found, observed{user: users[0].Column, tenant: l})
		}
	}
	// The tenant is the one that the table is named after.
	slices.SortStableFunc(found, func(a, b observed) int {
		namesake := func(c observed) int {
			return pick(strings.Contains(r.Name.Name, strings.TrimSuffix(c.tenant.Column, "_id")), 0, 1)
		}
		return cmp.Compare(namesake(a), namesake(b))
	})
	return found
}

func pairsAreUnique(r *catalog.Relation, a, b string) bool {
	both := func(columns []string) bool { return slices.Contains(columns, a) && slices.Contains(columns, b) }
	return slices.ContainsFunc(r.Constraints, func(c *catalog.Constraint) bool {
		return c.Kind != catalog.ForeignKey && c.Kind != catalog.Check && both(c.Columns)
	}) ||
		slices.ContainsFunc(r.Indexes, func(i *catalog.Index) bool { return i.Unique && both(i.Columns) })
}

func roleColumn(r *catalog.Relation) string {
	for _, c := range r.Columns {
		if namedLikeRoleColumn(c.Name) && !strings.HasPrefix(c.Type, "json") && !strings.HasPrefix(c.Type, "timestamp") {
			return c.Name
		}
	}
	for _, c := range r.Columns {
		if namedLikeRoleColumn(strings.Trim(lastPart(c.Type), `"`)) {
			return c.Name
		}
	}
	return ""
}

// expectedRoleColumn returns a column whose type or check lists a caller of an [expect] table, or "".
func (s *survey) expectedRoleColumn(r *catalog.Relation) string {
	for _, c := range r.Columns {
		for _, callers := range s.config.Expect {
			// A message's sender may be "admin" or "member" too, but a user has many messages.
			if !namedLikeSpeech(r.Name.Name) && !namedLikeAssignment(r.Name.Name) &&
				slices.ContainsFunc(s.trees.Domain(s.catalog, r, c),
					func(value string) bool { _, listed := callers[value]; return listed }) {
				return c.Name
			}
		}
	}
	return ""
}

// testedRoleColumn returns a column by which policies tell members apart, or "".
func (s *survey) testedRoleColumn(r *catalog.Relation, uses []observed) string {
	best := ""
	for _, use := range uses {
		for _, t := range use.tests {
			switch {
			case t.table != r.Name || len(t.values) == 0 || namedLikeLifecycle(t.column) || namedLikeConsumer(t.column):
			case r.Column(t.column) != nil && r.Column(t.column).Type != "boolean":
				return t.column
			case !slices.ContainsFunc(uses, func(other observed) bool {
				return !slices.ContainsFunc(other.tests, func(o testedColumn) bool { return o.column == t.column })
			}) && !NamedLikePrivilege(t.column):
				// A flag that every policy asks for says whether the row counts at all.
			default:
				best = cmp.Or(best, t.column)
			}
		}
	}
	return best
}

// roleValues lists what a role column can hold, or failing that what policies and its default name.
func (s *survey) roleValues(r *catalog.Relation, role string) []string {
	column := r.Column(role)
	if column == nil {
		return []string{"member"}
	}
	if values := s.trees.Domain(s.catalog, r, column); values != nil {
		return values
	}
	values := slices.Clone(s.tested[columnKey{r.Name, role}])
	initial, constant := s.trees.ConstantDefault(column)
	return lists.AppendNew(values, pick(constant, initial, "member"))
}
