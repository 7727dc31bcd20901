package syscatalog

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type function = *catalog.Function

var languages = []string{"internal", "c", "sql", "plpgsql"}

func (s *System) functionTable(name string) *sqlvalue.Table {
	switch name {
	case "pg_proc":
		return s.pgProc()
	case "pg_language":
		return tabulate(languages, []column[string]{
			{"oid", func(name string) any { return s.oidOf("language", 0, name) }},
			{"lanname", func(name string) any { return name }},
		})
	case "information_schema.routines":
		return tabulate(s.allFunctions(), []column[function]{
			{"specific_schema", func(f function) any { return f.Name.Schema }},
			{"specific_name", func(f function) any { return specificName(f) }},
			{"routine_schema", func(f function) any { return f.Name.Schema }},
			{"routine_name", func(f function) any { return f.Name.Name }},
			{"routine_type", func(f function) any { return strings.ToUpper(f.Kind) }},
			{"data_type", func(f function) any { return s.dataType(f.Returns) }},
			{"routine_definition", func(f function) any { return f.Body }},
			{"external_language", func(f function) any { return strings.ToUpper(f.Language) }},
			{"security_type", func(f function) any { return map[bool]string{true: "DEFINER", false: "INVOKER"}[f.SecurityDefiner] }},
		})
	}
	return nil
}

func specificName(f function) string { return f.Name.Name + "_" + strconv.FormatInt(OID(f.ID), 10) }

func (s *System) pgProc() *sqlvalue.Table {
	return tabulate(s.allFunctions(), []column[function]{
		{"oid", func(f function) any { return OID(f.ID) }},
		{"proname", func(f function) any { return f.Name.Name }},
		{"pronamespace", func(f function) any { return s.schemaOID(f.Name.Schema) }},
		{"proowner", func(f function) any { return s.roleOID(f.Owner) }},
		{"prolang", func(f function) any { return s.oidOf("language", 0, f.Language) }},
		{"prokind", func(f function) any { return sqlast.Clip(f.Kind, 1) }},
		{"prosecdef", func(f function) any { return f.SecurityDefiner }},
		{"proisstrict", func(f function) any { return f.Strict }},
		{"proretset", func(f function) any { return f.ReturnsSet }},
		{"provolatile", func(f function) any { return sqlast.Clip(f.Volatility, 1) }},
		{"pronargs", func(f function) any { return len(f.Inputs()) }},
		{"pronargdefaults", func(f function) any {
			return len(lists.Filter(f.Parameters, func(p catalog.Parameter) bool { return p.Default != "" }))
		}},
		{"prorettype", func(f function) any { return s.typeOID(cmp.Or(f.Returns, "void")) }},
		{"proargtypes", func(f function) any {
			types := sqlvalue.Array{}
			for _, p := range f.Inputs() {
				types = append(types, sqlvalue.Of(s.typeOID(p.Type)))
			}
			return types
		}},
		{"proargnames", parameterNames},
		{"prosrc", func(f function) any { return f.Body }},
		{"proconfig", func(f function) any {
			var settings []string
			for _, name := range slices.Sorted(maps.Keys(f.Settings)) {
				settings = append(settings, name+"="+f.Settings[name])
			}
			return listOrNull(settings)
		}},
		{"proacl", func(f function) any { return aclItems(f.ACL, f.Owner) }},
	})
}

func parameterNames(f function) any {
	var names []string
	for _, p := range f.Parameters {
		names = append(names, p.Name)
	}
	if strings.Join(names, "") == "" {
		return nil
	}
	return names
}

// arguments is pg_get_function_arguments, or without defaults the identity arguments.
func (s *System) arguments(f function, withDefaults bool) string {
	var list []string
	for _, p := range f.Parameters {
		if p.Mode == "table" {
			continue
		}
		text := s.parameter(p)
		if p.Mode != "in" || f.Kind == "procedure" {
			text = strings.ToUpper(p.Mode) + " " + text
		}
		if withDefaults && p.Default != "" {
			text += " DEFAULT " + p.Default
		}
		list = append(list, text)
	}
	return strings.Join(list, ", ")
}

func (s *System) parameter(p catalog.Parameter) string {
	if p.Name == "" {
		return s.typeName(p.Type)
	}
	return sqlast.QuoteIdent(p.Name) + " " + s.typeName(p.Type)
}

func (s *System) result(f function) any {
	var columns []string
	for _, p := range f.Parameters {
		if p.Mode == "table" {
			columns = append(columns, s.parameter(p))
		}
	}
	switch {
	case f.Kind == "procedure":
		return nil
	case len(columns) > 0:
		return "TABLE(" + strings.Join(columns, ", ") + ")"
	case f.ReturnsSet:
		return "SETOF " + s.typeName(f.Returns)
	}
	return s.typeName(f.Returns)
}

// functionDefinition is pg_get_functiondef. Migrations use it to patch a body.
func (s *System) functionDefinition(f function) string {
	lines := []string{"CREATE OR REPLACE " + strings.ToUpper(f.Kind) + " " + sqlast.Quoted(f.Name) + "(" + s.arguments(f, true) + ")"}
	if result, ok := s.result(f).(string); ok {
		lines = append(lines, " RETURNS "+result)
	}
	lines = append(lines, " LANGUAGE "+f.Language)
	options := ""
	if f.Volatility != "volatile" && f.Volatility != "" {
		options += " " + strings.ToUpper(f.Volatility)
	}
	if f.Strict {
		options += " STRICT"
	}
	if f.SecurityDefiner {
		options += " SECURITY DEFINER"
	}
	if options != "" {
		lines = append(lines, options)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Settings)) {
		lines = append(lines, " SET "+name+" TO "+settingLiteral(name, f.Settings[name]))
	}
	tag := "$" + f.Kind
	for strings.Contains(f.Body, tag) {
		tag += "x"
	}
	return strings.Join(lines, "\n") + "\nAS " + tag + "$" + f.Body + tag + "$\n"
}

func settingLiteral(name, setting string) string {
	if name != "search_path" {
		return sqlast.QuoteLiteral(setting)
	}
	var schemas []string
	for _, schema := range sqlast.SplitSearchPath(setting) {
		schemas = append(schemas, sqlast.QuoteLiteral(schema))
	}
	return cmp.Or(strings.Join(schemas, ", "), "''")
}
