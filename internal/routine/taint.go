package routine

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// neutralising are the built-in functions whose text result cannot carry SQL.
var neutralising = []string{"quote_ident", "quote_literal", "quote_nullable", "md5", "encode", "to_char", "to_regclass", "to_hex"}

func (t *tainter) carried(sql *plpgsql.SQL) []string { return t.carriedBy(parse(sql)) }

// carriedBy lists the arguments whose unquoted text may be in a value.
func (t *tainter) carriedBy(root any) []string {
	var arguments []string
	sqlast.Walk(root, func(node any) bool {
		var parts []string
		switch n := node.(type) {
		case *pg.ColumnRef:
			for _, name := range sqlast.Strings(n.Fields) {
				parts = append(parts, t.holds[name]...)
			}
		case *pg.ParamRef:
			parts = t.holds["$"+strconv.Itoa(int(n.Number))]
		case *pg.TypeCast:
			return holdsText(sqlast.BuiltinType(n.TypeName, false))
		case *pg.A_Expr:
			_, operator := sqlast.SplitName(n.Name)
			if n.Kind == pg.A_Expr_Kind_AEXPR_NULLIF || slices.Contains([]string{"->", "->>", "#>", "#>>"}, operator) {
				parts = t.carriedBy(n.Lexpr)
			} else if operator == "||" {
				return true
			}
		case *pg.BoolExpr, *pg.NullTest, *pg.BooleanTest:
		case *pg.CaseExpr:
			parts = t.carriedByCase(n)
		case *pg.FuncCall:
			parts = t.carriedByCall(n)
		case *pg.SelectStmt:
			parts = t.carriedByQuery(n)
		default:
			return true
		}
		arguments = added(arguments, parts...)
		return false
	})
	return arguments
}

func (t *tainter) carriedByCase(n *pg.CaseExpr) []string {
	before := t.holds
	defer func() { t.holds = before }()
	t.holds = maps.Clone(before)
	var arguments []string
	for _, node := range n.Args {
		when, rest := node.GetCaseWhen(), maps.Clone(t.holds)
		if n.Arg != nil {
			t.clean(n.Arg)
		} else {
			t.validate(when.Expr, true)
		}
		arguments = added(arguments, t.carriedBy(when.Result)...)
		if t.holds = rest; n.Arg == nil {
			t.validate(when.Expr, false)
		}
	}
	return added(arguments, t.carriedBy(n.Defresult)...)
}

var specifier = lazy.Compile(`%(?:(\d+)\$)?-?\d*(.)`)

func (t *tainter) carriedByCall(call *pg.FuncCall) []string {
	_, name := sqlast.SplitName(call.Funcname)
	result, isBuiltin := builtin.Function(name)
	literal := func(i int) string {
		text, _ := sqlast.Literal(sqlast.Uncast(call.Args[i]))
		return text
	}
	switch {
	case !isBuiltin, len(call.Args) == 0, slices.Contains(neutralising, name), result != "" && !holdsText(result):
		return nil // a function of the project's own may well be there to clean the text
	case name == "replace" && len(call.Args) == 3 && literal(1) == "'", name == "regexp_replace" && len(call.Args) == 4 && strings.HasPrefix(literal(1), "[^"):
		return nil
	case name != "format" || literal(0) == "":
		return t.carriedBy(call.Args)
	}
	var arguments []string
	next := 1
	for _, parts := range specifier().FindAllStringSubmatch(literal(0), -1) {
		if parts[2] == "%" {
			continue
		}
		if position, err := strconv.Atoi(parts[1]); err == nil {
			next = position
		}
		if parts[2] == "s" && next < len(call.Args) {
			arguments = added(arguments, t.carriedBy(call.Args[next])...)
		}
		next++
	}
	return arguments
}

