package sqlbind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (b *binder) call(call *pg.FuncCall, s *scope) string {
	types := b.exprs(call.Args, s)
	b.exprs(call.AggOrder, s)
	b.expr(call.AggFilter, s)
	if call.Over != nil {
		b.within(call.Over, s)
	}
	schema, name := sqlast.SplitName(call.Funcname)
	best := b.bestOverload(b.env.Catalog.FindFunctions(schema, name, b.env.SearchPath), call, types)
	result, isBuiltin := builtin.Function(name)
	// pg_catalog is searched first, so its function wins unless ours is made for one of our types.
	if schema == "pg_catalog" || isBuiltin && schema == "" && !best.takesOwnType(types) {
		if len(call.Args) > 0 && slices.Contains([]string{"nextval", "currval", "setval"}, name) {
			b.expect(call.Args[0], "regclass")
		}
		return cmp.Or(result, polymorphicResult(name, types))
	}
	if best.function == nil && len(call.Args) == 1 {
		// uuid(x) is a cast, if no function has the name.
		if typ, id := sqlast.SpellType(b.env.Catalog, b.env.SearchPath, &pg.TypeName{Names: call.Funcname}, false); id != 0 || sqlast.BuiltinType(&pg.TypeName{Names: call.Funcname}, false) != "" {
			return typ
		}
	}
	for i, parameter := range best.parameters {
		b.expect(call.Args[i], parameter)
	}
	ref := FunctionRef{Node: call, Function: best.function, Guess: best.guess}
	if best.function == nil {
		for _, typ := range types {
			ref.Arguments = append(ref.Arguments, cmp.Or(typ, "unknown"))
		}
	}
	b.Functions = append(b.Functions, ref)
	if best.function == nil || strings.HasPrefix(best.function.Returns, "any") {
		return ""
	}
	return best.function.Returns
}

// A match is an overload that can take a call's arguments.
type match struct {
	function   *catalog.Function
	parameters []string // the type that each argument goes to
	score      int
	guess      bool
}

func (m match) takesOwnType(arguments []string) bool {
	for i, parameter := range m.parameters {
		if strings.Contains(parameter, ".") && parameter == sqlast.WithoutModifiers(arguments[i]) {
			return true
		}
	}
	return false
}

func (b *binder) bestOverload(candidates []*catalog.Function, call *pg.FuncCall, types []string) match {
	var best match
	for _, f := range candidates {
		parameters, fits := assignArguments(f.Inputs(), call)
		if !fits {
			continue
		}
		m := match{function: f, parameters: parameters}
		for i, parameter := range parameters {
			m.score += fitness(call.Args[i], sqlast.WithoutModifiers(types[i]), parameter)
		}
		switch {
		case best.function == nil || m.score > best.score:
			best = m
		case m.score == best.score && !slices.Equal(m.parameters, best.parameters): // else the earlier schema hides it
			best.guess = true
		}
	}
	return best
}

// fitness ranks a parameter for an argument, in the order of Postgres's preferences.
func fitness(argument *pg.Node, typ, parameter string) int {
	argumentFamily, argumentPosition := rank(typ)
	family, position := rank(parameter)
	switch untyped := isUntyped(cmp.Or(argument.GetNamedArgExpr().GetArg(), argument)); {
	case untyped && parameter == "text":
		return 2
	case untyped && isText(parameter):
		return 1
	case untyped, typ == "", strings.HasPrefix(parameter, "any"):
		return 0
	case typ == parameter:
		return 100
	case family >= 0 && family == argumentFamily && position == len(families[family])-1:
		return 11
	case family >= 0 && family == argumentFamily && (position > argumentPosition || isText(typ)):
		return 10
	}
	return -1000
}

// assignArguments gives the parameter type of each argument, by position or by name.
func assignArguments(inputs []catalog.Parameter, call *pg.FuncCall) (types []string, fits bool) {
	given := make([]bool, len(inputs))
	last := len(inputs) - 1
	for i, argument := range call.Args {
		if named := argument.GetNamedArgExpr(); named != nil {
			i = slices.IndexFunc(inputs, func(p catalog.Parameter) bool { return p.Name == named.Name })
		}
		spread := last >= 0 && i >= last && inputs[last].Mode == "variadic" && !call.FuncVariadic
		switch {
		case spread:
			given[last], types = true, append(types, strings.TrimSuffix(inputs[last].Type, "[]"))
		case i < 0 || i > last:
			return nil, false
		default:
			given[i], types = true, append(types, inputs[i].Type)
		}
	}
	for i, input := range inputs {
		if !given[i] && input.Default == "" {
			return nil, false
		}
	}
	return types, true
}
