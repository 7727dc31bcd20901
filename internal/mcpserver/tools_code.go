package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/usage"
)

func (s *server) addCodeTools(protocol *mcp.Server) {
	addTool(s, protocol, "schema_usage", "Where a table, column or function is defined, and every use in code, raw SQL and other SQL objects, with operation and role.", s.schemaUsage)
	addTool(s, protocol, "trace_rpc", "A function's callers in code and SQL, and the tables and functions that it touches.", s.traceRPC)
	addTool(s, protocol, "route_context", "An entry point's handler, guard and clients, the tables and RPCs that it reaches, and their policies.", s.routeContext)
	addTool(s, protocol, "flow_map", "The paths between routes, files, functions and tables.", s.flowMap)
}

type objectArguments struct {
	Object string `json:"object" jsonschema:"a table, table.column or function"`
	Schema string `json:"schema,omitempty"`
	origin
}

func (s *server) schemaUsage(ctx context.Context, in objectArguments) (result, error) {
	v, err := s.view(ctx, in.origin)
	if err != nil {
		return result{}, err
	}
	index := v.index()
	object, err := v.find(index, in.Schema, in.Object)
	if err != nil {
		return result{}, err
	}
	return v.answer(index.Usage(object)), nil
}

type functionArguments struct {
	Name   string `json:"name" jsonschema:"the function's name"`
	Schema string `json:"schema,omitempty"`
	origin
}

func (s *server) traceRPC(ctx context.Context, in functionArguments) (result, error) {
	v, err := s.view(ctx, in.origin)
	if err != nil {
		return result{}, err
	}
	index := v.index()
	function, err := v.find(index, in.Schema, in.Name, reference.Function)
	if err != nil {
		return result{}, err
	}
	return v.answer(index.Usage(function), answer{"touches": index.Touches(function)}), nil
}

type routeArguments struct {
	Route string `json:"route" jsonschema:"a route or a glob of routes, with or without a method; a URL; a file; or an action's name"`
	origin
}

func (s *server) routeContext(ctx context.Context, in routeArguments) (result, error) {
	v, err := s.view(ctx, in.origin)
	if err != nil {
		return result{}, err
	}
	routes, err := v.index().Routes(s.local(v, in.Route))
	if err != nil {
		return result{}, err
	}
	tables := []any{}
	for _, object := range usage.Relations(routes) {
		if v.Catalog.Relations[object.Name] != nil {
			tables = append(tables, v.policiesOf(object.Name))
		}
	}
	// Only the lists at the top of an answer are paged.
	calls := []routeCall{}
	for i, route := range routes {
		for _, call := range route.Calls {
			calls = append(calls, summarise(route, call))
		}
		routes[i].Calls = nil
	}
	return v.answer(answer{"routes": routes, "calls": calls, "tables": tables}), nil
}

// A routeCall is a call with its route, and what it reaches in brief.
type routeCall struct {
	usage.Call
	Route   string   `json:"route"`
	Reaches []string `json:"reaches,omitempty"`
}

func summarise(route usage.Route, call usage.Call) routeCall {
	brief := routeCall{Call: call, Route: route.Method + " " + route.Route}
	for _, r := range call.Reaches {
		text := r.Operation + " " + r.Object
		if r.AsOwner {
			text += " as owner"
		}
		brief.Reaches = append(brief.Reaches, text)
	}
	return brief
}

type flowArguments struct {
	From string `json:"from" jsonschema:"a route, a file, a database function, a table or a bucket"`
	To   string `json:"to,omitempty" jsonschema:"another of those; without it, every path that passes through from"`
	origin
}

func (s *server) flowMap(ctx context.Context, in flowArguments) (result, error) {
	v, err := s.view(ctx, in.origin)
	if err != nil {
		return result{}, err
	}
	flows, err := v.index().Flows(s.local(v, in.From), s.local(v, in.To))
	return v.answer(answer{"paths": flows}), err
}
