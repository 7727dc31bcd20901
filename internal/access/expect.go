package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// ExpectationKey returns the key of the [expect] table that speaks for a table, or "".
// Its exact name wins over a glob, and a longer glob over a shorter one.
func (m *Model) ExpectationKey(table catalog.Name) string {
	keys := lists.Filter(slices.Sorted(maps.Keys(m.config.Expect)), func(key string) bool {
		return config.Patterns{key}.MatchObject(table.String())
	})
	if len(keys) == 0 {
		return ""
	}
	precision := func(key string) int { return len(key) + pick(strings.ContainsAny(key, "*?{"), 0, 1000) }
	return slices.MaxFunc(keys, func(a, b string) int { return cmp.Compare(precision(a), precision(b)) })
}

// Expectations returns the [expect] lines for a table, or nil if it has none.
func (m *Model) Expectations(table catalog.Name) []Expectation {
	key := m.ExpectationKey(table)
	if key == "" {
		return nil
	}
	lines := m.config.Expect[key]
	var all []Expectation
	for _, caller := range lists.AppendNew([]string{"anon", "stranger"}, slices.Sorted(maps.Keys(lines))...) {
		commands, listed := lines[caller]
		e := Expectation{Caller: caller, Implied: !listed}
		for _, command := range commands {
			name, column, named := strings.Cut(command, "(")
			if e.Commands |= catalog.ParsePrivilege(strings.TrimSpace(name)); named {
				e.Columns = append(e.Columns, strings.Trim(column, `) "`))
			}
		}
		all = append(all, e)
	}
	return all
}

// Expects reports whether the config lists a command for anon or for strangers.
func (m *Model) Expects(table catalog.Name, command catalog.Privilege, role string) bool {
	return slices.ContainsFunc(m.Expectations(table), func(e Expectation) bool {
		// Whatever anon is meant to do, somebody who signs in may.
		return e.Commands&command == command && (e.Caller == "anon" || e.Caller == "stranger" && !m.IsAnon(role))
	})
}

// OthersAddRows reports whether [expect] has a role add a table's rows, and not
// the user whom they name, as when staff book a customer's appointment.
func (m *Model) OthersAddRows(table catalog.Name) bool {
	var selfCannot, roleCan bool
	for _, e := range m.Expectations(table) {
		inserts := e.Commands&catalog.Insert != 0
		selfCannot, roleCan = selfCannot || e.Caller == "self" && !inserts, roleCan || inserts
	}
	return selfCannot && roleCan
}

// An Outcome is what the model says of one command in an [expect] line.
type Outcome uint8

// The outcomes.
const (
	Refused Outcome = iota
	// Depends means that it works on some rows, or that a step is unknown.
	Depends
	Works
	// NotJudged marks an insert that an [expect] line says nothing about.
	NotJudged
)

// Outcome says whether a command works in the sense of [expect]: on the caller's
// own row for self, and otherwise on another user's. The policy is one that admits it.
func (m *Model) Outcome(table catalog.Name, command catalog.Privilege, c Caller) (Outcome, *catalog.Policy) {
	o := m.Ownership(table)
	if command == catalog.Insert && (len(o.Members) > 0 && len(o.TenantColumns) == 0 ||
		o.Membership != nil && (c.Kind == Member || c.Kind == Self)) {
		return NotJudged, nil
	}
	outcome, policy := Refused, (*catalog.Policy)(nil)
	ownOnly := false
	for _, part := range m.Reach(table, command, c).Parts {
		if part.Extent == Own && c.Kind != Self && (command != catalog.Insert || part.throughParent) {
			continue
		}
		if part.throughParent && c.Kind == Self && o.Membership != nil && !o.IsProfile {
			continue // whom a share names is not the owner of what it shares
		}
		if part.Extent == Own && c.Kind != Self && len(m.Links(m.catalog.Relation(table))) == 0 {
			ownOnly = true // with no tenant to add it to, a row in their own name says nothing of them
			continue
		}
		if this := pick(part.certain(), Works, Depends); this > outcome {
			outcome, policy = this, part.Policy
		}
	}
	if ownOnly && outcome == Refused {
		return NotJudged, nil
	}
	// A request names its row by a filter, which the SELECT policies apply to.
	if outcome != Refused && (command == catalog.Update || command == catalog.Delete) {
		if seen, _ := m.Outcome(table, catalog.Select, c); seen != Works {
			outcome = Depends
		}
	}
	return outcome, policy
}

func (p Part) certain() bool {
	return p.Extent != Unknown && (p.Condition == "" || p.Condition == inAnyTenant)
}

// CanUpdate reports whether a caller can change one column of a row that they can update.
func (m *Model) CanUpdate(r *catalog.Relation, column string, c Caller) bool {
	if !m.HoldsColumn(r, column, catalog.Update, c.Role) {
		return false
	}
	holder := c
	if c.Kind == Self {
		holder = m.lowestMember(r)
	}
	return r.Query != nil || slices.ContainsFunc(m.byClause(r, Check, catalog.Update, c.Role), func(check *Admission) bool {
		for _, kept := range m.keptWays(r, catalog.Update, c.Role, column) {
			way, both := check.way.And(kept), check
			if way == nil || m.constrains(way, r, column, false) {
				continue
			}
			if way != check.way {
				both = m.read(way)
			}
			if m.partOf(both, c, holder).Extent != None {
				return true
			}
		}
		return false
	})
}

// UnmatchedExpectations lists the keys of [expect] that name no table or view.
func (m *Model) UnmatchedExpectations() []string {
	return lists.Filter(slices.Sorted(maps.Keys(m.config.Expect)), func(key string) bool {
		return len(m.Relations()) > 0 && !slices.ContainsFunc(m.Relations(), func(r *catalog.Relation) bool {
			return config.Patterns{key}.MatchObject(r.Name.String())
		})
	})
}

// Caller finds the caller that a key of [expect] names. A role that the table's
// own policies never mention is looked for among those of the others.
func (m *Model) Caller(table catalog.Name, name string) (Caller, bool) {
	for _, r := range append([]*catalog.Relation{{Name: table}}, m.Relations()...) {
		callers := m.Callers(r.Name)
		if i := slices.IndexFunc(callers, func(c Caller) bool { return c.Name == name }); i >= 0 {
			return callers[i], true
		}
	}
	for _, r := range m.Relations() {
		if column := r.Column(roleColumn(r)); column != nil && slices.Contains(m.trees.Domain(m.catalog, r, column), name) {
			return Caller{Name: name, Kind: Global, Role: m.Stranger().Role, Table: r.Name, Column: column.Name, Value: name}, true
		}
	}
	return Caller{}, false
}

// Withheld lists the columns that a caller cannot read, set or change with a
// command that works for them. Grants, checks and triggers can each withhold one.
func (m *Model) Withheld(r *catalog.Relation, command catalog.Privilege, c Caller) []string {
	var columns []string
	for _, column := range r.Columns {
		writable := column.Generated == nil && column.Identity != "always"
		if command != catalog.Delete && !m.HoldsColumn(r, column.Name, command, c.Role) ||
			command == catalog.Update && writable && !m.CanUpdate(r, column.Name, c) {
			columns = append(columns, column.Name)
		}
	}
	return columns
}
