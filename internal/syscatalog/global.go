package syscatalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

func itself(name string) any { return name }

// availableExtensions are those that migrations test for and Supabase offers.
var availableExtensions = strings.Fields(`
	btree_gin btree_gist citext cube dblink earthdistance fuzzystrmatch hstore http hypopg index_advisor intarray ltree
	moddatetime pg_cron pg_graphql pg_jsonschema pg_net pg_stat_statements pg_trgm pgaudit pgcrypto pgmq pgroonga
	pgsodium pgtap plpgsql plpgsql_check postgis postgres_fdw supabase_vault tablefunc unaccent uuid-ossp vector wrappers`)

// globalTable has the tables of objects that are in no schema.
func (s *System) globalTable(name string) *sqlvalue.Table {
	c := s.catalog()
	switch name {
	case "pg_namespace", "information_schema.schemata":
		return s.schemaTable(name == "pg_namespace")
	case "pg_roles", "pg_authid", "pg_user", "pg_auth_members":
		return s.roleTable(name)
	case "pg_publication", "pg_publication_tables", "pg_publication_rel":
		return s.publicationTable(name)
	case "pg_database":
		return tabulate([]string{databaseName}, []column[string]{{"datname", itself}})
	case "pg_extension":
		type extension = *catalog.Extension
		installed := maps.Clone(c.Extensions)
		installed["plpgsql"] = &catalog.Extension{Name: "plpgsql", Schema: "pg_catalog"}
		return tabulate(lists.ByKey(installed), []column[extension]{
			{"oid", func(e extension) any { return s.oidOf("extension", 0, e.Name) }},
			{"extname", func(e extension) any { return e.Name }},
			{"extnamespace", func(e extension) any { return s.schemaOID(e.Schema) }},
		})
	case "pg_available_extensions":
		return tabulate(availableExtensions, []column[string]{{"name", itself}})
	case "pg_event_trigger":
		type eventTrigger = *catalog.EventTrigger
		return tabulate(lists.ByKey(c.EventTriggers), []column[eventTrigger]{
			{"evtname", func(t eventTrigger) any { return t.Name }},
			{"evtevent", func(t eventTrigger) any { return t.Event }},
			{"evtfoid", func(t eventTrigger) any { return s.triggerFunctionOID(t.Function) }},
			{"evtenabled", func(t eventTrigger) any { return enabledCode(t.Disabled) }},
			{"evttags", func(t eventTrigger) any { return listOrNull(t.Tags) }},
		})
	}
	return nil
}

func (s *System) schemaTable(asCatalog bool) *sqlvalue.Table {
	type schema = *catalog.Schema
	rows := lists.ByKey(s.catalog().Schemas)
	for _, name := range systemSchemas {
		if s.catalog().Schemas[name] == nil {
			rows = append(rows, &catalog.Schema{Name: name})
		}
	}
	name := func(each schema) any { return each.Name }
	if !asCatalog {
		return tabulate(rows, []column[schema]{{"schema_name", name}, {"schema_owner", func(each schema) any { return each.Owner }}})
	}
	return tabulate(rows, []column[schema]{
		{"oid", func(each schema) any { return s.schemaOID(each.Name) }},
		{"nspname", name},
		{"nspowner", func(each schema) any { return s.roleOID(each.Owner) }},
		{"nspacl", func(each schema) any { return aclItems(each.ACL, each.Owner) }},
	})
}

func (s *System) roleTable(table string) *sqlvalue.Table {
	type role = *catalog.Role
	roles := lists.ByKey(s.catalog().Roles)
	oid, name := func(r role) any { return s.roleOID(r.Name) }, func(r role) any { return r.Name }
	switch table {
	case "pg_user":
		return tabulate(lists.Filter(roles, func(r role) bool { return r.Login }), []column[role]{
			{"usename", name}, {"usesysid", oid}, {"usesuper", func(r role) any { return r.Superuser }},
		})
	case "pg_auth_members":
		var pairs [][2]string
		for _, r := range roles {
			for _, parent := range r.MemberOf {
				pairs = append(pairs, [2]string{parent, r.Name})
			}
		}
		return tabulate(pairs, []column[[2]string]{
			{"roleid", func(pair [2]string) any { return s.roleOID(pair[0]) }},
			{"member", func(pair [2]string) any { return s.roleOID(pair[1]) }},
		})
	}
	unmodelled := sqlvalue.Of(false).With(sqlvalue.Unsupported("an attribute of a role").As(sqlvalue.Guessed))
	return tabulate(roles, []column[role]{
		{"oid", oid},
		{"rolname", name},
		{"rolsuper", func(r role) any { return r.Superuser }},
		{"rolinherit", func(r role) any { return r.Inherit }},
		{"rolcanlogin", func(r role) any { return r.Login }},
		{"rolbypassrls", func(r role) any { return r.BypassRLS }},
		fixed[role]("rolcreaterole", unmodelled),
		fixed[role]("rolcreatedb", unmodelled),
		fixed[role]("rolreplication", unmodelled),
	})
}

func (s *System) publicationTable(table string) *sqlvalue.Table {
	type publication = *catalog.Publication
	all := lists.ByKey(s.catalog().Publications)
	if table == "pg_publication" {
		return tabulate(all, []column[publication]{
			{"oid", func(p publication) any { return s.oidOf("publication", 0, p.Name) }},
			{"pubname", func(p publication) any { return p.Name }},
			{"puballtables", func(p publication) any { return p.AllTables }},
		})
	}
	type streamed = part[publication]
	rows := partsOf(s, func(r relation) []publication {
		return lists.Filter(all, func(p publication) bool {
			implied := r.IsTable() && (p.AllTables || slices.Contains(p.Schemas, r.Name.Schema))
			return slices.Contains(p.Tables, r.Name) || implied && table == "pg_publication_tables"
		})
	})
	if table == "pg_publication_tables" {
		return tabulate(rows, located("schemaname", "tablename", []column[streamed]{{"pubname", func(p streamed) any { return p.it.Name }}}))
	}
	return tabulate(rows, []column[streamed]{
		{"prpubid", func(p streamed) any { return s.oidOf("publication", 0, p.it.Name) }},
		{"prrelid", func(p streamed) any { return OID(p.table.ID) }},
	})
}
