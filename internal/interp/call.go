package interp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqleval"
	"github.com/rlsvet/rlsvet/internal/sqllex"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// overload picks the project's function that a call means, and gives each of its
// inputs a value. An input that is left to its default has none.
func (s *Session) overload(call sqleval.Call) (best *catalog.Function, arguments []*value) {
	bestScore := -1
	for _, f := range s.host.Catalog().FindFunctions(call.Schema, call.Name, s.host.SearchPath()) {
		if f.Origin != catalog.FromProject {
			continue
		}
		inputs := passedParameters(f)
		given, fits := distribute(inputs, call)
		score := 0
		for i, v := range given {
			if v != nil && suits(*v, inputs[i].Type) {
				score++
			}
		}
		if fits && score > bestScore {
			best, arguments, bestScore = f, given, score
		}
	}
	return best, arguments
}

// passedParameters includes the outputs of a procedure, for which CALL has placeholders.
func passedParameters(f *catalog.Function) []catalog.Parameter {
	if f.Kind == "procedure" {
		return f.Parameters
	}
	return f.Inputs()
}

func distribute(inputs []catalog.Parameter, call sqleval.Call) ([]*value, bool) {
	given := make([]*value, len(inputs))
	last := len(inputs) - 1
	for i := range call.Arguments {
		position := i
		if name := call.Names[i]; name != "" {
			position = slices.IndexFunc(inputs, func(p catalog.Parameter) bool { return p.Name == name })
		} else if i == last && inputs[last].Mode == "variadic" {
			given[last] = &value{Datum: sqlvalue.Array(call.Arguments[i:])}
			break
		}
		if position < 0 || position > last {
			return nil, false
		}
		given[position] = &call.Arguments[i]
	}
	for i, input := range inputs {
		if given[i] == nil && input.Default == "" {
			return nil, false
		}
	}
	return given, true
}

// suits reports whether a value is of the kind that a type holds.
func suits(v value, typ string) bool {
	switch v.Datum.(type) {
	case string:
		return typ == "text" || typ == "name" || typ == "character varying"
	case int64:
		return typ == "integer" || typ == "bigint"
	case bool:
		return typ == "boolean"
	case sqlvalue.Array:
		return strings.HasSuffix(typ, "[]")
	case sqlvalue.Reg:
		return strings.HasPrefix(typ, "reg")
	case sqlvalue.JSON:
		return strings.HasPrefix(typ, "json")
	}
	return false
}

func (s *Session) call(f *catalog.Function, arguments []*value, made presence) *table {
	doubt := s.reached().And(made)
	switch {
	case f.Language != "sql" && f.Language != "plpgsql":
		return sqlvalue.Phantom(sqlvalue.Unsupported("a function in " + f.Language))
	case doubt.Absent && !s.functionMayChangeSchema(f), doubt.Cause != nil && s.frame.isRunning(f):
		return sqlvalue.Phantom(doubt.Cause.As(sqlvalue.Unknown))
	case f.Strict && slices.ContainsFunc(arguments, func(v *value) bool { return v != nil && v.IsNull() && v.Cause == nil }):
		return sqlvalue.Single(value{})
	}
	callee := s.bind(f, arguments)
	s.under(made, func() { s.invoke(callee) })
	if s.stopped() {
		return sqlvalue.Phantom(outOfSteps)
	}
	return s.resultOf(callee)
}

func (f *frame) isRunning(function *catalog.Function) bool {
	return f != nil && (f.function == function || f.caller.isRunning(function))
}

// bind makes the frame of a call.
func (s *Session) bind(f *catalog.Function, arguments []*value) *frame {
	callee := &frame{function: f, labels: []string{f.Name.Name}}
	for i, p := range f.Parameters {
		var v value
		if (p.IsInput() || f.Kind == "procedure") && len(arguments) > 0 {
			if given := arguments[0]; given != nil {
				v = *given
			} else {
				s.within(&frame{}, func() { v = s.eval(&plpgsql.SQL{Text: p.Default, IsExpression: true}) })
			}
			arguments = arguments[1:]
		}
		typ := s.typeNamed(p.Type)
		declared := callee.declare("$"+strconv.Itoa(i+1), typ, s.convert(v, typ))
		if p.Name != "" && (p.IsInput() || f.Language == "plpgsql") {
			callee.variables = append(callee.variables, binding{p.Name, declared})
		}
	}
	if f.ReturnsSet {
		callee.result = &table{Columns: outputNames(f)}
	}
	return callee
}

// invoke runs a function's body under its own search path and role.
func (s *Session) invoke(callee *frame) {
	f := callee.function
	if setting, set := f.Settings["search_path"]; set {
		defer s.setLocal("search_path = ", pathLiteral(s.host.SearchPath()), pathLiteral(sqlast.SplitSearchPath(setting)))()
	}
	if f.SecurityDefiner {
		defer s.setLocal("ROLE ", sqlast.QuoteIdent(s.host.Role()), sqlast.QuoteIdent(f.Owner))()
	}
	if f.Language == "plpgsql" {
		s.runBody(callee, f.Body)
		return
	}
	body := f.Body
	if first := sqllex.Next(body, 0); first.Is("return") {
		body = "select" + body[first.End():]
	}
	s.within(callee, func() { callee.result = s.script(body) })
}

func isOutput(p catalog.Parameter) bool { return p.Mode != "in" && p.Mode != "variadic" }

func outputNames(f *catalog.Function) []string {
	var names []string
	for _, p := range f.Parameters {
		if isOutput(p) {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return []string{""}
	}
	return names
}

func (f *frame) outputs() []value {
	var values []value
	for i, p := range f.function.Parameters {
		if isOutput(p) {
			values = append(values, f.find("$"+strconv.Itoa(i+1)).value)
		}
	}
	return values
}

func (s *Session) resultOf(callee *frame) *table {
	f, rows := callee.function, callee.result
	result := &table{Columns: outputNames(f)}
	doubt := callee.mayHave[returning].As(sqlvalue.Guessed)
	switch outputs := callee.outputs(); {
	case f.Language == "plpgsql" && !f.ReturnsSet && len(outputs) > 0:
		result.Add(presence{Cause: doubt}, outputs...)
	case rows == nil:
		result.Add(presence{}, value{Cause: doubt})
	case f.ReturnsSet || len(rows.Columns) > 1:
		if len(outputs) == 0 && len(rows.Columns) > 1 {
			result.Columns = rows.Columns
		}
		for i, p := range rows.Rows {
			result.Add(p, rows.Row(i)...)
		}
	default:
		result.Add(presence{}, s.convert(rows.Scalar(), s.typeNamed(f.Returns)).With(doubt))
	}
	return result
}
