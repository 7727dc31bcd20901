package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// eachUse visits each role, command and clause for which a policy admits something by itself.
func (m *Model) eachUse(r *catalog.Relation, p *catalog.Policy, visit func(role string, command catalog.Privilege, clause Clause)) {
	for _, role := range m.Roles() {
		for _, command := range (p.Commands & m.Privileges(r, role)).Each() {
			for _, clause := range lists.AppendNew([]Clause{ClauseFor(command)}, command == catalog.Update || command == catalog.Insert) {
				if m.Applies(p, role, command) && len(m.Written(r, p, clause, role)) > 0 {
					visit(role, command, clause)
				}
			}
		}
	}
}

// Subsumes reports whether one permissive policy admits something, and a wider one admits all of it.
func (m *Model) Subsumes(r *catalog.Relation, wide, narrow *catalog.Policy) bool {
	// What the policy gives to other roles is not modelled, so those must be the same.
	if !wide.Permissive || narrow.Commands&^wide.Commands != 0 || slices.ContainsFunc(narrow.Roles, func(role string) bool {
		return role != catalog.Public && !m.Applies(wide, role, narrow.Commands)
	}) {
		return false
	}
	used, covered := false, true
	m.eachUse(r, narrow, func(role string, command catalog.Privilege, clause Clause) {
		used = true
		covered = covered && m.Applies(wide, role, command) && covers(m.Written(r, wide, clause, role), m.Written(r, narrow, clause, role))
	})
	return used && covered
}

// Extends reports whether a wider policy spells out a narrower one, and whether it adds other branches.
func (m *Model) Extends(r *catalog.Relation, wide, narrow *catalog.Policy) (repeats, adds bool) {
	repeats = true
	m.eachUse(r, narrow, func(role string, _ catalog.Privilege, clause Clause) {
		branches, own := m.Written(r, wide, clause, role), m.Written(r, narrow, clause, role)
		repeated := lists.Filter(branches, func(a *Admission) bool { return covers(own, []*Admission{a}) })
		repeats, adds = repeats && covers(repeated, own), adds || len(repeated) < len(branches)
	})
	return repeats, adds
}

// CancelledBy returns a restrictive policy that leaves a permissive one nothing to admit, or nil.
func (m *Model) CancelledBy(r *catalog.Relation, p *catalog.Policy) *catalog.Policy {
	var limits []*catalog.Policy
	survives := false
	m.eachUse(r, p, func(role string, command catalog.Privilege, clause Clause) {
		if clause == ClauseFor(command) {
			limits = append(limits, m.restrictive(r, clause, command, role)...)
			survives = survives || len(m.Effective(r, p, clause, command, role)) > 0
		}
	})
	if survives || len(limits) == 0 {
		return nil
	}
	return limits[0]
}

// Forbidden returns a function or a table that a policy names, and that a role may not use.
func (m *Model) Forbidden(p *catalog.Policy, role string) (*catalog.Function, *catalog.Relation) {
	found := m.kept.forbidden(policyUse{p, role})
	return found.function, found.relation
}

type policyUse struct {
	policy *catalog.Policy
	role   string
}

type forbidden struct {
	function *catalog.Function
	relation *catalog.Relation
}

func (m *Model) findForbidden(use policyUse) forbidden {
	p, role := use.policy, use.role
	for _, expr := range []*catalog.Expr{p.Using, p.WithCheck} {
		reads := m.trees.ExprReads(m.catalog, expr)
		for _, f := range reads.Functions {
			// Without the types of its arguments, a call could mean another overload.
			if !slices.ContainsFunc(m.catalog.Functions(f.Name), func(f *catalog.Function) bool {
				return f.Owner == role || m.catalog.Frame.CanExecute(role, f)
			}) {
				return forbidden{function: f}
			}
		}
		for _, r := range reads.Relations {
			if r.Origin != catalog.FromElsewhere &&
				!slices.ContainsFunc(r.Columns, func(c *catalog.Column) bool { return m.HoldsColumn(r, c.Name, catalog.Select, role) }) &&
				len(r.Columns) > 0 {
				return forbidden{relation: r}
			}
		}
	}
	return forbidden{}
}
