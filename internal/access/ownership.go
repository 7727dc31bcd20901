package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// maxParents bounds the chain from a table to the one that names its owner.
const maxParents = 6

// Ownership returns whose rows a table holds.
func (m *Model) Ownership(table catalog.Name) Ownership { return m.kept.ownership(table) }

func (m *Model) findOwnership(table catalog.Name) Ownership {
	if o := m.kept.owners(wholeSchema{})[table]; o != nil {
		return *o
	}
	return Ownership{}
}

// A survey works out the ownership of every table at once, since each depends on others.
type survey struct {
	*Model
	tables []*catalog.Relation
	owners map[catalog.Name]*Ownership
	// tenants holds, by the name of its column, the tenant of the first membership that has one so named.
	tenants map[string]Link
	// compared holds the columns that a policy compares with the caller's id, and
	// whether that admits the caller to rows that exist.
	compared map[columnKey]bool
	// claimed holds the columns that a policy compares with a claim.
	claimed map[columnKey]bool
	// joined holds the ways in which policies lead from a row that names the caller to another.
	joined map[catalog.Name][]observed
	// tested holds the values that policies compare a column with.
	tested map[columnKey][]string
	// rents says that the app is about letting property.
	rents bool
}

type columnKey struct {
	table  catalog.Name
	column string
}

func newSurvey(m *Model) *survey {
	s := &survey{Model: m, compared: map[columnKey]bool{}, claimed: map[columnKey]bool{}, joined: map[catalog.Name][]observed{},
		tested: map[columnKey][]string{}}
	s.tables = lists.Filter(m.Relations(), func(r *catalog.Relation) bool { return r.Query == nil })
	s.rents = slices.ContainsFunc(s.tables, func(r *catalog.Relation) bool { return namedLikeRental(r.Name.Name) })
	for _, r := range m.Relations() {
		seen := m.kept.observations(r)
		for _, c := range seen.compared {
			s.compared[c.columnKey] = s.compared[c.columnKey] || c.grants
		}
		for _, column := range seen.claimed {
			s.claimed[columnKey{r.Name, column}] = true
		}
		for _, use := range seen.joined {
			s.joined[use.table] = append(s.joined[use.table], use)
		}
		for _, t := range seen.tested {
			s.tested[t.columnKey] = lists.AppendNew(s.tested[t.columnKey], t.values...)
		}
	}
	return s
}

func (s *survey) run() map[catalog.Name]*Ownership {
	s.owners, s.tenants = map[catalog.Name]*Ownership{}, map[string]Link{}
	for _, r := range s.tables {
		s.owners[r.Name] = &Ownership{}
	}
	// A column may refer to a profile that refers to another, so this takes rounds.
	for round, changed := 0, true; round < 3 && changed; round++ {
		changed = false
		for _, r := range s.tables {
			before := s.owners[r.Name].UserColumns
			s.findUsers(r)
			changed = changed || !slices.Equal(before, s.owners[r.Name].UserColumns)
		}
	}
	for _, r := range s.tables {
		s.findMembership(r)
	}
	for _, r := range slices.Backward(s.tables) {
		if member := s.owners[r.Name].Membership; member != nil && member.Tenant.Column != "id" {
			s.tenants[member.Tenant.Column] = member.Tenant
		}
	}
	for _, r := range s.tables {
		s.findTenants(r)
	}
	for range maxParents {
		s.findParents()
	}
	return s.owners
}

func (s *survey) findUsers(r *catalog.Relation) {
	o := s.owners[r.Name]
	var users []UserColumn
	for _, c := range r.Columns {
		if user, ok := s.userColumn(r, c); ok {
			users = append(users, user)
		}
	}
	rank := func(u UserColumn) int {
		return pick(u.Grants, 0, 3) + pick(namedLikeOwner(u.Column), 0, pick(namedLikeActor(u.Column), 1, 2))
	}
	slices.SortStableFunc(users, func(a, b UserColumn) int { return cmp.Compare(rank(a), rank(b)) })
	o.UserColumns = users
	o.IsProfile = slices.ContainsFunc(users, func(u UserColumn) bool { return isKey(r, u.Column) })
}

func (s *survey) userColumn(r *catalog.Relation, c *catalog.Column) (UserColumn, bool) {
	grants, compared := s.compared[columnKey{r.Name, c.Name}]
	user := UserColumn{Link: linkOf(r, c.Name), Grants: grants}
	if target := s.owners[user.Table]; target != nil && target.IsProfile && !namedLikeTenantColumn(c.Name) && !s.holdsGroups(user.Table) {
		user.Indirect = !slices.ContainsFunc(target.UserColumns, func(u UserColumn) bool {
			return u.Column == user.RefColumn && !u.Indirect
		})
		return user, !s.config.Access.TenantColumns.MatchColumn(r.Name, c.Name)
	}
	switch {
	case s.config.Access.TenantColumns.MatchColumn(r.Name, c.Name):
		return user, false
	case s.config.Access.UserColumns.MatchColumn(r.Name, c.Name), user.Table == AuthUsers,
		c.Default != nil && strings.Contains(c.Default.SQL, "auth.uid()"):
		return user, true
	case compared:
		// An address, a path or a list can admit a user, but is not their id.
		return user, !namedLikePersonal(c.Name) && !strings.HasSuffix(c.Type, "]") && !strings.HasPrefix(c.Type, "json") &&
			c.Name != "name" && c.Name != "topic"
	case c.Name == "id" && !s.supabase:
		return user, r.Name.Name == "users"
	}
	return user, isProjects(r) && namedLikeUserColumn(c.Name) && (user.RefColumn == "" || namedLikeProfileTable(user.Table.Name))
}

