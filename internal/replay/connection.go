package replay

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/interp"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

const tempSchema = "pg_temp"

// settings are the run-time parameters that decide what a statement means.
type settings struct {
	role string
	path []string // as it was set: it may hold "$user" and schemas that do not exist
	// trustsBodies is check_function_bodies = off.
	trustsBodies bool
}

// A connection is what lasts for one file.
type connection struct {
	login   string
	initial settings
	current settings
	// lasting is what current returns to when a transaction ends SET LOCAL.
	lasting settings

	inTransaction bool
	began         mark
	savepoints    []savepoint
	// garbled says that the file has had a syntax error.
	garbled bool
	psql    psqlState
	// hasTemp says that the temporary schema is in use.
	hasTemp      bool
	dropOnCommit []*catalog.Relation
}

type savepoint struct {
	name string
	mark mark
}

func (r *replayer) migrator() string {
	return cmp.Or(r.project.Config.Database.MigrationRole, platform.Migrator)
}

// connect starts a file. The Supabase CLI resets every parameter before each.
func (r *replayer) connect() { r.connectAs(r.migrator()) }

func (r *replayer) connectAs(login string) {
	initial := settings{role: login, path: []string{"$user", "public"}}
	if r.project.Supabase {
		initial.path = append(initial.path, "extensions")
	}
	// A default that a migration has set applies only if this file is deployed
	// in a later connection, so names are found there but not created there.
	later := r.DatabasePath
	if role := r.Catalog.Roles[login]; role != nil {
		later = slices.Concat(role.SearchPath, later)
	}
	for _, schema := range later {
		if !slices.Contains(initial.path, schema) {
			initial.path = append(initial.path, schema)
		}
	}
	r.connection = connection{login: login, initial: initial}
	r.use(initial)
	r.code = interp.NewSession(host{r})
}

func (r *replayer) use(s settings) { r.current, r.lasting = s, s }

func (r *replayer) disconnect() {
	if r.hasTemp {
		d := r.newDropper(true)
		d.members(r.inSchema(tempSchema))
		d.finish()
	}
	r.undo = nil
}

// searchPath lists the schemas that exist and are searched, pg_catalog aside.
func (r *replayer) searchPath() []string {
	var path []string
	if r.hasTemp && !slices.Contains(r.current.path, tempSchema) {
		path = append(path, tempSchema)
	}
	for _, schema := range r.current.path {
		if schema == "$user" {
			schema = r.current.role
		}
		if r.Catalog.Schemas[schema] != nil || schema == tempSchema || schema == "information_schema" {
			path = append(path, schema)
		}
	}
	return path
}

func (r *replayer) setVariable(s *pg.VariableSetStmt) {
	change := func(*settings) {}
	values := settingValues(s)
	switch name := strings.ToLower(s.Name); {
	case s.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		change = func(to *settings) { *to = settings{role: to.role, path: r.initial.path} }
	case name == "check_function_bodies":
		change = func(to *settings) { to.trustsBodies = values != nil && !isTrue(values[0]) }
	case name == "search_path" && values == nil:
		change = func(to *settings) { to.path = r.initial.path }
	case name == "search_path":
		change = func(to *settings) { to.path = values }
	case name == "role", name == "session_authorization":
		role := r.login
		if len(values) > 0 && values[0] != "none" {
			if role = values[0]; r.Catalog.Roles[role] == nil {
				r.missing(global("role", role), invalidParameterValue, `role "%s" does not exist`, role)
				r.role(role)
			}
		}
		change = func(to *settings) { to.role = role }
	}
	current, lasting := r.current, r.lasting
	if change(&current); !s.IsLocal {
		change(&lasting)
	}
	set(r, &r.current, current)
	set(r, &r.lasting, lasting)
}

// settingValues is nil where a parameter goes back to its default.
func settingValues(s *pg.VariableSetStmt) []string {
	var values []string
	for _, arg := range s.Args {
		value, _ := sqlast.Literal(sqlast.Uncast(arg))
		values = append(values, value)
	}
	return values
}

// setDefaultPath applies the SET clause of ALTER ROLE or ALTER DATABASE.
func (r *replayer) setDefaultPath(path *[]string, s *pg.VariableSetStmt) {
	switch {
	case s.Kind != pg.VariableSetKind_VAR_RESET_ALL && !strings.EqualFold(s.Name, "search_path"):
	case s.Kind == pg.VariableSetKind_VAR_SET_CURRENT:
		set(r, path, r.current.path)
	default:
		set(r, path, settingValues(s))
	}
}

func (r *replayer) controlTransaction(s *pg.TransactionStmt) {
	switch s.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
		if !r.inTransaction {
			r.inTransaction, r.began = true, r.mark()
		}
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		r.endTransaction(s.Chain)
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		// With no BEGIN, it undoes the transaction that the file runs in.
		r.rollBackTo(r.began)
		r.endTransaction(s.Chain)
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		r.savepoints = append(r.savepoints, savepoint{s.SavepointName, r.mark()})
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		r.savepoints = r.savepoints[:r.savepoint(s.SavepointName)]
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		i := r.savepoint(s.SavepointName)
		r.rollBackTo(r.savepoints[i].mark)
		r.savepoints = r.savepoints[:i+1]
	}
}

func (r *replayer) savepoint(name string) int {
	for i, s := range slices.Backward(r.savepoints) {
		if s.name == name {
			return i
		}
	}
	refuse(global("savepoint", name), invalidSavepoint, `savepoint "%s" does not exist`, name)
	return 0
}

func (r *replayer) endTransaction(chain bool) {
	d := r.newDropper(true)
	for _, rel := range r.dropOnCommit {
		d.relation(rel)
	}
	d.finish()
	r.current, r.dropOnCommit, r.savepoints = r.lasting, nil, nil
	r.inTransaction, r.began = chain, r.mark()
}
