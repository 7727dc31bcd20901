// Package app follows an application's code from request to query.
//
// It runs the code abstractly, from each entry point, and asks of each query
// which role runs it, what has been checked on every path to it, and what ties
// its rows to the caller. It knows nothing of the schema: rules join its
// answers to the access model.
package app

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// Input is what the model is built from.
type Input struct {
	Tree *source.Tree
	// Sources are the files to check: no dependencies, build output or tests.
	Sources  []string
	Projects []*project.Project
	Config   *config.Config
	// Frame and Layout say what earlier work in the tree's cache still holds. Frame
	// stands for the projects, the config and every package.json, and Layout for all
	// else that steers imports: the files' names and the settings in them.
	Frame, Layout cache.Key
}

// A Model is what the code does with the database.
type Model struct {
	Entries []*Entry
	// Calls holds every call site, whether or not an entry point reaches it, in
	// source order. A site that is given several table names is there once for each.
	Calls []*Call
	// Shapes has that of each of the calls.
	Shapes []Shape
	Gaps   []finding.Gap
	// Files gives the facts of any source file, parsed once for all who ask.
	Files script.Loader `codec:"-"`
	// Modules resolves imports as the model did.
	Modules *modules.Resolver `codec:"-"`
}

// An Entry is one way for a request to run server code.
type Entry struct {
	At source.Span
	// Framework is a name such as "Next.js".
	Framework string
	// Method is an HTTP method, "ANY", "PAGE" for a page or a loader, or
	// "ACTION" for a server action or function.
	Method string
	// Route is the URL path in the framework's notation. For an action that has
	// no URL it is file#name.
	Route string
	// Uses are the calls that it reaches, in the order in which they run.
	Uses []*Use
	// Guard is the weakest guard of its Uses or, with none, what holds at its end.
	Guard Guard
}

// A Use is a call as one entry point reaches it.
type Use struct {
	Call   *Call
	Client Client
	// Guard is what has been checked on every path to the call.
	Guard Guard
	// Path is the calls that lead from the entry point to this one, in order.
	Path []finding.Place

	// Scope is the origin of what selects its rows: the best among its Filters,
	// or for a function, a file or a user among its arguments.
	Scope Origin
	// Filters are the conditions that pick rows by equality. Values are the
	// columns that it writes, or its arguments.
	Filters, Values []Binding
	// Due says that it takes only rows below a bound that the server sets, such as the time.
	Due bool
	// SentBound says that the request sets such a bound.
	SentBound bool
	// StaffExist says that it runs only once a look for staff has found some.
	StaffExist bool
	// KeepsByID says that an upsert does not replace the row that has the same id.
	KeepsByID bool
	// Whole says that a request body is written as it came, but for the columns
	// in Values and in Omitted.
	Whole   bool
	Omitted []string
	// Exposure is how far its result travels. For a read, Guard and Scope are as
	// they stand when it gets there.
	Exposure Exposure
	// Exposed lists the columns that travel, or holds "*" or Reworked.
	Exposed []string
	// Summarized lists the columns from which something in the response is computed.
	Summarized []string
	// LookedUp says that its rows are put in a map, from which some are then taken.
	LookedUp bool
	// Narrowed says that only rows which the code has picked out of its result get out.
	Narrowed bool
	// NearMiss is a check before it that does not tie its rows, and says why.
	NearMiss finding.Place
	// CheckedLater says that on some path its rows are then shown to be the caller's.
	CheckedLater bool
	// CheckedIn is the comparison that does so, if it lies in another function.
	CheckedIn source.Span
	// Inspected lists the columns of its result that the code tests.
	Inspected []string
	// InMiddleware says that it runs before the entry point's own handler.
	InMiddleware bool
	// Tables are the relations that raw SQL names, the one that it writes first,
	// and Command is what it does: select, insert, update or delete.
	Tables  []catalog.Name
	Command string
	// Selected lists the columns in raw SQL's select list. It is empty if that has a *.
	Selected []string
}

// Reworked stands among the exposed columns for what code that was not followed made of whole rows.
const Reworked = "?"

// A Binding is a column or an argument, and where its value comes from.
type Binding struct {
	Name   string
	Origin Origin
	Makeup Makeup
	// Constant is the value, when it is a single constant.
	Constant string
	// From is the stored column that the value was read from, if it was.
	From Column
	// Exact says that a filter matches this value alone, and on every path.
	Exact bool
	// Optional says that a filter is left out on some path.
	Optional bool
	// InCookie says that the value is a cookie's.
	InCookie bool
	// Subtracts says that the value is a difference, or is negated.
	Subtracts bool
	// MayBeStaff says that the request chose the value from some that include a role of staff.
	MayBeStaff bool
	// Fetched says that the value is another service's answer.
	Fetched bool
	// Asked says that the request sent the value, and another service was asked about it.
	Asked bool
	// Compared says that on some path it was compared with something of the caller's.
	Compared bool
	// Verbatim says that the value is that column, with nothing added.
	Verbatim bool
	// After is the call whose rows gave the value.
	After *Call
	// VouchedBy is set when the value is the caller's only because RLS let them
	// see a row of that table by it.
	VouchedBy catalog.Name
	// SessionAt is the getSession() call behind a value of OriginSession.
	SessionAt source.Span
}

// A Makeup says how much say the request has in what a value is.
type Makeup uint8

// The makeups.
const (
	// Fixed is one of some constants, or is not known.
	Fixed Makeup = iota
	// Derived is worked out by the server, from stored rows or the time.
	Derived
	// Sent holds something that the request sent.
	Sent
	// Raw is a part of the request, at which no schema or test has looked.
	Raw
)

