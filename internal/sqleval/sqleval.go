// Package sqleval evaluates queries and expressions over tables held in memory.
//
// It is made for the small queries that migrations put to the system catalogs.
// A row or a value that is not sure carries its doubt into the result, and a
// construct that is not implemented gives an unknown value, never an error.
package sqleval

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type (
	value = sqlvalue.Value
	table = sqlvalue.Table
)

// An Env supplies everything that a query does not define itself.
type Env interface {
	// Variable resolves a dotted name, or a parameter spelled "$1".
	Variable(path []string) (sqlvalue.Value, bool)
	// PrefersVariables reports whether a variable hides a column of the same name.
	PrefersVariables() bool
	// Table returns the rows of a relation. The schema may be "".
	Table(schema, name string) *sqlvalue.Table
	// Call runs a function. One that returns a single value gives one cell.
	Call(call Call) *sqlvalue.Table
	// ReturnsSet reports whether a function can give other than one row.
	ReturnsSet(schema, name string) bool
	Cast(v sqlvalue.Value, to *pg.TypeName) sqlvalue.Value
	// Spend counts work, and returns a cause once there has been too much.
	Spend(steps int) *sqlvalue.Cause
}

// A Call is a function's name and arguments.
type Call struct {
	Schema, Name string
	Arguments    []sqlvalue.Value
	// Names has an entry for each argument: its name, or "".
	Names []string
	// Casts has an entry for each argument: the type that it is cast to, or nil.
	Casts []*pg.TypeName
	// Presence says how sure it is that the call is made at all.
	Presence sqlvalue.Presence
}

// Query returns the rows of a SELECT or a VALUES list.
func Query(env Env, query *pg.Node) *sqlvalue.Table {
	return (&scope{env: env}).query(query)
}

// Expr returns the value of an expression.
func Expr(env Env, expr *pg.Node) sqlvalue.Value {
	return (&scope{env: env}).eval(expr)
}

func unsupported(what string) value { return sqlvalue.Of(sqlvalue.Unsupported(what)) }
