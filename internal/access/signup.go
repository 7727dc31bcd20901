package access

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// AuthUsers is the platform's table of accounts.
var AuthUsers = catalog.Name{Schema: "auth", Name: "users"}

// isProvided reports whether anybody who signs up has a row in a table, or is meant to add one.
func (m *Model) isProvided(table *catalog.Relation) bool { return m.kept.provided(table) }

func (m *Model) findProvided(table *catalog.Relation) bool {
	switch name := table.Name.Name; {
	case table.Name == AuthUsers:
		return true
	case namedLikeStaffTable(name) || namedLikeTenantTable(name) && !namedLikeProfileTable(name) || !m.hasUserKey(table):
		return false
	case m.madeAtSignup(table):
		return true
	}
	return namedLikeProfileTable(table.Name.Name) && !namedLikeMembership(table.Name.Name) &&
		slices.ContainsFunc(table.Policies, func(p *catalog.Policy) bool {
			reads := m.trees.ExprReads(m.catalog, Check.Of(p))
			return p.Commands == catalog.Insert && len(reads.Relations)+len(reads.Functions) == 0 &&
				m.Applies(p, m.Stranger().Role, catalog.Insert)
		})
}

func (m *Model) hasUserKey(table *catalog.Relation) bool {
	return slices.ContainsFunc(table.Columns, func(c *catalog.Column) bool {
		key := foreignKey(table, c.Name)
		return isKey(table, c.Name) && (key != nil && key.References == AuthUsers || namedLikeUserColumn(c.Name) ||
			c.Name == "id" && namedLikeProfileTable(table.Name.Name))
	})
}

// madeAtSignup reports whether a trigger on auth.users adds a row to a table.
func (m *Model) madeAtSignup(table *catalog.Relation) bool { return m.signupFunction(table) != nil }

// signupFunction returns the function that adds a new user's row to a table, or nil.
func (m *Model) signupFunction(table *catalog.Relation) *catalog.Function {
	users := m.catalog.Relation(AuthUsers)
	if users == nil {
		return nil
	}
	var queue []*catalog.Function
	for _, t := range users.Triggers {
		if !t.Disabled && t.Events&(catalog.Insert|catalog.Update) != 0 {
			queue = lists.AppendNew(queue, m.catalog.Functions(t.Function)...)
		}
	}
	for i := 0; i < len(queue); i++ {
		reads := m.trees.FunctionReads(m.catalog, queue[i])
		if slices.Contains(reads.Inserts, table) {
			return queue[i]
		}
		queue = lists.AppendNew(queue, reads.Functions...)
	}
	return nil
}

// isOwnChoice reports whether a value of a column looks like a kind of customer
// that users pick for themselves, such as buyer or seller. With no value given,
// it asks that of all that the column can hold.
func (m *Model) isOwnChoice(table *catalog.Relation, column, value string) bool {
	values := []string{value}
	if value == "" {
		values = m.trees.Domain(m.catalog, table, table.Column(column))
	}
	if len(values) == 0 || namedLikeEntitlement(column) || slices.ContainsFunc(values, func(v string) bool { return v == "true" || grantsAuthority(v) }) {
		return false
	}
	f := m.signupFunction(table)
	return f != nil && strings.Contains(f.Body, "raw_user_meta_data") && strings.Contains(f.Body, "'"+column+"'") ||
		!slices.ContainsFunc(values, func(v string) bool { return !namedLikePersona(v) })
}

// passesByDefault reports whether a row that was given no value passes a test.
func (m *Model) passesByDefault(t Test) bool {
	if t.Table == nil || t.class == nil {
		return false
	}
	column := t.Table.Column(t.Column)
	if t.Table.Name == AuthUsers && !t.WantsNull() {
		return t.Column == "email_confirmed_at" || t.Column == "confirmed_at"
	}
	if value, constant := m.trees.ConstantDefault(column); constant {
		return t.Allows(value)
	}
	return column != nil && column.Default == nil && !column.NotNull && !t.class.NotNull
}

func foreignKey(table *catalog.Relation, column string) *catalog.Constraint {
	var found *catalog.Constraint
	for _, c := range table.Constraints {
		if c.Kind == catalog.ForeignKey && slices.Contains(c.Columns, column) && (found == nil || len(c.Columns) < len(found.Columns)) {
			found = c
		}
	}
	return found
}

// linkOf returns the link that a column's foreign key makes, with no Table if it has none.
func linkOf(table *catalog.Relation, column string) Link {
	l := Link{Column: column}
	if key := foreignKey(table, column); key != nil {
		l.Table, l.RefColumn = key.References, "id"
		if i := slices.Index(key.Columns, column); i < len(key.RefColumns) {
			l.RefColumn = key.RefColumns[i]
		}
	}
	return l
}

// AutoEnablesRLS reports whether a table may have been given RLS by the dashboard's
// event trigger. A dump keeps its function, and leaves the trigger out.
func (m *Model) AutoEnablesRLS(r *catalog.Relation) bool {
	overloads := m.catalog.Functions(catalog.Name{Schema: "public", Name: "rls_auto_enable"})
	return len(overloads) > 0 && len(m.catalog.Frame.EventTriggers) == 0 && r.Name.Schema == "public" && !r.RLSSetAt.IsValid() &&
		overloads[0].DefinedAt.File < r.CreatedAt.File
}
