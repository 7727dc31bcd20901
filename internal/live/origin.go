package live

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// A live database does not record who made an object, so Supabase's are known
// by their schemas, owners and names.
var (
	// closedSchemas hold nothing of the project's, whoever owns it.
	closedSchemas = []string{
		"_analytics", "_realtime", "_supavisor", "cron", "graphql", "net", "pgbouncer", "pgmq", "pgsodium",
		"pgsodium_masks", "pgtle", "supabase_migrations", "vault",
	}
	// sharedSchemas are the platform's, but migrations can add to them.
	sharedSchemas = []string{"auth", "extensions", "graphql_public", "realtime", "storage", "supabase_functions"}
	// handedOver lists the platform's functions in those schemas that postgres may own.
	handedOver = []string{
		"extensions.grant_pg_cron_access", "extensions.grant_pg_graphql_access", "extensions.grant_pg_net_access",
		"extensions.pgrst_ddl_watch", "extensions.pgrst_drop_watch", "extensions.set_graphql_placeholder",
		"graphql_public.graphql", "realtime.topic",
	}
	platformRoles      = []string{"anon", "authenticated", "authenticator", "dashboard_user", "pgbouncer", "pgtle_admin", "postgres", "service_role"}
	platformExtensions = []string{"pg_graphql", "pg_stat_statements", "pgcrypto", "pgjwt", "supabase_vault", "uuid-ossp"}
)

func isServiceRole(name string) bool {
	return strings.HasPrefix(name, "supabase_") || strings.HasPrefix(name, "pgsodium_")
}

func platformIf(is bool) catalog.Origin {
	if is {
		return catalog.FromPlatform
	}
	return catalog.FromProject
}

func (r *reader) origin(self address, name catalog.Name, owner string) catalog.Origin {
	switch {
	case r.extensions[self]:
		return catalog.FromExtension
	case !r.Server.Supabase:
		return catalog.FromProject
	case slices.Contains(sharedSchemas, name.Schema):
		return platformIf(isServiceRole(owner) || owner == "dashboard_user" || slices.Contains(handedOver, name.String()))
	}
	return platformIf(slices.Contains(closedSchemas, name.Schema))
}

func (r *reader) schemaOrigin(self address, schema *catalog.Schema) catalog.Origin {
	if r.extensions[self] {
		return catalog.FromExtension
	}
	listed := slices.Contains(closedSchemas, schema.Name) || slices.Contains(sharedSchemas, schema.Name)
	return platformIf(schema.Name == "public" || r.Server.Supabase && listed)
}

func (r *reader) roleOrigin(role *catalog.Role) catalog.Origin {
	listed := isServiceRole(role.Name) || slices.Contains(platformRoles, role.Name)
	return platformIf(strings.HasPrefix(role.Name, "pg_") || r.Server.Supabase && listed)
}

func (r *reader) extensionOrigin(name string) catalog.Origin {
	return platformIf(name == "plpgsql" || r.Server.Supabase && slices.Contains(platformExtensions, name))
}
