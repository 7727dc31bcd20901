package syscatalog

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type attribute = part[*catalog.Column]

func (s *System) columnTable(name string) *sqlvalue.Table {
	switch name {
	case "pg_attribute":
		return s.attributes(func(relation) bool { return true }, []column[attribute]{
			{"attrelid", func(a attribute) any { return OID(a.table.ID) }},
			{"attname", func(a attribute) any { return a.it.Name }},
			{"atttypid", func(a attribute) any { return s.typeOID(a.it.Type) }},
			{"attnum", func(a attribute) any { return a.it.Number }},
			{"atttypmod", func(a attribute) any { return s.typeModifier(a.it.Type) }},
			{"attnotnull", func(a attribute) any { return a.it.NotNull }},
			{"atthasdef", func(a attribute) any { return a.it.Default != nil || a.it.Generated != nil }},
			{"attidentity", func(a attribute) any { return map[string]string{"always": "a", "by default": "d"}[a.it.Identity] }},
			{"attgenerated", func(a attribute) any { return map[bool]string{true: "s"}[a.it.Generated != nil] }},
			{"attisdropped", func(attribute) any { return false }},
			{"attislocal", func(a attribute) any { return !a.it.Inherited }},
			{"attacl", func(a attribute) any { return aclItems(a.it.ACL, a.table.Owner) }},
		})
	case "pg_attrdef":
		rows := lists.Filter(partsOf(s, func(r relation) []*catalog.Column { return r.Columns }), func(a attribute) bool { return a.it.Default != nil })
		return tabulate(rows, []column[attribute]{
			{"adrelid", func(a attribute) any { return OID(a.table.ID) }},
			{"adnum", func(a attribute) any { return a.it.Number }},
			{"adbin", func(a attribute) any { return s.spell(a.it.Default, a.table, a.it.Type) }},
		})
	case "information_schema.columns":
		return s.attributes(func(r relation) bool { return tableTypes[r.Kind] != "" }, located("table_schema", "table_name", []column[attribute]{
			{"column_name", func(a attribute) any { return a.it.Name }},
			{"ordinal_position", func(a attribute) any { return a.it.Number }},
			{"column_default", func(a attribute) any { return s.spell(a.it.Default, a.table, a.it.Type) }},
			{"is_nullable", func(a attribute) any { return yesNo(!a.it.NotNull) }},
			{"data_type", func(a attribute) any { return s.dataType(a.it.Type) }},
			{"character_maximum_length", func(a attribute) any { return modifier(s.baseType(a.it.Type), "character", 0) }},
			{"numeric_precision", func(a attribute) any { return numericPrecision(a.it.Type) }},
			{"numeric_scale", func(a attribute) any { return modifier(a.it.Type, "numeric", 1) }},
			{"udt_schema", func(a attribute) any { return s.udt(a.it.Type, true) }},
			{"udt_name", func(a attribute) any { return s.udt(a.it.Type, false) }},
			{"is_identity", func(a attribute) any { return yesNo(a.it.Identity != "") }},
			{"identity_generation", func(a attribute) any { return orNull(strings.ToUpper(a.it.Identity)) }},
			{"is_generated", func(a attribute) any { return map[bool]string{true: "ALWAYS", false: "NEVER"}[a.it.Generated != nil] }},
			{"generation_expression", func(a attribute) any { return s.spell(a.it.Generated, a.table, a.it.Type) }},
			fixed[attribute]("table_catalog", databaseName),
		}))
	}
	return nil
}

// attributes adds, for a relation whose columns are not all known, a row that stands for the rest.
func (s *System) attributes(wanted func(relation) bool, columns []column[attribute]) *sqlvalue.Table {
	rest := &catalog.Column{}
	rows := partsOf(s, func(r relation) []*catalog.Column {
		switch {
		case !wanted(r):
			return nil
		case r.ColumnsPartial:
			return append(slices.Clip(r.Columns), rest)
		}
		return r.Columns
	})
	t := tabulate(rows, columns)
	unknown := &sqlvalue.Cause{Level: sqlvalue.Unknown, Why: "columns that no migration adds"}
	for i, a := range rows {
		if a.it == rest {
			t.Rows[i] = sqlvalue.Presence{Cause: unknown.As(sqlvalue.Guessed), Absent: true}
		}
	}
	compute := t.Compute
	t.Compute = func(row, column int) value {
		if name := t.Columns[column]; rows[row].it == rest && name != "attrelid" && !strings.HasPrefix(name, "table_") {
			return sqlvalue.Of(unknown)
		}
		return compute(row, column)
	}
	return t
}
