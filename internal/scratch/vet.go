package scratch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// guardName sorts first, because event triggers fire in order of name.
const guardName = "!rlsvet_guard"

const (
	// nothing is approved in place of a statement that has no bearing on access.
	nothing  = "select"
	guardSQL = `drop event trigger if exists "` + guardName + `";
create event trigger "` + guardName + `" on ddl_command_start execute function ` + SandboxSchema + ".guard();\n"
)

var (
	// harmlessRoles are the predefined roles that reach no file, program or other server.
	harmlessRoles = []string{"pg_monitor", "pg_read_all_data", "pg_read_all_settings", "pg_read_all_stats", "pg_stat_scan_tables"}
	// keptAttributes are those that bear on access, or name other roles.
	keptAttributes = []string{"inherit", "canlogin", "bypassrls", "addroleto", "rolemembers", "adminmembers"}
	// Settings with a dot are the application's, unless they belong to a server module.
	moduleSetting = lazy.Compile(`(?i)^(pl|pg_|auto_explain\.)`)
)

// vet returns what a superuser may run in place of a statement that Supabase
// allows and Postgres reserves, or "". It is always printed from the syntax tree
// that was checked, never copied from the migration.
func (s *session) vet(ctx context.Context, node *pg.Node) (string, error) {
	s.nameCurrentUser(node)
	switch statement := sqlast.Unwrap(node).(type) {
	case *pg.CreateExtensionStmt:
		return s.vetExtension(ctx, statement)
	case *pg.CreateEventTrigStmt:
		return s.vetEventTrigger(ctx, node, statement)
	case *pg.AlterExtensionStmt:
		return nothing, nil
	case *pg.CreateRoleStmt:
		return s.vetCreateRole(node, statement), nil
	case *pg.AlterRoleSetStmt:
		return s.vetSetting(statement.Role, statement.Setstmt), nil
	case *pg.AlterDatabaseSetStmt:
		return s.vetSetting(nil, statement.Setstmt), nil
	case *pg.CreateFdwStmt:
		// With no handler a wrapper connects to nothing.
		name := sqlast.QuoteIdent(statement.Fdwname)
		return fmt.Sprintf("create foreign data wrapper %[1]s; grant usage on foreign data wrapper %[1]s to public", name), nil
	case *pg.CreatePublicationStmt:
		if statement.ForAllTables {
			name := sqlast.QuoteIdent(statement.Pubname)
			return "create publication " + name + " for all tables", nil
		}
	}
	if s.isHarmless(node) {
		return deparse(node), nil
	}
	return "", nil
}

func (s *session) isHarmless(node *pg.Node) bool {
	switch statement := sqlast.Unwrap(node).(type) {
	case *pg.AlterRoleStmt:
		return s.mayChange(statement.Role.GetRolename()) && s.confine(&statement.Options)
	case *pg.DropRoleStmt:
		return all(roleNames(statement.Roles), s.mayChange)
	case *pg.RenameStmt:
		return statement.RenameType == pg.ObjectType_OBJECT_ROLE && s.mayChange(statement.Subname) && s.mayChange(statement.Newname)
	case *pg.GrantRoleStmt:
		// Every later grant would depend on this one's grantor, whom Close could then not drop.
		statement.Grantor = nil
		s.completeGrant(statement)
		return all(roleNames(statement.GrantedRoles), s.mayGrant)
	case *pg.CommentStmt:
		return statement.Objtype == pg.ObjectType_OBJECT_EXTENSION || statement.Objtype == pg.ObjectType_OBJECT_EVENT_TRIGGER ||
			statement.Objtype == pg.ObjectType_OBJECT_ROLE && s.mayChange(statement.Object.GetString_().GetSval())
	case *pg.AlterObjectSchemaStmt:
		return statement.ObjectType == pg.ObjectType_OBJECT_EXTENSION
	case *pg.DropStmt:
		// The guard is written in plpgsql, and would go with it.
		names := sqlast.Strings(statement.Objects)
		return statement.RemoveType == pg.ObjectType_OBJECT_EXTENSION && !slices.Contains(names, "plpgsql") ||
			statement.RemoveType == pg.ObjectType_OBJECT_EVENT_TRIGGER && !slices.Contains(names, guardName)
	case *pg.AlterEventTrigStmt:
		// ENABLE ALWAYS and ENABLE REPLICA would make it fire for the superuser.
		return statement.Trigname != guardName && (statement.Tgenabled == "O" || statement.Tgenabled == "D")
	}
	return false
}

// completeGrant lets the migration role use a role that it grants to itself. From 16 on, that is a
// second grant beside its creator's, but here both have one grantor and so are one.
func (s *session) completeGrant(grant *pg.GrantRoleStmt) {
	if s.Major < 16 || !grant.IsGrant || !slices.Equal(roleNames(grant.GranteeRoles), []string{s.migrator}) {
		return
	}
	for _, option := range []string{"inherit", "set"} {
		if sqlast.Option(grant.Opt, option) == nil {
			grant.Opt = append(grant.Opt, pg.MakeSimpleDefElemNode(option, &pg.Node{Node: &pg.Node_Boolean{Boolean: &pg.Boolean{Boolval: true}}}, 0))
		}
	}
}

