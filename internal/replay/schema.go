package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

func (r *replayer) addSchema(name, owner string) *catalog.Schema {
	schema := &catalog.Schema{ID: r.newID(), Name: name, Origin: r.origin, Owner: owner, ACL: r.initialACL(schemas, "", owner), CreatedAt: r.at}
	put(r, r.Catalog.Schemas, name, schema)
	return schema
}

func (r *replayer) createSchema(s *pg.CreateSchemaStmt) {
	owner, name := r.current.role, s.Schemaname
	if s.Authrole != nil {
		owner = r.roleName(s.Authrole)
	}
	if name == "" {
		name = owner
	}
	switch old := r.Catalog.Schemas[name]; {
	case old == nil:
		r.did("CREATE SCHEMA", "schema", r.addSchema(name, owner).ID)
	case s.IfNotExists:
		return
	case old.Origin == catalog.FromElsewhere, old.Origin == catalog.FromPlatform && slices.Contains(optionalSchemas, name):
		set(r, &old.Origin, r.origin)
		set(r, &old.CreatedAt, r.at)
	default:
		r.claimSchemaName(name)
	}
	if len(s.SchemaElts) == 0 {
		return
	}
	outer := r.current
	set(r, &r.current, settings{role: owner, path: append([]string{name}, outer.path...)})
	for _, element := range s.SchemaElts {
		r.executeDeparsed(element)
	}
	set(r, &r.current, outer)
}

// optionalSchemas are in the stand-in, but on Supabase only once their feature is on.
var optionalSchemas = []string{"cron", "net", "pgmq", "pgsodium", "supabase_functions"}

func (r *replayer) claimSchemaName(name string) {
	if old := r.Catalog.Schemas[name]; old != nil {
		refuseDuplicate(global("schema", name), old.CreatedAt, duplicateSchema, `schema "%s" already exists`, name)
	}
}

// members are objects that have a schema and an owner.
type members struct {
	relations []*catalog.Relation
	functions []*catalog.Function
	types     []*catalog.Type
}

// membersWhere lists the objects whose schema, owner and extension pass a test.
func (r *replayer) membersWhere(test func(schema, owner, extension string) bool) members {
	return members{
		oldestFirst(r.relations, func(x *catalog.Relation) bool { return test(x.Name.Schema, x.Owner, x.Extension) }),
		oldestFirst(r.functions, func(x *catalog.Function) bool { return test(x.Name.Schema, x.Owner, x.Extension) }),
		oldestFirst(r.types, func(x *catalog.Type) bool { return test(x.Name.Schema, x.Owner, x.Extension) }),
	}
}

func (r *replayer) inSchema(name string) members {
	return r.membersWhere(func(schema, _, _ string) bool { return schema == name })
}

func (r *replayer) ofExtension(name string) members {
	return r.membersWhere(func(_, _, extension string) bool { return extension == name })
}

func (r *replayer) ownedBy(name string) members {
	return r.membersWhere(func(_, owner, _ string) bool { return owner == name })
}

func (m members) isEmpty() bool { return len(m.relations)+len(m.functions)+len(m.types) == 0 }

func (r *replayer) moveAll(m members, schema string) {
	for _, rel := range m.relations {
		r.moveRelation(rel, catalog.Name{Schema: schema, Name: rel.Name.Name})
	}
	for _, f := range m.functions {
		r.moveFunction(f, catalog.Name{Schema: schema, Name: f.Name.Name})
	}
	for _, t := range m.types {
		r.moveType(t, catalog.Name{Schema: schema, Name: t.Name.Name})
	}
}

func (r *replayer) renameSchema(schema *catalog.Schema, name string) {
	r.claimSchemaName(name)
	old := schema.Name
	erase(r, r.Catalog.Schemas, old)
	set(r, &schema.Name, name)
	put(r, r.Catalog.Schemas, name, schema)
	r.moveAll(r.inSchema(old), name)
	for i, defaults := range r.Catalog.DefaultPrivileges {
		if defaults.Schema == old {
			set(r, &r.Catalog.DefaultPrivileges[i].Schema, name)
		}
	}
	for _, e := range r.Catalog.Extensions {
		if e.Schema == old {
			set(r, &e.Schema, name)
		}
	}
	for _, publication := range r.Catalog.Publications {
		substitute(r, publication.Schemas, old, name)
	}
	r.removed(catalog.Removal{Kind: "schema", Object: schema.ID, Name: catalog.Name{Schema: old}, NewName: catalog.Name{Schema: name}})
}
