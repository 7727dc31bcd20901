// Package interp runs the procedural code in migrations: DO blocks, calls to
// the project's functions, and event triggers.
//
// Queries on the system catalogs are answered from the host's catalog, and DDL
// is handed to the host. What depends on data or on the clock is guessed as an
// empty database would have it, and reported as a doubt if DDL hangs on it.
package interp

import (
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Host is the database that code runs against.
type Host interface {
	// Catalog returns the present state. It is asked for again after every change.
	Catalog() *catalog.Catalog
	// SearchPath lists the schemas that unqualified names are looked up in.
	SearchPath() []string
	// Role is current_user.
	Role() string
	// Run applies one statement and reports nothing: an exception handler may
	// catch the error, which has a method SQLState() string. If sql is as long as
	// at, it is the text at that place. Otherwise it was put together at run time.
	Run(sql string, at source.Span) error
	// Apply is Run for a statement that surely runs and that no handler guards. The
	// host reports what Postgres would refuse, and carries on as it sees fit.
	Apply(sql string, at source.Span)
	// Savepoint starts a subtransaction. The function that it returns is called
	// once, innermost first, to keep or to undo what was run since.
	Savepoint() (end func(keep bool))
	// Doubt records a statement whose effect is not known, and the gap that it leaves.
	Doubt(catalog.Doubt)
}

// A Command is one object that a DDL statement made or changed, as
// pg_event_trigger_ddl_commands() describes it.
type Command struct {
	Tag        string // "CREATE TABLE"
	ObjectType string // "table"
	Object     catalog.ID
}

// A Failure is an error that no handler caught.
type Failure struct {
	// At is the statement that failed.
	At source.Span
	// Err is what Host.Run returned.
	Err error
}

func (f *Failure) Error() string { return f.Err.Error() }

func (f *Failure) Unwrap() error { return f.Err }
