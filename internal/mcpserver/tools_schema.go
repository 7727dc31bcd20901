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
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (s *server) addSchemaTools(protocol *mcp.Server) {
	addTool(s, protocol, "db_ping", "Whether a live database is set up and can be reached. The other tools work without one.", s.ping)
	addTool(s, protocol, "db_table_schema", "A table's or a view's columns, indexes, constraints, foreign keys both ways, RLS state, triggers, grants and enum labels.", s.tableSchema)
	addTool(s, protocol, "db_rls", "A table's RLS state and policies, which of them overlap, which rows each kind of caller reaches, and its findings. It takes a storage bucket too.", s.rls)
	addTool(s, protocol, "db_rpc", "A function's signature, result, security, source, and who may call it.", s.rpc)
}

func (s *server) ping(ctx context.Context, in scope) (result, error) {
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
	origin
}

func (s *server) table(ctx context.Context, in tableArguments) (view, catalog.Name, error) {
	v, err := s.view(ctx, in.origin)
	if err != nil {
		return view{}, catalog.Name{}, err
	}
	table, err := v.existing(in.Schema, in.Table, reference.Relation)
	return v, table.Name, err
}

// describe is for a name that the catalog has.
func (v view) describe(name catalog.Name) *describe.Document {
	document, _ := describe.Of(v.Unit, v.reading.Start).Named(sqlast.Quoted(name))
	return document
}

func (s *server) tableSchema(ctx context.Context, in tableArguments) (result, error) {
	v, name, err := s.table(ctx, in)
	if err != nil {
		return result{}, err
	}
	document := v.describe(name)
	table := document.Tables[0]
	return v.answer(table, answer{
		"columns": table.ColumnDetails, "column_details": nil, "triggers": document.Triggers,
		"types": v.typesOf(table.ColumnDetails), "policy_count": len(document.Policies),
	}), nil
}

// typesOf describes the project's own types among those of some columns, so that an enum's labels are at hand.
func (v view) typesOf(columns []describe.Column) []describe.Type {
	var names []catalog.Name
	for _, column := range columns {
		name, _ := sqlast.ParseTypeSpelling(strings.TrimSuffix(column.Type, "[]"))
		if t := v.Catalog.Types[name]; t != nil && t.Origin == catalog.FromProject {
			names = lists.AppendNew(names, name)
		}
	}
	var types []describe.Type
	for _, name := range names {
		types = append(types, v.describe(name).Types...)
	}
	return types
}

type overloadArguments struct {
	functionArguments
	ArgTypes []string `json:"argTypes,omitempty" jsonschema:"the parameters' types, to pick one overload"`
}

func (s *server) rpc(ctx context.Context, in overloadArguments) (result, error) {
	v, err := s.view(ctx, in.origin)
	if err != nil {
		return result{}, err
	}
	function, err := v.existing(in.Schema, in.Name, reference.Function)
	if err != nil {
		return result{}, err
	}
	// The name may be a signature, as other answers give it.
	if _, list, isSignature := strings.Cut(in.Name, "("); isSignature && in.ArgTypes == nil && list != ")" {
		in.ArgTypes = strings.Split(strings.TrimSuffix(list, ")"), ",")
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
