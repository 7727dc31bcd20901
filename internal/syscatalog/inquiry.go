package syscatalog

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// ReturnsSet reports whether one of the functions that Call knows returns rows.
func ReturnsSet(name string) bool { return name == "aclexplode" }

// Call applies a function that looks at the catalog. It returns nil if there is none of that name.
func (s *System) Call(name string, arguments []sqlvalue.Value) *sqlvalue.Table {
	switch {
	case name == "aclexplode" && len(arguments) == 1:
		return s.explode(arguments[0])
	case name == "format_type" && len(arguments) == 2:
		return sqlvalue.Single(s.formatType(arguments[0], arguments[1]))
	case name == "pg_get_expr" && len(arguments) > 1: // the catalogs hold the text itself
		return sqlvalue.Single(arguments[0])
	}
	apply := s.sessionFunction(name)
	if len(arguments) > 0 {
		apply = s.objectFunction(name)
	}
	switch doubt := sqlvalue.DoubtOf(arguments); {
	case apply == nil:
		return nil
	case doubt.AtLeast(sqlvalue.Unknown) || slices.ContainsFunc(arguments, value.IsNull):
		return sqlvalue.Single(value{Cause: doubt})
	default:
		return sqlvalue.Single(sqlvalue.Of(apply(arguments)).With(doubt))
	}
}

func (s *System) sessionFunction(name string) func([]value) any {
	switch name {
	case "current_user", "current_role", "user", "session_user":
		return func([]value) any { return s.session.Role() }
	case "current_database", "current_catalog":
		return func([]value) any { return databaseName }
	case "current_schema":
		return func([]value) any { return sqlvalue.Subscript(sqlvalue.Of(s.currentSchemas()), sqlvalue.Of(1)) }
	}
	return nil
}

func (s *System) currentSchemas() []string {
	return lists.Filter(s.session.SearchPath(), func(name string) bool { return s.catalog().Schemas[name] != nil && name != "pg_temp" })
}

func (s *System) objectFunction(name string) func([]value) any {
	if typeName, ok := strings.CutPrefix(name, "to_"); ok && missing[typeName][0] != "" {
		return func(a []value) any { return s.toReg(a[0], typeName) }
	}
	switch name {
	case "has_table_privilege", "has_column_privilege", "has_any_column_privilege", "has_function_privilege",
		"has_schema_privilege", "has_sequence_privilege":
		return func(a []value) any { return s.hasPrivilege(name[len("has_"):len(name)-len("_privilege")], a) }
	case "pg_has_role":
		return s.hasRole
	case "current_schemas":
		return func([]value) any { return s.currentSchemas() }
	case "pg_get_userbyid":
		return func(a []value) any { return s.roleName(a[0]) }
	case "pg_get_serial_sequence":
		return s.serialSequence
	case "oidvectortypes":
		return func(a []value) any {
			names := sqlvalue.MapArray(a[0], func(oid value) value { return s.formatType(oid, value{}) })
			joined, _ := sqlvalue.Call("array_to_string", []value{names, sqlvalue.Of(", ")})
			return joined
		}
	case "pg_get_constraintdef", "pg_get_triggerdef":
		return func(a []value) any { return s.partDefinition(a[0]) }
	case "pg_get_functiondef", "pg_get_function_arguments", "pg_get_function_identity_arguments", "pg_get_function_result", "pg_function_is_visible",
		"pg_get_viewdef", "pg_get_indexdef", "pg_table_is_visible", "obj_description", "col_description":
		return func(a []value) any { return s.describe(name, a) }
	}
	return nil
}

func (s *System) hasRole(a []value) any {
	if len(a) < 2 {
		return nil
	}
	role, of := s.session.Role(), s.roleName(a[len(a)-2])
	if len(a) > 2 {
		role = s.roleName(a[0])
	}
	if strings.EqualFold(a[len(a)-1].Text(), "usage") {
		return s.catalog().ActsAs(role, of)
	}
	return s.isMember(role, of)
}

func (s *System) serialSequence(a []value) any {
	table, ok := s.objectAt(s.toReg(a[0], "regclass")).(relation)
	if !ok || len(a) < 2 || table.Column(a[1].Text()) == nil {
		return nil
	}
	for _, r := range s.allRelations() {
		if r.OwnedBy == (catalog.Use{Object: table.ID, Column: table.Column(a[1].Text()).Number}) {
			return sqlast.Quoted(r.Name)
		}
	}
	return nil
}

func (s *System) partDefinition(oid value) any {
	if key := s.keyOf("trigger", oid); key.name != "" {
		if r, ok := s.Object(key.owner).(relation); ok {
			if i := slices.IndexFunc(r.Triggers, func(t *catalog.Trigger) bool { return t.Name == key.name }); i >= 0 {
				return s.triggerDefinition(trigger{r, r.Triggers[i]})
			}
		}
	}
	key := s.keyOf("constraint", oid)
	if r, ok := s.Object(key.owner).(relation); ok {
		if i := slices.IndexFunc(r.Constraints, func(c *catalog.Constraint) bool { return c.Name == key.name }); i >= 0 {
			return s.constraintDefinition(constraint{r, r.Constraints[i]})
		}
	}
	return nil
}

func (s *System) describe(name string, a []value) any {
	oid := a[0]
	if _, isName := oid.Datum.(string); isName {
		oid = s.toReg(oid, "regclass")
	}
	switch object := s.objectAt(oid).(type) {
	case function:
		return s.describeFunction(name, object)
	case index:
		if name == "pg_get_indexdef" && len(a) == 1 {
			return s.indexDefinition(object)
		}
	case relation:
		switch name {
		case "pg_get_viewdef":
			return viewDefinition(object)
		case "pg_table_is_visible":
			return s.relationName(object) == sqlast.QuoteIdent(object.Name.Name)
		case "col_description":
			if i := slices.IndexFunc(object.Columns, func(c *catalog.Column) bool { return a[len(a)-1].Datum == int64(c.Number) }); i >= 0 {
				return orNull(object.Columns[i].Comment)
			}
			return nil
		}
		return orNull(object.Comment)
	}
	return sqlvalue.Unsupported(name + "() of this object")
}

func (s *System) describeFunction(name string, f function) any {
	switch name {
	case "pg_get_functiondef":
		return s.functionDefinition(f)
	case "pg_get_function_arguments":
		return s.arguments(f, true)
	case "pg_get_function_identity_arguments":
		return s.arguments(f, false)
	case "pg_get_function_result":
		return s.result(f)
	case "pg_function_is_visible":
		return slices.Contains(s.session.SearchPath(), f.Name.Schema)
	}
	return orNull(f.Comment)
}
