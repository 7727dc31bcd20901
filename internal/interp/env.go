package interp

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqleval"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
	"github.com/rlsvet/rlsvet/internal/syscatalog"
)

// env is the session as a query sees it.
type env struct{ *Session }

func (e env) Variable(path []string) (value, bool) {
	found, fields := e.frame.resolve(path)
	if found == nil {
		return value{}, false
	}
	v := found.value
	for _, field := range fields {
		if field != "*" {
			v = v.Field(field)
		}
	}
	// Code that is guessed not to run would run with other values than the guessed ones.
	if e.path.Absent && v.IsNull() && v.Cause != nil {
		return sqlvalue.Of(v.Cause.As(sqlvalue.Unknown)), true
	}
	return v, true
}

func (e env) PrefersVariables() bool { return e.frame.prefersVariables }

func (e env) Spend(steps int) *cause {
	if e.steps -= steps; e.stopped() {
		return outOfSteps
	}
	return nil
}

func (e env) Table(schema, name string) *table {
	r := e.host.Catalog().FindRelation(schema, name, e.host.SearchPath())
	switch {
	case r != nil:
		return e.contents(r)
	case builtin.IsSystemRelation(schema, name):
		return e.system.Table(schema, name)
	case schema == "" && slices.Contains(e.host.SearchPath(), "information_schema"):
		return e.system.Table("information_schema", name)
	case len(e.guards) > 0: // the way to ask whether a table exists, for some
		return sqlvalue.Phantom(sqlvalue.Failure("42P01", "relation %q does not exist", name))
	}
	return sqlvalue.Phantom(dataOf(name))
}

func (e env) Cast(v value, to *pg.TypeName) value {
	schema, name := sqlast.SplitName(to.GetNames())
	if schema != "" && schema != "pg_catalog" && schema != "information_schema" {
		name = ""
	}
	scalar := func(element value) value {
		if reg, isReg := e.system.Cast(element, name); isReg {
			return reg
		}
		return sqlvalue.Cast(element, name)
	}
	if len(to.GetArrayBounds()) > 0 {
		return sqlvalue.MapArray(v, scalar)
	}
	return scalar(v)
}

func (e env) ReturnsSet(schema, name string) bool {
	for _, f := range e.host.Catalog().FindFunctions(schema, name, e.host.SearchPath()) {
		if f.ReturnsSet {
			return true
		}
	}
	return sqlvalue.ReturnsSet(name) || syscatalog.ReturnsSet(name)
}

func (e env) Call(call sqleval.Call) *table {
	_, isBuiltin := builtin.Function(call.Name)
	if call.Schema == "pg_catalog" || call.Schema == "" && isBuiltin {
		if rows := e.callBuiltin(call); rows != nil {
			return rows
		}
	}
	if f, arguments := e.overload(call); f != nil {
		return e.call(f, arguments, call.Presence)
	}
	if call.Schema == "auth" { // no user runs a migration
		return sqlvalue.Single(value{})
	}
	return sqlvalue.Phantom(sqlvalue.Unsupported(call.Name + "()"))
}

// callBuiltin returns nil for a function that is not implemented.
func (e env) callBuiltin(call sqleval.Call) *table {
	arguments := call.Arguments
	switch call.Name {
	case "set_config", "current_setting":
		if len(arguments) > 0 {
			return sqlvalue.Single(e.setting(call))
		}
	case "enum_range":
		if len(arguments) == 1 && len(call.Casts) == 1 {
			schema, base := sqlast.SplitName(call.Casts[0].GetNames())
			if name, _ := catalog.FindType(e.host.Catalog(), schema, base, e.host.SearchPath()); e.host.Catalog().Types[name] != nil {
				return sqlvalue.Single(sqlvalue.Of(e.host.Catalog().Types[name].Labels))
			}
		}
	case "pg_event_trigger_ddl_commands":
		return e.ddlCommands()
	case "pg_notify", "pg_sleep", "pg_advisory_xact_lock", "pg_advisory_lock":
		return sqlvalue.Single(sqlvalue.Of(""))
	case "regclass", "text", "name", "oid":
		if len(arguments) == 1 {
			return sqlvalue.Single(e.Cast(arguments[0], e.typeNamed(call.Name)))
		}
	}
	if sqlvalue.ReturnsSet(call.Name) {
		return sqlvalue.CallSet(call.Name, arguments)
	}
	if v, ok := sqlvalue.Call(call.Name, arguments); ok {
		return sqlvalue.Single(v)
	}
	return e.system.Call(call.Name, arguments)
}
