package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// A SharedTable is one that a policy opens to every signed-in user.
type SharedTable struct {
	Table  *catalog.Relation
	Policy *catalog.Policy
}

// staffOnlyFrom is how many open tables show an app for one team.
const staffOnlyFrom = 5

// sharing sums up how an app treats the people who sign in.
type sharing struct {
	// mostly says that sharing is the rule, and keeping users apart the exception.
	mostly bool
	// separates says that the policies of some table keep them apart.
	separates  bool
	hasTenants bool
}

type sharedTables struct {
	sharing
	// open are the tables that they all share.
	open []SharedTable
}

// tableSharing is what one table adds to that.
type tableSharing struct {
	isTenant, separates bool
	opener              *catalog.Policy
}

func (m *Model) sharing() sharing { return m.kept.sharing(wholeSchema{}) }

func (m *Model) sharedTables() sharedTables {
	return m.shared.Get(m.graph, func() (s sharedTables) {
		separated := 0
		for _, r := range lists.Filter(m.Relations(), isProjects) {
			table := m.kept.sharingOf(r)
			if s.hasTenants = s.hasTenants || table.isTenant; table.separates {
				separated++
			} else if table.opener != nil {
				s.open = append(s.open, SharedTable{r, table.opener})
			}
		}
		s.mostly, s.separates = len(s.open) >= max(staffOnlyFrom, 2*separated) && !s.hasTenants, separated > 0
		return s
	})
}

func (m *Model) sharingOf(r *catalog.Relation) tableSharing {
	s := tableSharing{isTenant: len(m.Ownership(r.Name).Members) > 0 && namedLikeTenantTable(r.Name.Name)}
	if r.RLS && m.Serves(r) {
		if s.separates = m.separatesUsers(r); !s.separates {
			// A policy that fails to keep users apart still shows that they were meant to be.
			if s.opener = m.sharingPolicy(r); s.opener != nil && m.opensByMistake(r, s.opener) {
				s.opener, s.separates = nil, true
			}
		}
	}
	return s
}

// opensByMistake reports whether an open policy, or one beside it, shows that users were not meant to share a table.
func (m *Model) opensByMistake(r *catalog.Relation, p *catalog.Policy) bool {
	return m.Ownership(r.Name).Owned() && (namedToSeparate(p.Name) ||
		namedForPrivateSubject(r.Name.Name) && m.ScopingPolicy(r) != nil && !namedForSignedIn(p.Name) && !namedForAllRows(p.Name))
}

// SharedByAll lists the open tables of an app that looks made for one team: many
// are open to whoever signs in, and no policy separates users. It is otherwise empty.
func (m *Model) SharedByAll() []SharedTable { return m.kept.sharedByAll(wholeSchema{}) }

func (m *Model) findSharedByAll() []SharedTable {
	if s := m.sharedTables(); s.mostly && !s.separates {
		return s.open
	}
	return nil
}

// separatesUsers leaves out profiles and roles, which even one team keeps apart.
func (m *Model) separatesUsers(r *catalog.Relation) bool {
	o := m.Ownership(r.Name)
	reads := m.Admissions(r, catalog.Select, m.Stranger().Role)
	return !o.IsProfile && !namedLikeStaffTable(r.Name.Name) && !slices.ContainsFunc(reads, (*Admission).Total) &&
		slices.ContainsFunc(reads, func(a *Admission) bool { return len(a.Ties) > 0 })
}

func (m *Model) sharingPolicy(r *catalog.Relation) *catalog.Policy {
	for _, command := range []catalog.Privilege{catalog.Update, catalog.Delete, catalog.Select} {
		if command == catalog.Select && m.Intent(r.Name).Published ||
			slices.ContainsFunc(m.Admissions(r, command, m.Anon().Role), (*Admission).Total) {
			continue
		}
		for _, a := range m.Admissions(r, command, m.Stranger().Role) {
			if a.Total() && a.Policy != nil {
				return a.Policy
			}
		}
	}
	return nil
}
