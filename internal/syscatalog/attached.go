package syscatalog

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type (
	policy  = part[*catalog.Policy]
	trigger = part[*catalog.Trigger]
)

// attachedTable has the tables of policies, indexes and triggers.
func (s *System) attachedTable(name string) *sqlvalue.Table {
	switch name {
	case "pg_policies", "pg_policy":
		return s.policyTable(name == "pg_policies")
	case "pg_indexes", "pg_index":
		return s.indexTable(name == "pg_indexes")
	case "pg_trigger":
		return s.pgTrigger()
	case "information_schema.triggers":
		return s.triggerEvents()
	}
	return nil
}

var policyCodes = map[catalog.Privilege]string{
	catalog.Select: "r", catalog.Insert: "a", catalog.Update: "w", catalog.Delete: "d", catalog.RowCommands: "*",
}

func (s *System) policyTable(asView bool) *sqlvalue.Table {
	rows := partsOf(s, func(r relation) []*catalog.Policy { return r.Policies })
	name := func(p policy) any { return p.it.Name }
	using := func(p policy) any { return s.spell(p.it.Using, p.table, "") }
	withCheck := func(p policy) any { return s.spell(p.it.WithCheck, p.table, "") }
	if asView {
		return tabulate(rows, located("schemaname", "tablename", []column[policy]{
			{"policyname", name},
			{"permissive", func(p policy) any { return map[bool]string{true: "PERMISSIVE", false: "RESTRICTIVE"}[p.it.Permissive] }},
			{"roles", func(p policy) any { return p.it.Roles }},
			{"cmd", func(p policy) any {
				if p.it.Commands == catalog.RowCommands {
					return "ALL"
				}
				return strings.ToUpper(p.it.Commands.String())
			}},
			{"qual", using},
			{"with_check", withCheck},
		}))
	}
	return tabulate(rows, []column[policy]{
		{"oid", func(p policy) any { return s.oidOf("policy", p.table.ID, p.it.Name) }},
		{"polname", name},
		{"polrelid", func(p policy) any { return OID(p.table.ID) }},
		{"polcmd", func(p policy) any { return policyCodes[p.it.Commands] }},
		{"polpermissive", func(p policy) any { return p.it.Permissive }},
		{"polroles", func(p policy) any {
			return sqlvalue.MapArray(sqlvalue.Of(p.it.Roles), func(role value) value { return sqlvalue.Of(s.roleOID(role.Text())) })
		}},
		{"polqual", using},
		{"polwithcheck", withCheck},
	})
}

func (s *System) indexTable(asView bool) *sqlvalue.Table {
	rows := partsOf(s, func(r relation) []*catalog.Index { return r.Indexes })
	if asView {
		return tabulate(rows, located("schemaname", "tablename", []column[index]{
			{"indexname", func(i index) any { return i.it.Name }},
			{"indexdef", func(i index) any { return s.indexDefinition(i) }},
		}))
	}
	return tabulate(rows, []column[index]{
		{"indexrelid", func(i index) any { return OID(i.it.ID) }},
		{"indrelid", func(i index) any { return OID(i.table.ID) }},
		{"indnatts", func(i index) any { return len(i.it.Columns) + len(i.it.Include) }},
		{"indnkeyatts", func(i index) any { return len(i.it.Columns) }},
		{"indisunique", func(i index) any { return i.it.Unique }},
		{"indisprimary", func(i index) any {
			return slices.ContainsFunc(i.table.Constraints, func(c *catalog.Constraint) bool { return c.Kind == catalog.PrimaryKey && c.Name == i.it.Name })
		}},
		fixed[index]("indisvalid", true),
		fixed[index]("indisready", true),
		{"indkey", func(i index) any { return columnNumbers(i.table, slices.Concat(i.it.Columns, i.it.Include)) }},
		{"indpred", func(i index) any { return s.spell(i.it.Where, i.table, "") }},
	})
}

func (s *System) triggers() []trigger {
	return partsOf(s, func(r relation) []*catalog.Trigger { return r.Triggers })
}

func (s *System) pgTrigger() *sqlvalue.Table {
	return tabulate(s.triggers(), []column[trigger]{
		{"oid", func(t trigger) any { return s.oidOf("trigger", t.table.ID, t.it.Name) }},
		{"tgrelid", func(t trigger) any { return OID(t.table.ID) }},
		{"tgname", func(t trigger) any { return t.it.Name }},
		{"tgfoid", func(t trigger) any { return s.triggerFunctionOID(t.it.Function) }},
		{"tgenabled", func(t trigger) any { return enabledCode(t.it.Disabled) }},
		fixed[trigger]("tgisinternal", false),
	})
}

func (s *System) triggerFunctionOID(name catalog.Name) int64 {
	for _, f := range s.catalog().Functions[name] {
		if f.IsTrigger() {
			return OID(f.ID)
		}
	}
	return s.oidOf("builtin", 0, name.Name)
}

func enabledCode(disabled bool) string {
	if disabled {
		return "D"
	}
	return "O"
}

// triggerEvents has a row for each event of a trigger but TRUNCATE, which the standard lacks.
func (s *System) triggerEvents() *sqlvalue.Table {
	var rows []trigger
	for _, t := range s.triggers() {
		for _, event := range (t.it.Events & catalog.RowCommands).Each() {
			single := *t.it
			single.Events = event
			rows = append(rows, trigger{t.table, &single})
		}
	}
	return tabulate(rows, located("event_object_schema", "event_object_table", []column[trigger]{
		{"trigger_schema", func(t trigger) any { return t.table.Name.Schema }},
		{"trigger_name", func(t trigger) any { return t.it.Name }},
		{"event_manipulation", func(t trigger) any { return strings.ToUpper(t.it.Events.String()) }},
		{"action_timing", func(t trigger) any { return strings.ToUpper(t.it.Timing) }},
		{"action_orientation", func(t trigger) any { return orientation(t.it) }},
		{"action_statement", func(t trigger) any { return s.triggerAction(t.it) }},
	}))
}
