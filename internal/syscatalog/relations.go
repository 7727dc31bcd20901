package syscatalog

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type relation = *catalog.Relation

func (s *System) relationTable(name string) *sqlvalue.Table {
	of := func(kinds []catalog.RelationKind, schema, table string, columns ...column[relation]) *sqlvalue.Table {
		rows := keep(s.allRelations(), func(r relation) bool { return slices.Contains(kinds, r.Kind) })
		return tabulate(rows, append([]column[relation]{
			{schema, func(r relation) any { return r.Name.Schema }},
			{table, func(r relation) any { return r.Name.Name }},
		}, columns...))
	}
	type kinds = []catalog.RelationKind
	tables := kinds{catalog.Table, catalog.PartitionedTable}
	owner := func(r relation) any { return r.Owner }
	definition := func(r relation) any { return viewDefinition(r) }
	switch name {
	case "pg_class":
		return s.pgClass()
	case "pg_tables":
		return of(tables, "schemaname", "tablename", []column[relation]{
			{"tableowner", owner},
			{"hasindexes", func(r relation) any { return len(r.Indexes) > 0 }},
			{"rowsecurity", func(r relation) any { return r.RLS }},
		}...)
	case "pg_stat_user_tables", "pg_stat_all_tables", "pg_statio_user_tables":
		return of(append(tables, catalog.MaterializedView), "schemaname", "relname", column[relation]{"relid", func(r relation) any { return OID(r.ID) }})
	case "pg_views":
		return of(kinds{catalog.View}, "schemaname", "viewname", []column[relation]{{"viewowner", owner}, {"definition", definition}}...)
	case "pg_matviews":
		return of(kinds{catalog.MaterializedView}, "schemaname", "matviewname", []column[relation]{{"matviewowner", owner}, {"definition", definition}}...)
	case "pg_sequences":
		return of(kinds{catalog.Sequence}, "schemaname", "sequencename", column[relation]{"sequenceowner", owner})
	case "information_schema.tables":
		return of(append(tables, catalog.View, catalog.ForeignTable), "table_schema", "table_name", fixed[relation]("table_catalog", DatabaseName),
			column[relation]{"table_type", func(r relation) any { return tableTypes[r.Kind] }})
	case "information_schema.views":
		return of(kinds{catalog.View}, "table_schema", "table_name", column[relation]{"view_definition", definition})
	case "information_schema.sequences":
		return of(kinds{catalog.Sequence}, "sequence_schema", "sequence_name")
	case "pg_partitioned_table":
		partitioned := keep(s.allRelations(), func(r relation) bool { return r.Kind == catalog.PartitionedTable })
		return tabulate(partitioned, []column[relation]{{"partrelid", func(r relation) any { return OID(r.ID) }}})
	case "pg_inherits":
		type parent = part[catalog.Name]
		return tabulate(partsOf(s, func(r relation) []catalog.Name { return r.Parents }), []column[parent]{
			{"inhrelid", func(p parent) any { return OID(p.table.ID) }},
			{"inhparent", func(p parent) any { return s.lookUpRelation(p.it.Schema, p.it.Name) }},
			{"inhseqno", func(p parent) any { return slices.Index(p.table.Parents, p.it) + 1 }},
		})
	case "pg_rewrite":
		return tabulate(keep(s.allRelations(), func(r relation) bool { return r.Query != nil }), []column[relation]{
			{"oid", func(r relation) any { return s.oidOf("rule", r.ID, "_RETURN") }},
			fixed[relation]("rulename", "_RETURN"),
			{"ev_class", func(r relation) any { return OID(r.ID) }},
		})
	case "pg_depend":
		return s.pgDepend()
	}
	return nil
}

var tableTypes = map[catalog.RelationKind]string{
	catalog.Table: "BASE TABLE", catalog.PartitionedTable: "BASE TABLE", catalog.View: "VIEW", catalog.ForeignTable: "FOREIGN",
}

var relationKinds = map[catalog.RelationKind]string{
	catalog.Table: "r", catalog.PartitionedTable: "p", catalog.View: "v", catalog.MaterializedView: "m", catalog.ForeignTable: "f", catalog.Sequence: "S",
}

