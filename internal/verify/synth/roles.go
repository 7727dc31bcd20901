package synth

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// TenantLink returns a membership table's link to its tenant, or nil.
func (t *Table) TenantLink() *Link {
	if m := t.Ownership.Membership; m != nil && t.column(m.Tenant.Column) != nil {
		return t.column(m.Tenant.Column).link
	}
	return nil
}

// Tenant returns the table that a membership table ties users to, or nil.
func (t *Table) Tenant() *Table {
	if l := t.TenantLink(); l != nil {
		return l.Parent
	}
	return nil
}

const mostRoles = 8

// Roles lists the roles that a membership table gives.
func (t *Table) Roles() []string {
	roles := t.Ownership.Membership.Roles
	if c := t.column(t.Ownership.Membership.RoleColumn); c != nil && c.link != nil && c.link.Parent != nil && len(c.link.Parent.seeded) > 0 {
		roles = nil
		for _, row := range c.link.Parent.seeded {
			roles = lists.AppendNew(roles, row.label())
		}
	}
	if len(roles) == 0 {
		return []string{"member"}
	}
	return roles[:min(len(roles), mostRoles)]
}

// label returns the name of a row in a table of roles.
func (r *Row) label() string {
	for _, name := range slices.Concat([]string{"key", "code", "slug", "name"}, r.key) {
		if c := r.Table.column(name); c != nil && (c.kind.isText() || len(c.choices) > 0) {
			return r.Values[name].Text
		}
	}
	return r.Values[r.key[0]].Text
}

func (t *Table) ordinaryRole() string {
	roles := t.Roles()
	if i := slices.IndexFunc(roles, ordinaryRole.MatchString); i >= 0 {
		return roles[i]
	}
	return roles[max(0, slices.IndexFunc(roles, func(role string) bool { return !privilegedName.in(role) }))]
}

// Holding returns what a row must hold for a column to give a role, which may be a row of another table.
func (t *Table) Holding(name, role string) map[string]Value {
	c := t.column(name)
	switch {
	case c == nil:
		return map[string]Value{}
	case c.link != nil && c.link.Parent != nil:
		for _, row := range c.link.Parent.seeded {
			for _, value := range row.Values {
				if value.Text == role {
					return map[string]Value{name: row.Values[c.link.RefColumns[c.link.main]]}
				}
			}
		}
		return map[string]Value{}
	case c.kind.dimensions > 0:
		return map[string]Value{name: Text("{" + strconv.Quote(role) + "}")}
	case c.kind.base == "boolean" && role != "true" && role != "false":
		return map[string]Value{name: Text(strconv.FormatBool(role != "member"))}
	}
	return map[string]Value{name: Text(role)}
}

const mostGlobals = 12

func isGlobal(c access.Caller) bool {
	return c.Kind == access.Global || c.Kind == access.Member && c.Claim != "" && c.Value != ""
}

// globalRoles lists the roles that are tied to no row.
func (w *World) globalRoles() []access.Caller {
	var globals []access.Caller
	for _, r := range w.Catalog.SortedRelations() {
		if w.tables[r.Name] != nil || len(r.Policies) > 0 {
			for _, caller := range w.Model.Callers(r.Name) {
				if isGlobal(caller) {
					globals = lists.AppendNew(globals, caller)
				}
			}
			// Those that the config names must not be cut off the end of the list.
			for _, line := range w.Model.Expectations(r.Name) {
				if caller, found := w.Model.Caller(r.Name, line.Caller); found && isGlobal(caller) {
					globals = lists.AppendNew([]access.Caller{caller}, globals...)
				}
			}
		}
	}
	for i, caller := range globals {
		globals[i] = w.withSource(caller)
	}
	return slices.DeleteFunc(globals, func(c access.Caller) bool { return w.tables[c.Table] != nil && !w.canConfer(w.tables[c.Table], c) })
}

// withSource adds the column from which the access token hook takes a role claim, if it does.
func (w *World) withSource(caller access.Caller) access.Caller {
	if caller.Claim == "" || w.claims.hook == nil {
		return caller
	}
	hook := w.Read(w.claims.hook.Body)
	for _, t := range w.Tables {
		for _, c := range t.columns {
			holds := slices.Contains(c.choices, caller.Value) && c.kind.base != "boolean" || strings.HasSuffix(caller.Claim, c.Name) && c.link == nil
			if t.Owner != nil && t.Ownership.Membership == nil && hook.Mentions(t.Name.Name) && hook.Mentions(c.Name) && holds {
				caller.Table, caller.Column = t.Name, c.Name
				return caller
			}
		}
	}
	return caller
}

// recast deals with the members who could not be given their role. Where a
// tenant can have only one holder of it, that is the founder.
func (w *World) recast() {
	for _, side := range []Side{A, B} {
		cast := &w.casts[side]
		cast.Members = slices.DeleteFunc(cast.Members, func(p *Person) bool {
			if len(p.Seats) == 0 || p.rows[p.Seats[0].Table] != nil {
				return false
			}
			seat, founder := p.Seats[0], cast.Founder
			row := founder.rows[seat.Table]
			if row == nil || row.Values[p.Caller.Column].Text != seat.Role {
				p.Caller = access.Caller{Role: p.Caller.Role}
				return true
			}
			p.ID, p.Email, p.number, p.rows, p.Founded = founder.ID, founder.Email, founder.number, founder.rows, true
			return false
		})
	}
}

// castGlobals adds a holder of each global role. Where the token names the
// tenant such a role may be the tenant's, so each side gets one.
func (w *World) castGlobals() {
	sides := []Side{Neither}
	if len(w.claims.tenants)+len(w.claims.tenantSettings) > 0 {
		sides = []Side{A, B}
	}
	for i, caller := range w.globalRoles() {
		if t := w.tables[caller.Table]; t != nil && (caller.Column == "" || !t.Ownership.IsProfile) && t.Ownership.Membership == nil {
			t.privileged = true
		}
		for _, side := range sides {
			if caller.Kind = access.Global; i < mostGlobals {
				w.addPerson(side, caller.Name, caller).Privileged = true
			}
		}
	}
	for _, t := range w.Tables {
		t.privileged = t.privileged || t.Owner != nil && t.Ownership.Membership == nil && privilegedName.in(t.Name.Name) &&
			(w.code.policies.Mentions(t.Name.Name) || w.claims.hook != nil && w.Read(w.claims.hook.Body).Mentions(t.Name.Name))
	}
}

// canConfer reports whether a row of the table can be what makes somebody staff.
// Having a row anywhere in a table of documents or members is just a policy's mistake.
func (w *World) canConfer(t *Table, c access.Caller) bool {
	switch {
	case t.Owner == nil || len(t.Ownership.Members) > 0:
		return false
	case t.Ownership.Membership != nil:
		return c.Column != "" && (t.TenantLink() == nil || !t.TenantLink().Required() || t.Ownership.IsProfile && c.Column != t.Ownership.Membership.RoleColumn)
	case c.Column == "":
		// Nor is it a standing to have a row that anybody may add, as a seller's.
		open := w.Model.Reach(t.Name, catalog.Insert, w.Model.Stranger()).Extent != access.None
		return privilegedName.in(t.Name.Name) || t.Ownership.IsProfile && !profileName.in(t.Name.Name) && !open
	}
	return true
}
