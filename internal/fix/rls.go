package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/usage"
)

func (d *drafter) enableRLS(r *remedy, table *catalog.Relation) {
	uses := d.usesOfRelation(table)
	r.affects = boundCalls(uses)
	enable := step{sql: fmt.Sprintf("alter table %s enable row level security;", sqlast.Quoted(table.Name))}
	switch {
	case len(table.Policies) > 0:
		enable.why = "Its policies do nothing until row level security is on."
		r.offer(enable)
	case table.IsPartition:
		enable.why = "Queries go through the parent table, whose policies still apply."
		r.offer(enable)
	case d.Access.Intent(table.Name).Public:
		enable.why = "The config declares it public, which is no reason to let anybody write."
		r.offer(enable, d.publicRead(table))
	case d.Project.Config.Access.StaffOnly || len(d.Access.SharedByAll()) > 0:
		enable.why = "This shuts out visitors who have not signed in."
		r.offer(enable, step{"The config says that every signed-in user is staff.", fmt.Sprintf("create policy %s on %s\n  for all to %s\n  using (true)\n  with check (true);",
			d.style.policyName(table, catalog.RowCommands, "staff"), sqlast.Quoted(table.Name), roleList(d.Project.Settings.UserRoles))})
		if !d.Project.Config.Access.StaffOnly {
			r.leave("The other tables are open to every signed-in user. If that is meant, set access.staff_only in rlsvet.toml and run this again.")
		}
	case d.Access.Suggest(table.Name, catalog.Select).Condition != "":
		enable.why = "From here on, only the policies below admit rows."
		d.offerPolicies(r, table, uses, enable)
		if column := d.bystander(table); column != "" {
			r.leave(fmt.Sprintf("Only %s ties a row to a user, and it seems to record who acted on the row, not whose it is.", column))
		}
	default:
		enable.why = "With no policy, only the service key and definer functions reach it."
		user := invokerUse(uses, catalog.RowCommands)
		if len(r.affects) > 0 {
			user = "the app"
		}
		if slices.ContainsFunc(uses.SQL, func(use usage.SQLUse) bool { return use.Kind == "policy" }) {
			user = cmp.Or(user, "another table's policy")
		}
		if user == "" {
			r.offer(enable)
			return
		}
		r.offer(enable, d.publicRead(table))
		r.leave(fmt.Sprintf("Nothing shows whose rows these are, and %s reads them. Keep the policy only if everybody may.", user))
	}
}

func (d *drafter) publicRead(table *catalog.Relation) step {
	return step{"Anybody may read it.", fmt.Sprintf("create policy %s on %s\n  for select to %s\n  using (true);",
		d.style.policyName(table, catalog.Select, "anybody"), sqlast.Quoted(table.Name), roleList(d.Project.Settings.APIRoles()))}
}

// offerPolicies tries the project's own way of writing the condition before a
// plain one, and for each the widest access first that gives nobody a privilege.
func (d *drafter) offerPolicies(r *remedy, table *catalog.Relation, uses usage.Usage, enable step) {
	r.serves = table.Name
	owned := d.Access.Ownership(table.Name)
	used := catalog.Select
	for _, call := range r.affects {
		used |= commandsOf(call.Operation)
	}
	if len(owned.Members) > 0 && len(owned.UserColumns)+len(owned.TenantColumns) == 0 {
		used &^= catalog.Insert // nobody is a member of a tenant that does not exist yet
	}
	// Who may rename a tenant or admit a member is a decision, unless the app makes
	// it. And what only the server writes, such as a subscription, is not the user's to write.
	wanted := catalog.RowCommands
	if len(owned.Members) > 0 || owned.Membership != nil || serverWrites(uses) {
		wanted = used
	}
	guard := d.guardSteps(table, wanted)
	for _, conditions := range d.conditions(table) {
		policies := func(commands catalog.Privilege, more ...step) []step {
			return slices.Concat([]step{enable}, d.policies(table, commands, conditions), more)
		}
		r.offer(policies(wanted)...)
		if len(guard) > 0 {
			r.offer(policies(wanted, guard...)...)
		}
		if used != wanted {
			r.offer(policies(used)...)
		}
	}
}

// bystander returns the column that policies would rest on, if it is one such as approved_by.
func (d *drafter) bystander(table *catalog.Relation) string {
	owned := d.Access.Ownership(table.Name)
	if len(owned.UserColumns) == 0 || len(d.tenantLinks(table)) > 0 {
		return ""
	}
	c := table.Column(owned.UserColumns[0].Column)
	if c == nil || c.NotNull || c.Default != nil || !strings.HasSuffix(c.Name, "_by") || c.Name == "created_by" || c.Name == "owned_by" {
		return ""
	}
	return c.Name
}

// guardSteps closes the columns that the new policies would hand to their users.
func (d *drafter) guardSteps(table *catalog.Relation, commands catalog.Privilege) []step {
	closed, owned := closures{}, d.Access.Ownership(table.Name)
	for _, c := range table.Columns {
		trusted := slices.ContainsFunc(d.Access.Trust(), func(t access.Trusted) bool { return t.Table == table.Name && t.Column == c.Name })
		switch {
		case slices.ContainsFunc(owned.UserColumns, func(u access.UserColumn) bool { return u.Column == c.Name }):
			if len(owned.TenantColumns) > 0 && !owned.IsProfile { // a tenant's policy would let members change the author
				closed[c.Name] = commands & catalog.Update
			}
		case trusted || access.NamedLikePrivilege(c.Name):
			closed[c.Name] = commands & closable(c)
		}
	}
	if d.columnUser(table, closed) != "" {
		return nil
	}
	return d.columnSteps(table, closed, d.Project.Settings.UserRoles)
}
