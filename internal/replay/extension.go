package replay

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (r *replayer) createExtension(s *pg.CreateExtensionStmt) {
	if old := r.Catalog.Extensions[s.Extname]; old != nil {
		// Which extensions a Supabase project starts with depends on its age.
		if s.IfNotExists || old.Origin == catalog.FromPlatform && !r.strict {
			return
		}
		refuseDuplicate(global("extension", s.Extname), old.CreatedAt, duplicateObject, `extension "%s" already exists`, s.Extname)
	}
	about := builtin.About(s.Extname)
	schema := about.Schema
	if schema == "" {
		schema = r.newName(optionText(s.Options, "schema"), "").Schema
	}
	if about.Requires != "" && r.Catalog.Extensions[about.Requires] == nil {
		r.installExtension(about.Requires, schema)
	}
	r.installExtension(s.Extname, schema)
}

// installExtension creates the members that are known. On Supabase a superuser owns them.
func (r *replayer) installExtension(name, schema string) {
	put(r, r.Catalog.Extensions, name, &catalog.Extension{Name: name, Schema: schema, Origin: r.origin, CreatedAt: r.at})
	origin, outer, commands := r.origin, r.current, r.commands
	defer func() { r.origin, r.extension, r.current, r.commands = origin, "", outer, commands }()
	r.origin, r.extension, r.current.path = catalog.FromExtension, name, []string{schema}
	if r.project.Supabase {
		r.current.role = platform.Superuser
	}
	if r.Catalog.Schemas[schema] == nil && !isSystemSchema(schema) {
		r.addSchema(schema, r.current.role)
	}
	for _, member := range builtin.Members(name, sqlast.QuoteIdent(schema)) {
		r.addMember(catalog.Name{Schema: schema, Name: member.Name}, member)
	}
	if !builtin.About(name).Complete {
		r.runScript(platform.Extension{Name: name}.StandIn())
	}
}

func (r *replayer) addMember(name catalog.Name, member builtin.Member) {
	if member.Kind == "function" {
		f := r.newFunction(name, "function")
		f.Language, f.Returns = "c", member.Result
		for i, typ := range member.Arguments {
			f.Parameters = append(f.Parameters, catalog.Parameter{Type: typ, Mode: "in"})
			if i >= len(member.Arguments)-member.Defaults {
				f.Parameters[i].Default = "NULL"
			}
		}
		if r.overload(name, f) == nil {
			r.enterFunction(f, false)
		}
		return
	}
	if _, id := catalog.FindType(r.Catalog, name.Schema, name.Name, nil); id != 0 {
		return
	}
	if member.Kind == "type" {
		r.addType(name, "base")
	} else {
		r.addRelation(name, catalog.RelationKind(member.Kind)).ColumnsPartial = true
	}
}

// extensionMayHave reports whether an extension whose members are not all known
// could provide an object.
func (r *replayer) extensionMayHave(s Subject) bool {
	for _, e := range r.Catalog.Extensions {
		about := builtin.About(e.Name)
		switch {
		case about.Complete && (s.Class != "function" || !slices.ContainsFunc(r.Catalog.Functions[catalog.Name{Schema: e.Schema, Name: s.Object.Name}], isMember)):
		case s.Class == "relation" && e.Schema == "public":
		case e.Schema == s.Object.Schema, s.Class != "relation" && s.Object.Schema == r.defaultSchema() && slices.Contains(r.searchPath(), e.Schema):
			return true
		}
	}
	return false
}

func isMember(f *catalog.Function) bool { return f.Extension != "" }

// extensionMayHaveSchema goes by name: timescaledb_information is timescaledb's.
func (r *replayer) extensionMayHaveSchema(schema string) bool {
	for name := range r.Catalog.Extensions {
		if !builtin.About(name).Complete && (strings.Contains(name, schema) || strings.Contains(schema, name)) && schema != "" {
			return true
		}
	}
	return false
}

// installed returns an extension that a statement needs, or nil.
func (r *replayer) installed(name string) *catalog.Extension {
	if r.Catalog.Extensions[name] == nil {
		r.missing(global("extension", name), undefinedObject, `extension "%s" does not exist`, name)
	}
	return r.Catalog.Extensions[name]
}

func (r *replayer) moveExtension(e *catalog.Extension, schema string) {
	if schema = cmp.Or(builtin.About(e.Name).Schema, schema); schema != e.Schema {
		r.moveAll(r.membersWhere(func(in, _, extension string) bool { return extension == e.Name && in == e.Schema }), schema)
		set(r, &e.Schema, schema)
	}
}
