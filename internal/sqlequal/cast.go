package sqlequal

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// builtInResults gives the types of the functions that people cast to the type they have.
var builtInResults = map[string]string{
	"count": "bigint", "length": "integer", "array_length": "integer", "jsonb_array_length": "integer",
	"now": "timestamp with time zone", "gen_random_uuid": "uuid", "to_jsonb": "jsonb", "jsonb_build_object": "jsonb",
	"jsonb_agg": "jsonb", "json_build_object": "json", "json_agg": "json",
}

// widenings lists the types that Postgres casts to unasked, and from which.
var widenings = map[string][]string{
	"text":                        {"character varying", "character", "name"},
	"character varying":           {"text", "character", "name"},
	"character":                   {"text", "character varying"},
	"name":                        {"text", "character varying"},
	"bigint":                      {"smallint", "integer"},
	"integer":                     {"smallint"},
	"numeric":                     {"smallint", "integer", "bigint"},
	"real":                        {"smallint", "integer", "bigint", "numeric"},
	"double precision":            {"smallint", "integer", "bigint", "numeric", "real"},
	"oid":                         {"regclass", "regtype", "regproc", "regnamespace", "regrole"},
	"regclass":                    {"oid", "text"},
	"timestamp without time zone": {"date"},
	"timestamp with time zone":    {"date", "timestamp without time zone"},
}

func (s *scope) cast(arg *term, name *pg.TypeName) *term {
	typ, _ := sqlast.SpellType(s.catalog, searchPath, name, true)
	return s.castTo(arg, shortType(typ))
}

// shortType drops a schema that the other side may not spell out.
func shortType(typ string) string {
	if schema, name, qualified := strings.Cut(typ, "."); qualified {
		return qualify(schema, name)
	}
	return typ
}

// SameType reports whether two columns' types are alike. An extension may be
// installed in either schema, and prints words in a type's modifier its own way.
func SameType(a, b string) bool {
	a, b = shortType(a), shortType(b)
	return a == b || bare(a) == bare(b) && (wordedModifier.MatchString(a) || wordedModifier.MatchString(b))
}

var wordedModifier = lazy.Compile(`\(\pL`)

// castTo keeps a cast only where it can change a value.
func (s *scope) castTo(arg *term, typ string) *term {
	element, isArray := strings.CutSuffix(typ, "[]")
	switch {
	case arg.op == opNull:
		return arg
	case arg.op == opArray && isArray:
		array := &term{op: opArray, typ: typ}
		for _, item := range arg.args {
			array.args = append(array.args, s.castTo(item, element))
		}
		return array
	case arg.op == opLiteral:
		typed := literal(arg.text, bare(typ))
		if enum := s.findType(typ); enum != nil {
			typed.labels = enum.Labels
		}
		return typed
	case s.keepsValue(shortType(arg.typ), typ):
		return arg
	}
	return &term{op: opCast, args: []*term{arg}, typ: typ}
}

func (s *scope) keepsValue(from, to string) bool {
	if from == to || bare(from) == to {
		return true
	}
	if strings.HasSuffix(to, "[]") && (from == "" || strings.HasSuffix(from, "[]")) {
		from, to = strings.TrimSuffix(from, "[]"), strings.TrimSuffix(to, "[]")
	}
	if t := s.findType(from); t != nil && t.Kind == "domain" {
		if from = shortType(t.BaseType); bare(from) == to {
			return true
		}
	}
	// An extension's string type, such as citext, is cast to text like any other.
	if from == "" || from == "citext" {
		return widenings[to] != nil && to != "integer"
	}
	return bare(from) == to || slices.Contains(widenings[to], bare(from))
}

// bare drops a type's length or precision.
func bare(typ string) string {
	before, rest, found := strings.Cut(typ, "(")
	if !found {
		return typ
	}
	_, after, _ := strings.Cut(rest, ")")
	return before + after
}

func (s *scope) findType(typ string) *catalog.Type {
	schema, name, qualified := strings.Cut(strings.ReplaceAll(typ, `"`, ""), ".")
	if !qualified {
		schema, name = "public", schema
	}
	return s.catalog.Types[catalog.Name{Schema: schema, Name: name}]
}
