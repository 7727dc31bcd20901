package fix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// closures maps a column to the commands that users may no longer run on it.
type closures map[string]catalog.Privilege

// closable leaves out insert for a column that an insert has to give.
func closable(c *catalog.Column) catalog.Privilege {
	if c.NotNull && c.Default == nil && c.Identity == "" {
		return catalog.Update
	}
	return catalog.Insert | catalog.Update
}

func (d *drafter) closeColumns(r *remedy, table *catalog.Relation) {
	certain, all := closures{}, closures{}
	roles := slices.Clone(d.Project.Settings.UserRoles)
	for _, attempt := range d.failedColumnRevokes(table) {
		certain[attempt.Column] |= attempt.Privileges
		all[attempt.Column] |= attempt.Privileges
		roles = append(roles, d.rolesMeantBy(attempt.Grantee)...)
	}
	for _, f := range r.findings {
		d.addEscalations(table, f, certain, all)
	}
	roles = slices.Compact(slices.Sorted(slices.Values(roles)))

	var commands catalog.Privilege
	for _, closed := range all {
		commands |= closed
	}
	r.affects = callsThat(boundCalls(d.usesOfRelation(table)), commands)
	for _, closed := range []closures{certain, all} {
		if steps := d.columnSteps(table, closed, roles); len(steps) > 0 && d.columnUser(table, closed) == "" {
			r.offer(steps...)
		}
	}
	switch user := d.columnUser(table, all); {
	case len(r.options) == 0 && user != "":
		r.offer(d.columnSteps(table, all, roles)...)
		r.leave(fmt.Sprintf("%s with the caller's rights. Move that behind the service key or a definer function first.", user))
	case table.ColumnsPartial:
		r.leave("The migrations do not show all of its columns, so the grant may lack some.")
	case len(certain) == 0:
		r.leave("Whether users may set this is a matter of intent.")
	}
}

// addEscalations adds the columns through which a finding's policy gives privileges away.
func (d *drafter) addEscalations(table *catalog.Relation, f finding.Finding, certain, all closures) {
	add := func(name string, sure bool) {
		c := table.Column(name)
		if c == nil {
			return
		}
		commands := catalog.Update
		if slices.Contains(f.Commands, "insert") || d.insertable(table) {
			commands = closable(c)
		}
		if all[name] |= commands; sure && f.Severity == finding.Error {
			certain[name] |= commands
		}
	}
	i := slices.IndexFunc(table.Policies, func(p *catalog.Policy) bool { return p.Name == f.Policy })
	if f.Rule != finding.PolicySelfEscalation || i < 0 {
		return
	}
	takesRow := false
	for _, e := range d.Access.Escalations(table, table.Policies[i], []string{f.Detail}) {
		if e.Kind == access.TakesRow { // the row itself is the privilege, whatever its columns hold
			takesRow = takesRow || e.Column == f.Detail
		} else {
			add(e.Column, e.Doubt == "")
		}
	}
	if !takesRow {
		add(f.Detail, true) // it may be code that trusts it
	}
}

// insertable reports whether users can make their own row, and so choose its values another way.
func (d *drafter) insertable(table *catalog.Relation) bool {
	self := d.Access.Stranger()
	self.Name, self.Kind = "self", access.Self
	return d.Access.Reach(table.Name, catalog.Insert, self).Extent != access.None
}

// failedColumnRevokes lists the revokes on a column that a grant on its table still overrides.
func (d *drafter) failedColumnRevokes(table *catalog.Relation) []catalog.Revoke {
	var failed []catalog.Revoke
	for _, attempt := range d.Catalog.Revokes {
		if attempt.Object != table.ID || table.Column(attempt.Column) == nil {
			continue
		}
		var held catalog.Privilege
		for _, role := range d.rolesMeantBy(attempt.Grantee) {
			held |= d.Catalog.Granted(role, table.ACL)
		}
		if attempt.Privileges &= held & columnCommands; attempt.Privileges != 0 {
			failed = append(failed, attempt)
		}
	}
	return failed
}

const columnCommands = catalog.Select | catalog.Insert | catalog.Update

// columnUser says what would break if the columns were closed, or returns "".
func (d *drafter) columnUser(table *catalog.Relation, closed closures) string {
	for _, column := range slices.Sorted(maps.Keys(closed)) {
		uses := d.usesOfColumn(table, column)
		if calls := callsThat(boundCalls(uses), closed[column]); len(calls) > 0 {
			return fmt.Sprintf("%s uses %s", calls[0].FileLine(), column)
		}
		if user := invokerUse(uses, closed[column]); user != "" {
			return fmt.Sprintf("The column %s is used by %s", column, user)
		}
	}
	return ""
}

// columnSteps revokes on the table and grants the other columns back, because
// a revoke on a column does nothing while a grant on its table stands.
func (d *drafter) columnSteps(table *catalog.Relation, closed closures, roles []string) []step {
	var steps []step
	for _, command := range columnCommands.Each() {
		shut := slices.DeleteFunc(slices.Sorted(maps.Keys(closed)), func(column string) bool { return closed[column]&command == 0 })
		holders := slices.DeleteFunc(slices.Clone(roles), func(role string) bool {
			return !slices.ContainsFunc(shut, func(column string) bool { return d.Access.HoldsColumn(table, column, command, role) })
		})
		if len(holders) == 0 {
			continue
		}
		why := fmt.Sprintf("Takes %s on %s away. A revoke on a column alone would do nothing.", command, strings.Join(shut, ", "))
		steps = append(steps, d.revoke(target{"table " + sqlast.Quoted(table.Name), table.ACL}, command, holders, why)...)
		for _, role := range holders {
			var open []string
			for _, c := range table.Columns {
				if !slices.Contains(shut, c.Name) && d.Access.HoldsColumn(table, c.Name, command, role) {
					open = append(open, sqlast.QuoteIdent(c.Name))
				}
			}
			if len(open) > 0 {
				steps = append(steps, step{
					"The other columns stay as they were. One that you add later needs its own grant.",
					fmt.Sprintf("grant %s (%s)\n  on table %s to %s;", command, strings.Join(open, ", "), sqlast.Quoted(table.Name), sqlast.QuoteIdent(role)),
				})
			}
		}
	}
	return steps
}
