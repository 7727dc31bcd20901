package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

type keptKey struct {
	accessKey
	column string
}

// choose returns what it takes to put a value of one's choice in a column of a
// row that a write's check admits, or nil if grants, the check or a trigger prevent it.
// Values, if any are given, are those that would do.
func (m *Model) choose(r *catalog.Relation, w Write, column string, values []string) *Admission {
	command, role, check := w.Command, w.Role, w.Check
	c := r.Column(column)
	if c == nil || c.Generated != nil || c.Identity == "always" || !m.HoldsColumn(r, column, command, role) || check.TieOn(column) != nil {
		return nil
	}
	e := m.evaluator(m.request(role))
	term := e.Column(eval.Subject(r), column)
	wanted := logic.Fact{Op: logic.IsNull, Not: true, A: term}
	if values != nil {
		wanted = logic.Fact{Op: logic.OneOf, A: term, Values: values}
	}
	way := check.way.With(append(w.oldFacts(r), wanted)...)
	if way == nil {
		return nil
	}
	var doubtful *Admission
	for _, kept := range m.keptWays(r, command, role, column) {
		both := way.And(kept)
		if both == nil || m.constrains(both, r, column, values == nil) {
			continue
		}
		a := m.read(both)
		if a.Policy = check.Policy; len(a.Standings) > len(check.Standings) || a.roleTests() > check.roleTests() || a.TieOn(column) != nil {
			continue
		}
		if a.Unknown == "" {
			return a
		}
		doubtful = a
	}
	return doubtful
}

// keptWays returns the ways in which triggers let a column keep the value that it is given.
func (m *Model) keptWays(r *catalog.Relation, command catalog.Privilege, role, column string) []*logic.Way {
	return m.keptValues.Get(m.graph, keptKey{accessKey{r, command, role}, column}, func() []*logic.Way {
		return m.evaluator(m.request(role)).Keeps(r, command, column)
	})
}

// roleTests counts the conditions on the rows that tie the caller.
func (a *Admission) roleTests() (n int) {
	for _, tie := range a.Ties {
		n += len(tie.Tests) + pick(tie.Direct(), 0, 1)
	}
	return n
}

// constrains reports whether a way holds a column of the new row to something
// that the caller does not choose: its old value, or another row's.
func (m *Model) constrains(way *logic.Way, r *catalog.Relation, column string, anyValue bool) bool {
	isColumn := func(t *logic.Term) bool { return t.IsColumn(logic.SubjectID, column) }
	for _, class := range way.Classes {
		switch term := class.Terms[0]; {
		case class.Null && term.IsColumn(logic.OldID, column), wasPrivileged(class):
			return true
		case !class.Any(isColumn) || term.Has(logic.Unknown) && len(class.Terms) == 1:
		case len(class.Terms) > 1 && !m.onlyNamesParent(class, r, column), len(class.Terms) == 1 && term.Kind == logic.Apply,
			anyValue && class.Fixed():
			return true
		}
	}
	return slices.ContainsFunc(way.Absent, func(absent *logic.Way) bool {
		// A search that finds only the caller's own memberships finds none elsewhere.
		return absent.Mentions(isColumn) && !slices.ContainsFunc(m.read(absent).Ties, func(p *Proof) bool {
			return p.Holder() == nil || !m.isProvided(p.Holder()) && !m.Ownership(p.Holder().Name).IsProfile
		})
	})
}

// wasPrivileged reports whether a class asks that the old row already held a privilege.
func wasPrivileged(class *logic.Class) bool {
	term := class.Terms[0]
	return term.Kind == logic.Column && term.Row.ID == logic.OldID && namedLikeAuthority(term.Text) && class.NotNull &&
		class.Values != nil &&
		!slices.ContainsFunc(class.Values, func(v string) bool { return v != "true" && !grantsAuthority(v) })
}

// onlyNamesParent reports whether a class asks no more than a foreign key does.
func (m *Model) onlyNamesParent(class *logic.Class, r *catalog.Relation, column string) bool {
	parent := linkOf(r, column)
	return !slices.ContainsFunc(class.Terms, func(t *logic.Term) bool {
		return !t.IsColumn(logic.SubjectID, column) &&
			(t.Kind != logic.Column || t.Row.ID < logic.FirstBoundID || t.Row.Table.Name != parent.Table || t.Text != parent.RefColumn)
	})
}

// maxWrites bounds the pairs of clauses that are tried for one policy.
const maxWrites = 64

// A Write is a way for a role to insert or update a row.
type Write struct {
	Command catalog.Privilege
	Role    string
	// Using admits the row that an update replaces, and Check the new one.
	Using, Check *Admission
}

