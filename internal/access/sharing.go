package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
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
	// open are the tables that they all share.
	open []SharedTable
	// separated counts those in which policies keep them apart.
	separated  int
	hasTenants bool
}

func (m *Model) sharing() *sharing {
	if m.shared == nil {
		m.shared = &sharing{}
		for _, r := range m.relations {
			if isProjects(r) {
				m.shared.add(m, r)
			}
		}
	}
	return m.shared
}

func (s *sharing) add(m *Model, r *catalog.Relation) {
	s.hasTenants = s.hasTenants || len(m.Ownership(r.Name).Members) > 0 && namedLikeTenantTable(r.Name.Name)
	if !r.RLS || !m.Serves(r) {
		return
	}
	if m.separatesUsers(r) {
		s.separated++
	} else if p := m.sharingPolicy(r); p != nil {
		s.open = append(s.open, SharedTable{r, p})
	}
}

// mostly reports whether sharing is the rule, and keeping users apart the exception.
func (s *sharing) mostly() bool {
	return len(s.open) >= max(staffOnlyFrom, 2*s.separated) && !s.hasTenants
}

// SharedByAll lists the open tables of an app that looks made for one team: many
// are open to whoever signs in, and no policy separates users. It is otherwise empty.
func (m *Model) SharedByAll() []SharedTable {
	if s := m.sharing(); s.mostly() && s.separated == 0 {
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