// A Column names a column of a table.
type Column struct {
	Table catalog.Name
	Name  string
}

// An Origin says who chose a value. The higher, the more it ties rows to the caller.
type Origin uint8

// The origins.
const (
	// OriginServer is a constant, or comes from rows that are not the caller's.
	OriginServer Origin = iota
	// OriginRequest is the caller's to choose, and has not been checked.
	OriginRequest
	// OriginSession comes from a session cookie that nothing has verified.
	OriginSession
	// OriginUnknown could not be worked out.
	OriginUnknown
	// OriginCaller is the verified caller, a row of theirs, or a value that was
	// checked against either.
	OriginCaller
)

// An Exposure says how far the result of a call travels.
type Exposure uint8

// The exposures.
const (
	// Tested results only steer the code, as between 404 and 409.
	Tested Exposure = iota
	// Forwarded results are stored, or given to another service.
	Forwarded
	// Returned results are in the response.
	Returned
)

// A Guard is a check that stops some callers.
type Guard struct {
	Kind GuardKind
	// At is the call that verifies, or the comparison with a secret.
	At source.Span
	// On is the stored column that a GuardRole tests. For a GuardUser it is a
	// table, when the proof is only that RLS let the caller see a row of it.
	On Column
	// Staff says that a GuardRole asks for an admin or the like, and not for a role such as seller.
	Staff bool
	// Doubt is a step on the way that could be a further gate. Its Message
	// completes "unless".
	Doubt finding.Place
}

// A GuardKind says what a request has proved.
type GuardKind uint8

// The kinds of guard, weakest first.
const (
	// GuardNone lets anybody through.
	GuardNone GuardKind = iota
	// GuardSession tests a session cookie that nothing has verified.
	GuardSession
	// GuardUnknown is a step that could be a gate, but could not be followed.
	GuardUnknown
	// GuardToken finds a row by a value that cannot be guessed.
	GuardToken
	// GuardUser proves who the caller is.
	GuardUser
	// GuardRole proves that the caller holds a role or a permission as well.
	GuardRole
	// GuardSecret proves that the caller holds a secret or can sign with one.
	GuardSecret
)

func (k GuardKind) String() string {
	return [...]string{"none", "unverified session", "unknown", "token", "user", "role", "secret"}[k]
}

// A Client is the connection that a call goes through.
type Client struct {
	Role Role
	// At is where it is made, and Key the environment variable that holds its key.
	At  source.Span
	Key string
}

// A Role says as whom a client's queries run.
type Role uint8

// The roles.
const (
	RoleUnknown Role = iota
	// RoleAnon is a public key on the server, with no user's token: always anon.
	RoleAnon
	// RoleCaller carries the caller's session: the user, or anon if signed out.
	RoleCaller
	// RoleService is a service key, which bypasses RLS.
	RoleService
	// RoleDirect is a Postgres connection, whose role the code does not show.
	RoleDirect
)

func (r Role) String() string {
	return [...]string{"unknown", "anon", "caller", "service", "direct"}[r]
}

// A CallKind says which API a call uses.
type CallKind uint8

// The kinds of call.
const (
	TableCall CallKind = iota
	RPCCall
	SQLCall
	StorageCall
	AuthAdminCall
)

// A Call is a place where the code uses a table, a function, a bucket or the
// Auth admin API.
type Call struct {
	// At is the whole chain, from the client to its last method.
	At   source.Span
	Kind CallKind
	// Object is the table or function. Its Name is "" when that is not a
	// constant, and for the other kinds. NameAt is the argument that gives it.
	Object catalog.Name
	NameAt source.Span
	// Operation is select, insert, upsert, update, delete, rpc or sql; for
	// storage and auth.admin it is the method's name.
	Operation string
	// Clients holds one client for each role that the call is seen to run as. It
	// is empty when the client could not be resolved.
	Clients []Client

	// Select is the argument of select(), "*" if it has none. It is nil when
	// select() is not called or its argument is not a constant.
	Select *Text
	// Returns says that select() is called, which after a write asks for rows back.
	Returns bool
	// Filters are the columns that filters and order() name, as written: "id",
	// "meta->>kind", "author.name". Those inside or() are left in Conditions.
	Filters []Text
	// Conditions are the arguments of or(), with Hole for what is not constant.
	Conditions []Text
	// Columns are the keys that a write sets, or the arguments of a function.
	Columns []Text
	// MoreColumns says that there may be others, which could not be worked out.
	MoreColumns bool

	// SQL is the text of a raw query, with $1, $2… for what is interpolated.
	SQL *Text
	// Bucket is "" when it is not a constant.
	Bucket string
}

// Hole stands in a Text for a part that is not a constant.
const Hole = "\x00"

// A Text is a string that the code gives, and the expression that gives it.
type Text struct {
	At    source.Span
	Value string
}

// Only returns the part of the model that starts in the files that keep accepts.
func (m *Model) Only(keep func(file string) bool) *Model {
	part := &Model{
		Entries: slices.DeleteFunc(slices.Clone(m.Entries), func(e *Entry) bool { return !keep(e.At.File) }),
		Calls:   make([]*Call, 0, len(m.Calls)),
		Shapes:  make([]Shape, 0, len(m.Calls)),
		Gaps:    slices.DeleteFunc(slices.Clone(m.Gaps), func(g finding.Gap) bool { return !keep(g.At.File) }),
		Files:   m.Files,
		Modules: m.Modules,
	}
	for i, call := range m.Calls {
		if keep(call.At.File) {
			part.Calls, part.Shapes = append(part.Calls, call), append(part.Shapes, m.Shapes[i])
		}
	}
	return part
}