// with returns the write with a narrower check.
func (w Write) with(check *Admission) Write {
	w.Check = check
	return w
}

// oldFacts returns what USING says of the row that an update replaces, which triggers may ask about.
func (w Write) oldFacts(r *catalog.Relation) []logic.Fact {
	if w.Using == nil || len(r.Triggers) == 0 {
		return nil
	}
	// The two clauses may share the rows of a subquery, which would make old and new alike.
	direct := lists.Filter(w.Using.way.Facts, func(f logic.Fact) bool {
		return !f.Has(logic.Claim, logic.Unknown) && !f.Any(func(t *logic.Term) bool { return t.Kind == logic.Column && !isJudged(t) })
	})
	return logic.NewWay(nil, direct, nil).About(eval.Subject(r), eval.Old(r)).Facts
}

// tiedElsewhere reports whether an admission ties the row to the caller through
// other rows. Reading the row itself, to see what it was, does not count.
func tiedElsewhere(r *catalog.Relation, a *Admission) bool {
	return slices.ContainsFunc(a.Ties, func(p *Proof) bool {
		return !p.Direct() && (len(p.rows) != 1 || p.rows[0].Table != r || !slices.ContainsFunc(p.Columns, func(c string) bool {
			return isKey(r, c)
		}))
	})
}

// Writes lists the ways to write a table that take no standing and that a policy's check admits.
// The policy is nil for a table whose RLS is off.
func (m *Model) Writes(r *catalog.Relation, p *catalog.Policy, role string) []Write {
	ordinary := func(a *Admission) bool { return len(a.Standings) == 0 && a.Metadata == "" }
	var writes []Write
	for _, command := range []catalog.Privilege{catalog.Insert, catalog.Update} {
		if cycle := m.Recursion(r, command, role); cycle != nil && cycle.Through == nil {
			continue
		}
		for _, check := range m.byClause(r, Check, command, role) {
			if check.Policy != p || !ordinary(check) {
				continue
			}
			if command == catalog.Insert {
				writes = append(writes, Write{Command: command, Role: role, Check: check})
				continue
			}
			// Postgres pairs any policy's USING with any policy's check.
			for _, using := range lists.Filter(m.Admissions(r, command, role), ordinary) {
				if len(writes) < maxWrites || using == check {
					writes = append(writes, Write{command, role, using, check})
				}
			}
		}
	}
	return writes
}

// chooses returns what it takes for a write to put any value in a column, or nil if it cannot.
func (m *Model) chooses(r *catalog.Relation, w Write, column string) *Admission {
	return m.choose(r, w, column, nil)
}

// CanSet reports whether an ordinary signed-in user can choose a column's value
// in a row of their own, by insert or update.
func (m *Model) CanSet(table catalog.Name, column string) bool {
	return m.kept.canSet(columnKey{table, column})
}

func (m *Model) findCanSet(table catalog.Name, column string) bool {
	r := m.catalog.Relation(table)
	if r == nil || !r.IsTable() || !m.Serves(r) || r.Origin == catalog.FromElsewhere && !r.RLS {
		return false
	}
	for _, p := range append([]*catalog.Policy{nil}, r.Policies...) {
		for _, w := range m.Writes(r, p, m.Stranger().Role) {
			if a := m.chooses(r, w, column); a != nil && a.Unknown == "" && m.isOrdinary(w) && m.canStart(r, w) {
				return true
			}
		}
	}
	return false
}

// isOrdinary reports whether a write takes no particular role in a tenant.
func (m *Model) isOrdinary(w Write) bool {
	for _, a := range []*Admission{w.Using, w.Check} {
		if a != nil && slices.ContainsFunc(a.Ties, m.asksForRole) {
			return false
		}
	}
	return true
}

// asksForRole reports whether a tie leaves out the members who have the usual role.
func (m *Model) asksForRole(tie *Proof) bool {
	return tie.Secret || slices.ContainsFunc(tie.Tests, func(t Test) bool {
		return t.Table != nil && !namedLikeLifecycle(t.Column) && !t.WantsNull() && !tie.Own && !m.passesByDefault(t) &&
			(t.class == nil || !t.Allows("member"))
	})
}

// canStart reports whether there is room for a write's row: a user has only one profile.
func (m *Model) canStart(r *catalog.Relation, w Write) bool {
	if w.Command != catalog.Insert || !m.Ownership(r.Name).IsProfile || !m.madeAtSignup(r) {
		return true
	}
	return slices.ContainsFunc(m.Admissions(r, catalog.Delete, w.Role), func(a *Admission) bool {
		return len(a.Standings) == 0 && a.Unknown == "" && !slices.ContainsFunc(a.Ties, func(p *Proof) bool { return !p.Direct() })
	})
}
