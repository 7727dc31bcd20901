package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/describe"
	"github.com/rlsvet/rlsvet/internal/matrix"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (s *server) addSchemaTools(protocol *mcp.Server) {
	addTool(s, protocol, "db_ping", "Whether a live database is set up and can be reached. The other tools work without one.", s.ping)
	addTool(s, protocol, "db_table_schema", "A table's or a view's columns, indexes, constraints, foreign keys both ways, RLS state, triggers and grants.", s.tableSchema)
	addTool(s, protocol, "db_rls", "A table's RLS state and policies, which rows each kind of caller reaches, and its findings, overlapping policies among them.", s.rls)
	addTool(s, protocol, "db_rpc", "A function's signature, result, security, source, and who may call it.", s.rpc)
}

func (s *server) ping(ctx context.Context, in Scope) (result, error) {
	v, err := s.project(ctx, in)
	if err != nil {
		return result{}, err
	}
	if !s.database(v).IsNamed() {
		return v.answer(answer{"connected": false, "reason": errNotConnected.Error()}), nil
	}
	server, failure := s.database(v).Ping(ctx)
	values := []any{server, answer{"connected": true}}
	if failure != nil {
		values = []any{answer{"connected": false, "reason": failure.Error()}}
	}
	return result{fromLive, time.Now(), values}, nil
}

type tableArguments struct {
	Table  string `json:"table" jsonschema:"a table or a view"`
	Schema string `json:"schema,omitempty"`
	Origin
}

func (s *server) table(ctx context.Context, in tableArguments) (view, catalog.Name, error) {
	v, err := s.view(ctx, in.Origin)
	if err != nil {
		return view{}, catalog.Name{}, err
	}
	table, err := v.existing(in.Schema, in.Table, reference.Relation)
	return v, table.Name, err
}

// describe is for a name that the catalog has.
func (v view) describe(name catalog.Name) *describe.Document {
	document, _ := describe.Of(v.Unit, v.reading.Start).Named(sqlast.QuoteName(name.Schema, name.Name))
	return document
}

func (s *server) tableSchema(ctx context.Context, in tableArguments) (result, error) {
	v, name, err := s.table(ctx, in)
	if err != nil {
		return result{}, err
	}
	document := v.describe(name)
	table := document.Tables[0]
	return v.answer(table, answer{"columns": table.ColumnDetails, "column_details": nil, "triggers": document.Triggers, "policy_count": len(document.Policies)}), nil
}

func (v view) policiesOf(name catalog.Name) answer {
	document := v.describe(name)
	table := document.Tables[0]
	return answer{
		"table": name.String(), "defined_at": table.At, "rls_enabled": table.RLSEnabled, "rls_forced": table.RLSForced,
		"security_invoker": table.SecurityInvoker, "policies": document.Policies,
	}
}

func (s *server) rls(ctx context.Context, in tableArguments) (result, error) {
	v, name, err := s.table(ctx, in)
	if err != nil {
		return result{}, err
	}
	findings := slices.DeleteFunc(report.Locate(v.judge(), v.reading.Start).Findings, func(f report.Finding) bool { return f.Object != name.String() })
	found := answer{"findings": findings}
	// The matrix leaves out those of the platform's tables that no request reaches.
	if reach, err := matrix.Of(v.Unit, v.reading.Start, name.String()); err == nil {
		found["access"] = reach.Tables
	}
	return v.answer(v.policiesOf(name), found), nil
}

type overloadArguments struct {
	functionArguments
	ArgTypes []string `json:"argTypes,omitempty" jsonschema:"the parameters' types, to pick one overload"`
}

func (s *server) rpc(ctx context.Context, in overloadArguments) (result, error) {
	v, err := s.view(ctx, in.Origin)
	if err != nil {
		return result{}, err
	}
	function, err := v.existing(in.Schema, in.Name, reference.Function)
	if err != nil {
		return result{}, err
	}
	var signatures []string
	overloads := slices.DeleteFunc(v.describe(function.Name).Functions, func(f describe.Function) bool {
		signatures = append(signatures, fmt.Sprintf("%s(%s)", function.Name, strings.Join(f.ArgTypes, ", ")))
		return in.ArgTypes != nil && !slices.EqualFunc(f.ArgTypes, in.ArgTypes, func(have, given string) bool { return have == v.spellType(given) })
	})
	if len(overloads) == 0 {
		return result{}, fmt.Errorf("no overload takes those types; there is %s", strings.Join(signatures, ", "))
	}
	return v.answer(answer{"overloads": overloads, "in_exposed_schema": v.Project.Settings.Exposes(function.Name.Schema)}), nil
}

// spellType spells a type as the catalog does, so that int is integer.
func (v view) spellType(name string) string {
	expr, _ := sqlast.ParseExpr("null::" + name) // what does not parse is no cast
	if cast, ok := expr.GetNode().(*pg.Node_TypeCast); ok {
		name, _ = sqlast.SpellType(v.Catalog, []string{"public", "extensions"}, cast.TypeCast.TypeName, false)
	}
	return name
}
