package usage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Route is an entry point, and what it does with the database.
type Route struct {
	Method    string `json:"method"`
	Route     string `json:"route"`
	Framework string `json:"framework"`
	report.Location
	// Guard is the weakest of its calls' guards.
	Guard   Guard    `json:"guard"`
	Clients []string `json:"clients"`
	Calls   []Call   `json:"calls"`
}

// A Guard is what a request must have proved.
type Guard struct {
	Kind string           `json:"kind"`
	At   *report.Location `json:"check,omitempty"`
}

// A Call is one use of a table, a function, a bucket or the Auth admin API.
type Call struct {
	report.Location
	// Kind is "table", "view", "function", "bucket", "auth" or "sql".
	Kind string `json:"kind"`
	// Object is "" when its name is not a constant.
	Object    string `json:"object"`
	Operation string `json:"operation"`
	Client    string `json:"client"`
	// Key is the environment variable that holds the client's key.
	Key   string `json:"key,omitempty"`
	Guard Guard  `json:"guard"`
	// Reaches lists the tables and views that the database goes on to use.
	Reaches []Reached `json:"reaches,omitempty"`

	// files lie between the entry point and the call.
	files  []string
	target target
}

// Routes lists the entry points that a pattern matches, or all for "". A pattern
// is a route or a glob of routes, with or without a method, a URL or its path,
// or a file that the entry point is in or queries through.
func (x *Index) Routes(pattern string) ([]Route, error) {
	entries, err := x.matchEntries(strings.TrimSpace(pattern))
	routes := []Route{}
	for _, entry := range entries {
		routes = append(routes, x.route(entry))
	}
	slices.SortStableFunc(routes, func(a, b Route) int { return cmp.Compare(a.Route, b.Route) })
	return routes, err
}

func (x *Index) route(entry *app.Entry) Route {
	r := Route{
		Method: entry.Method, Route: entry.Route, Framework: entry.Framework, Location: x.locate(entry.At),
		Guard: x.guard(entry.Guard), Clients: []string{}, Calls: []Call{},
	}
	for _, use := range entry.Uses {
		r.Clients = lists.AppendNew(r.Clients, use.Client.Role.String())
		for _, call := range x.callsOf(use) {
			same := func(c Call) bool {
				return c.Location == call.Location && c.target == call.target && c.Client == call.Client && c.Guard.Kind == call.Guard.Kind
			}
			if !slices.ContainsFunc(r.Calls, same) {
				r.Calls = append(r.Calls, call)
			}
		}
	}
	return r
}

func (x *Index) guard(g app.Guard) Guard {
	guard := Guard{Kind: g.Kind.String()}
	if g.At.IsValid() {
		at := x.locate(g.At)
		guard.At = &at
	}
	return guard
}

var callKinds = map[app.CallKind]string{
	app.TableCall: "table", app.RPCCall: "function", app.SQLCall: "sql", app.StorageCall: "bucket", app.AuthAdminCall: "auth",
}

// callsOf returns one Call for each object that a use names.
func (x *Index) callsOf(use *app.Use) []Call {
	base := Call{
		Location: x.locate(use.Call.At), Kind: callKinds[use.Call.Kind], Object: use.Call.Bucket, Operation: use.Call.Operation,
		Client: use.Client.Role.String(), Key: use.Client.Key, Guard: x.guard(use.Guard),
	}
	if use.Call.Kind == app.AuthAdminCall {
		base.Object = "auth.admin"
	}
	for _, step := range use.Path {
		base.files = lists.AppendNew(base.files, source.Relative(x.dir, step.At.File))
	}
	base.files = lists.AppendNew(base.files, base.File)
	var calls []Call
	for _, ref := range x.refsOfCall(use.Call) {
		if ref.Kind == reference.Column || use.Call.Kind == app.SQLCall && x.isBuiltIn(ref) {
			continue
		}
		call := base
		call.target = target{objectOf(ref), ref.Command}
		call.Kind, call.Object, call.Operation = x.kindOf(call.target.Object), call.target.String(), operation(use.Call, ref)
		call.Reaches = slices.DeleteFunc(slices.Clone(x.reach(call.target)), func(r Reached) bool { return r.Kind == "function" })
		calls = append(calls, call)
	}
	if len(calls) == 0 {
		return []Call{base}
	}
	return calls
}

// Relations lists the tables and views that some routes reach, directly or not. A bucket is part of storage.objects.
func Relations(routes []Route) []Object {
	var objects []Object
	for _, route := range routes {
		for _, call := range route.Calls {
			if call.Kind == "table" || call.Kind == "view" {
				objects = lists.AppendNew(objects, call.target.Object)
			}
			if call.Kind == "bucket" {
				objects = lists.AppendNew(objects, Object{Name: access.StorageObjects})
			}
			for _, reached := range call.Reaches {
				objects = lists.AppendNew(objects, reached.path[len(reached.path)-1].Object)
			}
		}
	}
	return objects
}