// nameCurrentUser spells out CURRENT_USER and its kin, which would otherwise mean the superuser.
func (s *session) nameCurrentUser(node *pg.Node) {
	for _, role := range sqlast.Find[*pg.RoleSpec](node) {
		if role.Roletype != pg.RoleSpecType_ROLESPEC_CSTRING && role.Roletype != pg.RoleSpecType_ROLESPEC_PUBLIC {
			role.Roletype, role.Rolename = pg.RoleSpecType_ROLESPEC_CSTRING, s.migrator
		}
	}
}

func (s *session) vetExtension(ctx context.Context, statement *pg.CreateExtensionStmt) (string, error) {
	schema, named := sqlast.Literal(sqlast.Option(statement.Options, "schema").GetArg())
	if !named {
		if err := s.conn.QueryRow(ctx, "select coalesce(pg_catalog.current_schema(), 'public')").Scan(&schema); err != nil {
			return "", err
		}
	}
	s.extensions = append(s.extensions, statement.Extname)
	return platform.Extension{Name: statement.Extname, Schema: schema}.SQL(), nil
}

func (s *session) vetEventTrigger(ctx context.Context, node *pg.Node, statement *pg.CreateEventTrigStmt) (string, error) {
	// A login trigger would fire for the superuser.
	if statement.Eventname == "login" || statement.Trigname <= guardName {
		return "", nil
	}
	// The approved statement runs with no search path, and in a DO block the function may not exist yet.
	if schema, name := sqlast.SplitName(statement.Funcname); schema == "" {
		err := s.conn.QueryRow(ctx, `select coalesce((select nspname from pg_proc p join pg_namespace n on n.oid = pronamespace
			where p.oid = to_regprocedure(quote_ident($1) || '()')), current_schema(), 'public')`, name).Scan(&schema)
		if err != nil {
			return "", err
		}
		statement.Funcname = []*pg.Node{pg.MakeStrNode(schema), pg.MakeStrNode(name)}
	}
	return guardSQL + deparse(node), nil
}

func (s *session) vetCreateRole(node *pg.Node, statement *pg.CreateRoleStmt) string {
	if !s.mayChange(statement.Role) || !s.confine(&statement.Options) {
		return ""
	}
	name, create := sqlast.QuoteIdent(statement.Role), deparse(node)
	if create == "" {
		return ""
	}
	sql := fmt.Sprintf("%s; grant %s to %s", create, name, ownName)
	switch migrator := sqlast.QuoteIdent(s.migrator); {
	case slices.Contains(s.applicationRoles(), statement.Role):
		return fmt.Sprintf("drop owned by %[1]s; drop role %[1]s; %[2]s; grant %[1]s to %[3]s, %[4]s", name, sql, platform.Authenticator, migrator)
	case !s.project.Supabase:
		// On plain Postgres, migrations mostly run as a superuser, who can hand objects to any role.
		return fmt.Sprintf("%s; grant %s to %s", sql, name, migrator)
	case s.Major >= 16:
		// This is what the creator of a role gets.
		return fmt.Sprintf("%s; grant %s to %s with admin true, inherit false, set false", sql, name, migrator)
	}
	return sql
}

// confine drops the attributes that only add power or a password. It reports false
// if what remains is not enough: for SUPERUSER, or membership of a role out of bounds.
func (s *session) confine(options *[]*pg.Node) bool {
	for _, node := range *options {
		option := node.GetDefElem()
		if option.Defname == "superuser" && option.Arg.GetBoolean().GetBoolval() ||
			option.Defname == "addroleto" && !all(roleNames(option.Arg.GetList().GetItems()), s.mayGrant) {
			return false
		}
	}
	*options = slices.DeleteFunc(*options, func(node *pg.Node) bool { return !slices.Contains(keptAttributes, node.GetDefElem().Defname) })
	return true
}

// vetSetting applies the application's own settings, to our database alone. The
// rest tune the server, and some of those load libraries.
func (s *session) vetSetting(role *pg.RoleSpec, setting *pg.VariableSetStmt) string {
	custom := strings.Contains(setting.GetName(), ".") && !moduleSetting.MatchString(setting.GetName())
	if !custom && setting.GetName() != "search_path" || role != nil && !s.mayChange(role.Rolename) {
		return nothing
	}
	if role == nil {
		return deparse(&pg.Node{Node: &pg.Node_AlterDatabaseSetStmt{AlterDatabaseSetStmt: &pg.AlterDatabaseSetStmt{Dbname: ownName, Setstmt: setting}}})
	}
	return deparse(&pg.Node{Node: &pg.Node_AlterRoleSetStmt{AlterRoleSetStmt: &pg.AlterRoleSetStmt{Role: role, Database: ownName, Setstmt: setting}}})
}

// mayChange reports whether a role is one that this run made, or will make.
func (s *session) mayChange(role string) bool {
	return role != ownName && !slices.Contains(s.foreignRoles, role)
}

func (s *session) mayGrant(role string) bool {
	return s.mayChange(role) || slices.Contains(harmlessRoles, role)
}

// roleNames reads a list of roles, which GRANT's grammar holds as privileges.
func roleNames(nodes []*pg.Node) []string {
	var names []string
	for _, node := range nodes {
		names = append(names, cmp.Or(node.GetRoleSpec().GetRolename(), node.GetAccessPriv().GetPrivName()))
	}
	return names
}

func all(names []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !holds(name) })
}

// deparse returns "" for a statement that cannot be printed, which is then not approved.
func deparse(node *pg.Node) string {
	sql, _ := sqlast.Deparse(node)
	return sql
}
