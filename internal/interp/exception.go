package interp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// A guard is a block with handlers whose body is running.
type guard struct {
	handlers []*plpgsql.Handler
	// end is nil until the block runs its first command.
	end func(keep bool)
}

// conditions has the SQLSTATE of each error that DDL and our evaluator can raise.
var conditions = map[string]string{
	"feature_not_supported": "0A000", "case_not_found": "20000", "cardinality_violation": "21000",
	"data_exception": "22000", "null_value_not_allowed": "22004", "division_by_zero": "22012",
	"invalid_parameter_value": "22023", "invalid_text_representation": "22P02",
	"integrity_constraint_violation": "23000", "unique_violation": "23505",
	"dependent_objects_still_exist": "2BP01", "invalid_schema_name": "3F000",
	"syntax_error_or_access_rule_violation": "42000", "insufficient_privilege": "42501", "syntax_error": "42601",
	"duplicate_column": "42701", "undefined_column": "42703", "undefined_object": "42704", "duplicate_object": "42710",
	"duplicate_function": "42723", "ambiguous_function": "42725", "datatype_mismatch": "42804", "wrong_object_type": "42809",
	"invalid_foreign_key": "42830", "undefined_function": "42883", "undefined_table": "42P01", "duplicate_schema": "42P06",
	"duplicate_table": "42P07", "invalid_function_definition": "42P13", "invalid_table_definition": "42P16",
	"invalid_object_definition": "42P17", "object_not_in_prerequisite_state": "55000", "undefined_file": "58P01",
	"plpgsql_error": "P0000", "raise_exception": "P0001", "no_data_found": "P0002", "too_many_rows": "P0003", "assert_failure": "P0004",
}

// sqlStateOf leaves a name that is not listed as it is, so that it still matches itself.
func sqlStateOf(condition string) string {
	return cmp.Or(conditions[strings.ToLower(condition)], strings.ToUpper(condition))
}

func handlerFor(handlers []*plpgsql.Handler, sqlState string) *plpgsql.Handler {
	for _, h := range handlers {
		for _, condition := range h.Conditions {
			code := sqlStateOf(condition)
			class, isClass := strings.CutSuffix(code, "000")
			if code == sqlState || isClass && strings.HasPrefix(sqlState, class) || condition == "others" && sqlState != "P0004" {
				return h
			}
		}
	}
	return nil
}

// throw raises an error. One that no handler would catch ends the migration in
// Postgres. Here it is noted and the code goes on, because the rest of the
// history was written for a database where the migration passed.
func (s *Session) throw(thrown *jump) {
	thrown.kind = raising
	switch {
	case s.stopped():
	case slices.ContainsFunc(s.guards, func(g *guard) bool { return handlerFor(g.handlers, thrown.sqlState) != nil }):
		s.jump = thrown
	case s.reached().Cause != nil || thrown.doubt != nil:
	case thrown.failure == nil:
		s.gap("the code would raise an error here, and was run as if it did not: " + thrown.message)
	case s.failure == nil:
		s.failure = thrown.failure
	}
}

// checked raises the error that a value stands for, and leaves it unknown.
func (s *Session) checked(v value) value {
	if !v.Cause.AtLeast(sqlvalue.Failed) {
		return v
	}
	s.throw(&jump{sqlState: v.Cause.SQLState, message: v.Cause.Why})
	return sqlvalue.Of(&cause{Level: sqlvalue.Unknown, Why: "an expression that fails"})
}

func (s *Session) try(b *plpgsql.Block) {
	g := &guard{handlers: b.Handlers}
	s.guards = append(s.guards, g)
	s.statements(b.Body)
	s.guards = s.guards[:len(s.guards)-1]
	thrown := s.jump
	if g.end != nil {
		g.end(thrown == nil || thrown.kind != raising)
		s.system.Changed()
	}
	if thrown == nil || thrown.kind != raising {
		return
	}
	handler := handlerFor(b.Handlers, thrown.sqlState)
	if handler == nil {
		return
	}
	outer := s.frame.handling
	s.jump, s.frame.handling = nil, thrown
	s.frame.declare("sqlstate", nil, sqlvalue.Of(thrown.sqlState))
	s.frame.declare("sqlerrm", nil, sqlvalue.Of(thrown.message).With(&cause{Level: sqlvalue.Paraphrased, Why: "the wording of an error"}))
	s.under(presence{Cause: thrown.doubt}, func() { s.statements(handler.Body) })
	s.frame.handling = outer
}

// startSavepoints is put off until a command is run, since most guarded blocks run none.
func (s *Session) startSavepoints() {
	for _, g := range s.guards {
		if g.end == nil {
			g.end = s.host.Savepoint()
		}
	}
}

func (s *Session) raise(n *plpgsql.Raise) {
	if !n.IsError() {
		return
	}
	if n.Condition == "" && n.Format == nil && len(n.Options) == 0 && s.frame.handling != nil {
		again := *s.frame.handling
		s.throw(&again)
		return
	}
	thrown := &jump{sqlState: sqlStateOf(cmp.Or(n.Condition, "raise_exception")), message: n.Condition}
	if n.Format != nil {
		thrown.message = s.eval(n.Format).Text()
	}
	for _, option := range n.Options {
		switch option.Name {
		case "errcode":
			thrown.sqlState = sqlStateOf(s.eval(option.Value).Text())
		case "message":
			thrown.message = s.eval(option.Value).Text()
		}
	}
	s.throw(thrown)
}
