package fix

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// conditions maps each command to what ties a row to the caller.
type conditions map[catalog.Privilege]string

func (d *drafter) conditions(table *catalog.Relation) []conditions {
	plain, styled := conditions{}, conditions{}
	learnt := d.learnCondition(table)
	for _, command := range catalog.RowCommands.Each() {
		plain[command], styled[command] = d.Access.Suggest(table.Name, command).Condition, learnt.of(command)
	}
	return lists.Filter([]conditions{d.withinTenant(table), styled, plain}, func(by conditions) bool { return by[catalog.Select] != "" })
}

func (d *drafter) policies(table *catalog.Relation, commands catalog.Privilege, by conditions) []step {
	each := commands.Each()
	if d.style.onePolicy && commands == catalog.RowCommands && by[catalog.Select] == by[catalog.Insert] {
		each = []catalog.Privilege{catalog.RowCommands}
	}
	var steps []step
	for _, command := range each {
		word, condition := command.String(), by[command]
		if command == catalog.RowCommands {
			word, condition = "all", by[catalog.Select]
		}
		who := d.admittedBy(table, condition)
		sql := fmt.Sprintf("create policy %s on %s\n  for %s to %s",
			d.style.policyName(table, command, who), sqlast.Quoted(table.Name), word, roleList(d.Project.Settings.UserRoles))
		if command != catalog.Insert {
			sql += "\n  using (" + condition + ")"
		}
		if command&(catalog.Insert|catalog.Update) != 0 {
			sql += "\n  with check (" + condition + ")"
		}
		whose := map[string]string{"owners": "Users %s only the rows that are theirs.", "members": "Members %s only their own tenant's rows."}[who]
		steps = append(steps, step{fmt.Sprintf(whose, verbs[command]), sql + ";"})
	}
	if refused := catalog.RowCommands &^ commands; refused != 0 {
		steps[len(steps)-1].why += fmt.Sprintf(" No policy allows them to %s: add what they need.", refused)
	}
	return steps
}

// admittedBy says whom a condition is for: "members" or "owners".
func (d *drafter) admittedBy(table *catalog.Relation, condition string) string {
	tests := func(column string) bool {
		return slices.ContainsFunc(slices.Collect(sqllex.Tokens(condition)), func(t sqllex.Token) bool { return t.Text == sqlast.QuoteIdent(column) })
	}
	tenants := d.tenantLinks(table)
	if len(tenants) > 0 && tests(tenants[0].Column) || condition == d.throughAncestors(table, mostAncestors) {
		return "members"
	}
	return "owners"
}

var verbs = map[catalog.Privilege]string{
	catalog.Select: "read", catalog.Insert: "add", catalog.Update: "change", catalog.Delete: "delete", catalog.RowCommands: "manage",
}