// holdsGroups tells a tenant that each user owns one of from a profile.
func (s *survey) holdsGroups(table catalog.Name) bool {
	return namedLikeTenantTable(table.Name) && !slices.ContainsFunc(s.owners[table].UserColumns,
		func(u UserColumn) bool { return u.Column == "id" }) ||
		!namedLikeProfileTable(table.Name) && !s.isProvided(s.catalog.Relation(table)) &&
			!slices.ContainsFunc(s.owners[table].UserColumns, func(u UserColumn) bool {
				return namedLikeOwner(u.Column) && !strings.HasPrefix(u.Column, "owner")
			})
}

func (o Ownership) user(column string) bool {
	return slices.ContainsFunc(o.UserColumns, func(u UserColumn) bool { return u.Column == column })
}

// onlySigned reports whether the rows name users, if at all, only to record who wrote them.
func (o Ownership) onlySigned() bool {
	return len(o.TenantColumns)+len(o.Members) == 0 && o.Parent == nil && !slices.ContainsFunc(o.UserColumns, func(u UserColumn) bool {
		return !namedLikeStamp(u.Column) && !strings.HasPrefix(u.Column, "author")
	})
}

func (s *survey) findTenants(r *catalog.Relation) {
	o := s.owners[r.Name]
	for _, c := range r.Columns {
		l := linkOf(r, c.Name)
		configured := s.config.Access.TenantColumns.MatchColumn(r.Name, c.Name)
		claimed := s.claimed[columnKey{r.Name, c.Name}] && strings.HasSuffix(snake(c.Name), "id") && isProjects(r)
		if o.Membership != nil && o.Membership.Tenant.Column == c.Name {
			l = o.Membership.Tenant
		} else if l.RefColumn == "" && (!isKey(r, c.Name) || c.Default == nil) { // a key that makes its own values refers to nothing
			l = s.tenantByName(c.Name)
		}
		tenant := s.owners[l.Table]
		hasMembers := tenant != nil && len(tenant.Members) > 0 && l.Table != r.Name
		if configured || (!o.user(c.Name) || hasMembers && !tenant.IsProfile) &&
			(hasMembers || claimed || namedLikeTenantColumn(c.Name) && !s.isRenter(c.Name) || o.Membership != nil && l == o.Membership.Tenant) {
			o.TenantColumns = append(o.TenantColumns, l)
		}
	}
}

// isRenter tells the tenant of a lease from a customer whose rows are kept apart.
func (s *survey) isRenter(column string) bool { return s.rents && strings.HasPrefix(column, "tenant") }

// tenantByName finds the tenant of a column that has no foreign key, from a membership's column of that name.
func (s *survey) tenantByName(column string) Link {
	return cmp.Or(s.tenants[column], Link{Column: column})
}

// findParents goes one step down from the tables that are owned so far.
func (s *survey) findParents() {
	found := map[*Ownership]*Link{}
	for _, r := range s.tables {
		o := s.owners[r.Name]
		if o.Owned() {
			continue
		}
		for _, c := range r.Columns {
			l := linkOf(r, c.Name)
			if parent := s.owners[l.Table]; parent != nil && parent.Owned() &&
				(found[o] == nil || c.NotNull && !r.Column(found[o].Column).NotNull) {
				found[o] = &l
			}
		}
	}
	for o, parent := range found {
		o.Parent = parent
	}
}

// Links lists the columns by which a table's rows belong to a tenant or to another owned row.
func (m *Model) Links(r *catalog.Relation) []Link {
	o := m.Ownership(r.Name)
	links := slices.Clone(o.TenantColumns)
	for _, c := range r.Columns {
		l := linkOf(r, c.Name)
		if !o.user(c.Name) && l.Table != r.Name && m.Ownership(l.Table).Owned() &&
			!slices.ContainsFunc(links, func(have Link) bool { return have.Column == c.Name }) {
			links = append(links, l)
		}
	}
	return links
}

// Memberships lists the tables that tie users to a table's rows, to their tenant, or to their parent's.
func (m *Model) Memberships(table catalog.Name) []*Membership {
	var all []*Membership
	for queue, i := []catalog.Name{table}, 0; i < len(queue); i++ {
		o := m.Ownership(queue[i])
		all = lists.AppendNew(all, o.Members...)
		for _, l := range o.TenantColumns {
			if queue = lists.AppendNew(queue, l.Table); l.RefColumn == "" {
				all = lists.AppendNew(all, m.kept.membersOn(l.Column)...)
			}
		}
		if o.Parent != nil {
			queue = lists.AppendNew(queue, o.Parent.Table)
		}
	}
	return all
}

// membershipsOn finds the memberships of a tenant that has no table of its own.
func (m *Model) membershipsOn(column string) []*Membership {
	var all []*Membership
	for _, r := range m.Relations() {
		if member := m.Ownership(r.Name).Membership; member != nil && member.Tenant.Column == column {
			all = append(all, member)
		}
	}
	return all
}
