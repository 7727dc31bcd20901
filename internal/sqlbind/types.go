package sqlbind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

const (
	timestamp   = "timestamp without time zone"
	timestamptz = "timestamp with time zone"
	float8      = "double precision"
)

// families lists types that are cast implicitly to those after them.
var families = [][]string{
	{"smallint", "integer", "bigint", "numeric", "real", float8},
	{"character", "bpchar", "name", "character varying", "text"},
	{"date", timestamp, timestamptz},
}

func rank(typ string) (family, position int) {
	typ = sqlast.WithoutModifiers(typ)
	for family, types := range families {
		if position := slices.Index(types, typ); position >= 0 {
			return family, position
		}
	}
	return -1, 0
}

func isNumber(typ string) bool {
	family, _ := rank(typ)
	return family == 0
}

func isText(typ string) bool {
	family, _ := rank(typ)
	return family == 1
}

// commonType is the type of a UNION's column or of a CASE.
func commonType(a, b string) string {
	familyA, positionA := rank(a)
	familyB, positionB := rank(b)
	switch {
	case a == b:
		return a
	case a == "" || b == "" && familyA >= 0:
		return ""
	case familyA < 0 || familyA != familyB: // valid only if one is a bare literal, which counts as text
		if a == "text" {
			return b
		}
		return a
	case positionB > positionA && !isText(a): // strings cast both ways, so the first wins
		return sqlast.WithoutModifiers(b)
	}
	return sqlast.WithoutModifiers(a)
}

func arrayOf(typ string) string {
	if typ == "" || strings.HasSuffix(typ, "[]") {
		return typ
	}
	return typ + "[]"
}

func isComparison(operator string) bool {
	return slices.Contains([]string{"=", "<>", "<", ">", "<=", ">=", "~", "~*", "!~", "!~*", "@>", "<@", "&&", "?", "?|", "?&", "@@"}, operator)
}

func operatorType(name, left, right string, e *pg.A_Expr) string {
	isJSON := left == "json" || left == "jsonb"
	switch {
	case name == "->>" || name == "#>>":
		return "text"
	case isJSON && (name != "||" || right == left || isUntyped(e.Rexpr)):
		return left
	case name == "||":
		return concatenationType(left, right)
	case !slices.Contains([]string{"+", "-", "*", "/", "%"}, name):
		return ""
	case e.Lexpr == nil:
		return sqlast.WithoutModifiers(right)
	case isNumber(left) && isNumber(right):
		if typ := sqlast.WithoutModifiers(commonType(left, right)); typ != "real" || left == right {
			return typ
		}
		return float8
	case right == "interval" && (left == timestamp || left == timestamptz || left == "interval"):
		return left
	}
	return ""
}

func concatenationType(left, right string) string {
	switch {
	case strings.HasSuffix(left, "[]"):
		return sqlast.WithoutModifiers(left)
	case isText(left) && isText(right):
		return "text"
	case left == right:
		return left
	}
	return ""
}

// polymorphicResult gives the result of the common built-in functions whose
// result depends on their first argument.
func polymorphicResult(name string, arguments []string) string {
	if len(arguments) == 0 {
		return ""
	}
	first := sqlast.WithoutModifiers(arguments[0])
	switch name {
	case "min", "max", "lower", "upper", "btrim", "ltrim", "rtrim", "substring", "substr", "string_agg":
		if isText(first) {
			return "text"
		}
		if name == "min" || name == "max" {
			return first
		}
	case "abs", "lag", "lead", "first_value", "last_value", "any_value", "array_remove", "array_append", "array_cat":
		return first
	case "array_agg":
		return arrayOf(first)
	case "unnest":
		return strings.TrimSuffix(first, "[]")
	case "sum":
		return cmp.Or(map[string]string{"smallint": "bigint", "integer": "bigint", "bigint": "numeric"}[first], first)
	case "avg":
		return cmp.Or(map[string]string{"smallint": "numeric", "integer": "numeric", "bigint": "numeric", "real": float8}[first], first)
	case "round", "trunc", "floor", "ceil":
		if first == "numeric" || len(arguments) == 2 {
			return "numeric"
		}
	}
	return ""
}