func (s *System) pgClass() *sqlvalue.Table {
	rows := slices.Clone(s.allRelations())
	for _, r := range s.allRelations() {
		for _, each := range r.Indexes {
			rows = append(rows, &catalog.Relation{ID: each.ID, Name: catalog.Name{Schema: r.Name.Schema, Name: each.Name}, Owner: r.Owner})
		}
	}
	return tabulate(rows, []column[relation]{
		{"oid", func(r relation) any { return OID(r.ID) }},
		{"relname", func(r relation) any { return r.Name.Name }},
		{"relnamespace", func(r relation) any { return s.schemaOID(r.Name.Schema) }},
		{"relowner", func(r relation) any { return s.roleOID(r.Owner) }},
		{"relkind", func(r relation) any {
			if r.Kind == "" {
				return "i"
			}
			return relationKinds[r.Kind]
		}},
		{"relpersistence", func(r relation) any {
			if r.Name.Schema == "pg_temp" {
				return "t"
			}
			return "p"
		}},
		{"relhasindex", func(r relation) any { return len(r.Indexes) > 0 }},
		{"relrowsecurity", func(r relation) any { return r.RLS }},
		{"relforcerowsecurity", func(r relation) any { return r.RLSForced }},
		{"relispartition", func(r relation) any { return r.IsPartition }},
		{"relacl", func(r relation) any { return aclItems(r.ACL, r.Owner) }},
		{"reloptions", relationOptions},
	})
}

// relationOptions is paraphrased, because Postgres keeps "on" and "true" as written.
func relationOptions(r relation) any {
	var options sqlvalue.Array
	add := func(set bool, option string) {
		if set {
			options = append(options, sqlvalue.Of(option).With(spelling))
		}
	}
	add(r.SecurityInvoker, "security_invoker=true")
	add(r.SecurityBarrier, "security_barrier=true")
	add(r.CheckOption != "", "check_option="+r.CheckOption)
	if options == nil {
		return nil
	}
	return options
}

// A dependency is a row of pg_depend.
type dependency struct {
	class, refClass string
	object, ref     int64
	column          int
	kind            string
}

// pgDepend has the members of extensions, what views read, and the sequences that
// columns own. A last row stands for the other dependencies.
func (s *System) pgDepend() *sqlvalue.Table {
	var rows []dependency
	member := func(class string, oid int64, extension string) {
		if extension != "" {
			rows = append(rows, dependency{class, "pg_extension", oid, s.oidOf("extension", 0, extension), 0, "e"})
		}
	}
	for _, r := range s.allRelations() {
		member("pg_class", OID(r.ID), r.Extension)
		if r.Query != nil {
			for _, use := range r.Query.Uses {
				if _, ok := s.Object(use.Object).(relation); ok {
					rows = append(rows, dependency{"pg_rewrite", "pg_class", s.oidOf("rule", r.ID, "_RETURN"), OID(use.Object), use.Column, "n"})
				}
			}
		}
		if table, ok := s.Object(r.OwnedBy.Object).(relation); ok && r.OwnedBy.Object != 0 {
			kind := "a"
			if slices.ContainsFunc(table.Columns, func(c *catalog.Column) bool { return c.Number == r.OwnedBy.Column && c.Identity != "" }) {
				kind = "i"
			}
			rows = append(rows, dependency{"pg_class", "pg_class", OID(r.ID), OID(table.ID), r.OwnedBy.Column, kind})
		}
	}
	for _, f := range s.allFunctions() {
		member("pg_proc", OID(f.ID), f.Extension)
	}
	others := sqlvalue.Unsupported("pg_depend")
	known := func(d dependency, datum any) any {
		if d.class == "" {
			return others
		}
		return datum
	}
	t := tabulate(append(rows, dependency{kind: "n"}), []column[dependency]{
		{"classid", func(d dependency) any { return known(d, s.ClassOID(d.class)) }},
		{"objid", func(d dependency) any { return known(d, d.object) }},
		fixed[dependency]("objsubid", 0),
		{"refclassid", func(d dependency) any { return known(d, s.ClassOID(d.refClass)) }},
		{"refobjid", func(d dependency) any { return known(d, d.ref) }},
		{"refobjsubid", func(d dependency) any { return known(d, d.column) }},
		{"deptype", func(d dependency) any { return d.kind }},
	})
	t.Rows[len(rows)] = sqlvalue.Presence{Cause: others.As(sqlvalue.Guessed), Absent: true}
	return t
}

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
		rows := keep(partsOf(s, func(r relation) []*catalog.Column { return r.Columns }), func(a attribute) bool { return a.it.Default != nil })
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
			fixed[attribute]("table_catalog", DatabaseName),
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