// carriedByQuery follows text through the functions in FROM, such as unnest and jsonb_each.
func (t *tainter) carriedByQuery(query *pg.SelectStmt) []string {
	before := t.holds
	defer func() { t.holds = before }()
	t.holds = maps.Clone(before)
	var spread []string
	for _, function := range sqlast.Find[*pg.RangeFunction](query.FromClause) {
		arguments := t.carriedBy(function.Functions)
		spread = added(spread, arguments...)
		for _, name := range append(sqlast.Strings(function.Alias.GetColnames()), function.Alias.GetAliasname(), "key", "value") {
			t.holds[name] = arguments
		}
	}
	t.holds["*"] = spread
	t.validate(query.WhereClause, true)
	return t.carriedBy(query.TargetList)
}

// closedPattern matches a regular expression that admits only the characters it lists, none of them a quote.
var closedPattern = lazy.Compile(`^\^[^.'"; ]*(\\\.[^.'"; ]*)*\$$|^\^(\[[^\]^'"; ]*\][*+?{},\d]*)+\$$`)

// validate cleans what a condition limits to known values, given its outcome.
func (t *tainter) validate(condition *pg.Node, outcome bool) {
	switch n := sqlast.Unwrap(condition).(type) {
	case *pg.BoolExpr:
		t.validateAll(n, outcome)
	case *pg.NullTest:
		if outcome == (n.Nulltesttype == pg.NullTestType_IS_NULL) {
			t.clean(n.Arg)
		}
	case *pg.SubLink:
		if !outcome {
			return
		}
		// The value was found in a table or a catalog.
		t.clean(n.Testexpr)
		for _, test := range sqlast.Find[*pg.A_Expr](n.Subselect) {
			if _, operator := sqlast.SplitName(test.Name); operator == "=" {
				t.clean(test.Lexpr)
				t.clean(test.Rexpr)
			}
		}
	case *pg.FuncCall: // a validator of the project's own
		if _, isBuiltin := builtin.Function(sqlast.ExprName(condition)); outcome && !isBuiltin && len(n.Args) == 1 {
			t.clean(n.Args[0])
		}
	case *pg.A_Expr:
		t.validateComparison(n, outcome)
	}
}

func (t *tainter) validateAll(n *pg.BoolExpr, outcome bool) {
	if n.Boolop == pg.BoolExprType_NOT_EXPR {
		t.validate(n.Args[0], !outcome)
		return
	}
	every := outcome == (n.Boolop == pg.BoolExprType_AND_EXPR)
	before := maps.Clone(t.holds)
	var some map[string][]string
	for _, argument := range n.Args {
		if t.validate(argument, outcome); !every {
			some, t.holds = union(some, t.holds), maps.Clone(before)
		}
	}
	if !every {
		t.holds = some
	}
}

func (t *tainter) validateComparison(n *pg.A_Expr, outcome bool) {
	_, operator := sqlast.SplitName(n.Name)
	pattern, _ := sqlast.Literal(sqlast.Uncast(n.Rexpr))
	positive := operator != "<>" && !strings.HasPrefix(operator, "!") && n.Kind != pg.A_Expr_Kind_AEXPR_DISTINCT
	isList := operator == "=" || operator == "<>"
	isPattern := strings.Trim(operator, "!*") == "~" && closedPattern.MatchString(pattern)
	if positive == outcome && (isList && len(t.carriedBy(n.Rexpr)) == 0 || isPattern) || operator == "<@" && outcome {
		t.clean(n.Lexpr)
	}
}

// clean forgets what a variable holds. It sees through lower(), upper() and casts.
func (t *tainter) clean(expr *pg.Node) {
	for expr = sqlast.Uncast(expr); slices.Contains([]string{"lower", "upper", "btrim"}, sqlast.ExprName(expr)) && len(expr.GetFuncCall().GetArgs()) == 1; {
		expr = sqlast.Uncast(expr.GetFuncCall().Args[0])
	}
	if expr.GetColumnRef() != nil {
		delete(t.holds, sqlast.Strings(expr.GetColumnRef().Fields)[0])
	}
}
