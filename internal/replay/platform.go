package replay

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/sqlparse"
)

// explicitGrants is what Supabase takes from the defaults of a project that does
// not expose new tables. PUBLIC can still execute every new function.
const explicitGrants = `
alter default privileges for role postgres in schema public revoke select, insert, update, delete on tables from anon, authenticated, service_role;
alter default privileges for role postgres in schema public revoke usage, select on sequences from anon, authenticated, service_role;
alter default privileges for role postgres in schema public revoke execute on functions from anon, authenticated, service_role;`

const databaseOwner = "pg_database_owner"

var predefinedRoles = strings.Fields(databaseOwner + ` pg_checkpoint pg_create_subscription pg_execute_server_program pg_maintain
	pg_monitor pg_read_all_data pg_read_all_settings pg_read_all_stats pg_read_server_files pg_signal_backend
	pg_stat_scan_tables pg_use_reserved_connections pg_write_all_data pg_write_server_files`)

// platformSchemas hold more on Supabase than the stand-in does.
var platformSchemas = strings.Fields(`auth cron extensions graphql graphql_public net pgbouncer pgmq pgmq_public pgsodium
	pgsodium_masks pgtle realtime storage supabase_functions supabase_migrations vault`)

// historyTables are made by the tools that run migrations.
var historyTables = []string{"__drizzle_migrations", "_prisma_migrations", "flyway_schema_history", "goose_db_version", "schema_migrations"}

// start returns the database as it is before the first migration.
func start(tree *source.Tree, p *project.Project) *replayer {
	r := newReplayer(tree, p, state{
		Result:    Result{Catalog: catalog.New()},
		Users:     map[catalog.ID][]catalog.ID{},
		Unsettled: map[string]uncertainty{},
		TypeOf:    map[catalog.ID]catalog.ID{},
		Operators: map[catalog.ID]string{},
		Missed:    map[Subject]bool{},
	})
	r.origin = catalog.FromPlatform
	superuser := platform.Migrator
	if p.Supabase {
		superuser = platform.Superuser
	}
	r.connectAs(superuser)
	r.initdb(superuser)
	if p.Supabase {
		r.installSupabase()
	}
	for _, name := range append(p.Settings.APIRoles(), r.migrator()) {
		if r.Catalog.Roles[name] == nil {
			// The config names it, so it is there, but a migration may yet create it.
			r.addRole(name).Origin = catalog.FromElsewhere
		}
	}
	push(r, &r.Catalog.Roles[r.migrator()].MemberOf, databaseOwner)
	r.disconnect()
	r.origin = catalog.FromProject
	return r
}

func (r *replayer) initdb(superuser string) {
	for _, name := range predefinedRoles {
		r.addRole(name)
	}
	role := r.addRole(superuser)
	role.Superuser, role.BypassRLS, role.Login = true, true, true
	public := r.addSchema("public", databaseOwner)
	public.ACL = append(public.ACL, catalog.Grant{Grantee: catalog.Public, Privileges: catalog.Usage, Default: true})
	r.Catalog.Extensions["plpgsql"] = &catalog.Extension{Name: "plpgsql", Schema: "pg_catalog", Origin: r.origin}
}

func (r *replayer) installSupabase() {
	r.runScript(platform.RolesSQL)
	r.runScript(platform.ObjectsSQL)
	for _, e := range platform.Preinstalled {
		r.installExtension(e.Name, e.Schema)
	}
	if r.project.Settings.ExplicitGrants {
		r.runScript(explicitGrants)
	}
}

// runScript runs SQL of our own, which has no place in the project.
func (r *replayer) runScript(sql string) {
	for s := range sqlparse.Statements(sql) {
		if s.Syntax != nil && s.Syntax.Node.GetDoStmt() == nil {
			_ = r.attempt(statement{node: s.Syntax.Node, text: s.Syntax.Text}, false) // a name that the project took stays its own
		}
	}
}

// isForeign reports whether something that we lack may be provided by the
// platform, by an extension or by whoever set up the cluster.
func (r *replayer) isForeign(s Subject) bool {
	switch s.Class {
	case "role":
		return !r.project.Supabase || strings.HasPrefix(s.Part, "supabase_") || strings.HasPrefix(s.Part, "pg") || s.Part == "cli_login_postgres"
	case "schema":
		return r.isForeignSchema(s.Part)
	case "extension", "event trigger":
		return true // the platform's differ from one project to the next
	case "publication":
		return strings.HasPrefix(s.Part, "supabase_")
	}
	if rel := r.Catalog.Relations[s.Object]; s.Part != "" && rel != nil {
		return rel.Origin == catalog.FromElsewhere || rel.Origin != catalog.FromProject && s.Class != "policy"
	}
	return r.isForeignSchema(s.Object.Schema) || r.extensionMayHave(s) || s.Class == "relation" && slices.Contains(historyTables, s.Object.Name)
}

func (r *replayer) isForeignSchema(name string) bool {
	if schema := r.Catalog.Schemas[name]; schema != nil && schema.Origin == catalog.FromExtension {
		return true
	}
	return isSystemSchema(name) || r.project.Supabase && slices.Contains(platformSchemas, name) || r.extensionMayHaveSchema(name)
}

func isSystemSchema(name string) bool {
	return name == "pg_catalog" || name == "information_schema" || name == "pg_toast"
}
