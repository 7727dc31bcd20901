package syscatalog

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type relation = *catalog.Relation

func (s *System) relationTable(name string) *sqlvalue.Table {
	of := func(kinds []catalog.RelationKind, schema, table string, columns ...column[relation]) *sqlvalue.Table {
		rows := lists.Filter(s.allRelations(), func(r relation) bool { return slices.Contains(kinds, r.Kind) })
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
		return of(append(tables, catalog.View, catalog.ForeignTable), "table_schema", "table_name", fixed[relation]("table_catalog", databaseName),
			column[relation]{"table_type", func(r relation) any { return tableTypes[r.Kind] }})
	case "information_schema.views":
		return of(kinds{catalog.View}, "table_schema", "table_name", column[relation]{"view_definition", definition})
	case "information_schema.sequences":
		return of(kinds{catalog.Sequence}, "sequence_schema", "sequence_name")
	case "pg_partitioned_table":
		partitioned := lists.Filter(s.allRelations(), func(r relation) bool { return r.Kind == catalog.PartitionedTable })
		return tabulate(partitioned, []column[relation]{{"partrelid", func(r relation) any { return OID(r.ID) }}})
	case "pg_inherits":
		type parent = part[catalog.Name]
		return tabulate(partsOf(s, func(r relation) []catalog.Name { return r.Parents }), []column[parent]{
			{"inhrelid", func(p parent) any { return OID(p.table.ID) }},
			{"inhparent", func(p parent) any { return s.lookUpRelation(p.it.Schema, p.it.Name) }},
			{"inhseqno", func(p parent) any { return slices.Index(p.table.Parents, p.it) + 1 }},
		})
	case "pg_rewrite":
		return tabulate(lists.Filter(s.allRelations(), func(r relation) bool { return r.Query != nil }), []column[relation]{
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
