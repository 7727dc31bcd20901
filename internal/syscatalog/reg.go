package syscatalog

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// missing has the SQLSTATE and the noun for a name that a reg* type does not find.
var missing = map[string][2]string{
	"regclass": {"42P01", "relation"}, "regproc": {"42883", "function"}, "regprocedure": {"42883", "function"},
	"regtype": {"42704", "type"}, "regnamespace": {"3F000", "schema"}, "regrole": {"42704", "role"},
}

// Cast converts a name or an OID to a reg* type. It reports false for any other type.
func (s *System) Cast(v sqlvalue.Value, typeName string) (sqlvalue.Value, bool) {
	problem, isReg := missing[typeName]
	if !isReg {
		return v, false
	}
	found := s.toReg(v, typeName)
	if found.IsNull() && !v.IsNull() {
		if v.Cause != nil {
			return sqlvalue.Of(v.Cause.As(sqlvalue.Unknown)), true
		}
		return sqlvalue.Of(sqlvalue.Failure(problem[0], "%s %.100q does not exist", problem[1], v.Text())), true
	}
	return found, true
}

// toReg gives NULL for a name that is not found, as to_regclass does.
func (s *System) toReg(v value, typeName string) value {
	if v.Datum == nil || v.IsUnknown() {
		return value{Cause: v.Cause}
	}
	oid, isNumber := v.Int()
	if !isNumber {
		if oid = s.lookUp(v.Text(), typeName); oid == 0 {
			return value{Cause: v.Cause}
		}
	}
	return sqlvalue.Of(sqlvalue.Reg{OID: oid, Name: func() string { return s.nameOf(sqlvalue.Of(oid), typeName) }}).With(v.Cause)
}

func (s *System) nameOf(oid value, typeName string) string {
	switch object := s.objectAt(oid).(type) {
	case *catalog.Relation:
		return s.relationName(object)
	case index:
		return s.visible(catalog.Name{Schema: object.table.Name.Schema, Name: object.it.Name})
	case *catalog.Function:
		if typeName == "regprocedure" {
			return s.visible(object.Name) + "(" + strings.Join(s.inputTypes(object), ",") + ")"
		}
		if len(s.catalog().Functions[object.Name]) > 1 {
			return sqlast.Quoted(object.Name)
		}
		return s.visible(object.Name)
	}
	if key := s.keyOf("type", oid); key.name != "" {
		return s.typeName(key.name)
	}
	for _, kind := range []string{"schema", "role", "builtin"} {
		if key := s.keyOf(kind, oid); key.name != "" {
			return sqlast.QuoteIdent(key.name)
		}
	}
	if n, _ := oid.Int(); n != 0 {
		return strconv.FormatInt(n, 10)
	}
	return "-"
}

func (s *System) inputTypes(f *catalog.Function) []string {
	var types []string
	for _, p := range f.Inputs() {
		types = append(types, s.typeName(p.Type))
	}
	return types
}

// lookUp returns 0 for a name that is not found.
func (s *System) lookUp(text, typeName string) int64 {
	parts, _ := sqlast.DottedName(text, 0)
	if len(parts) == 0 {
		return 0
	}
	schema, name := "", parts[len(parts)-1]
	if len(parts) > 1 {
		schema = parts[len(parts)-2]
	}
	switch c := s.catalog(); {
	case typeName == "regclass":
		return s.lookUpRelation(schema, name)
	case typeName == "regproc", typeName == "regprocedure":
		return s.lookUpFunction(schema, name, text, typeName == "regprocedure")
	case typeName == "regtype":
		return s.lookUpType(text)
	case typeName == "regnamespace" && (c.Schemas[name] != nil || slices.Contains(systemSchemas, name)):
		return s.schemaOID(name)
	case typeName == "regrole" && c.Roles[name] != nil:
		return s.roleOID(name)
	}
	return 0
}

func (s *System) lookUpRelation(schema, name string) int64 {
	if r := s.catalog().FindRelation(schema, name, s.session.SearchPath()); r != nil {
		return OID(r.ID)
	}
	if builtin.IsSystemRelation(schema, name) {
		return s.ClassOID(name)
	}
	for _, r := range s.allRelations() {
		if r.Name.Schema != schema && (schema != "" || !slices.Contains(s.session.SearchPath(), r.Name.Schema)) {
			continue
		}
		if i := slices.IndexFunc(r.Indexes, func(each *catalog.Index) bool { return each.Name == name }); i >= 0 {
			return OID(r.Indexes[i].ID)
		}
	}
	return 0
}

func (s *System) lookUpFunction(schema, name, text string, withArguments bool) int64 {
	candidates := s.catalog().FindFunctions(schema, name, s.session.SearchPath())
	if _, isBuiltin := builtin.Function(name); isBuiltin && len(candidates) == 0 && (schema == "" || schema == "pg_catalog") {
		return s.oidOf("builtin", 0, name)
	}
	if !withArguments {
		if len(candidates) != 1 {
			return 0
		}
		return OID(candidates[0].ID)
	}
	// This statement has the grammar of a signature.
	drop, err := sqlast.ParseStatement("drop function " + text)
	if err != nil || len(drop.GetDropStmt().GetObjects()) != 1 {
		return 0
	}
	var types []string
	for _, argument := range drop.GetDropStmt().Objects[0].GetObjectWithArgs().GetObjargs() {
		spelled, _ := sqlast.SpellType(s.catalog(), s.session.SearchPath(), argument.GetTypeName(), false)
		types = append(types, spelled)
	}
	for _, f := range candidates {
		if f.Signature() == strings.Join(types, ", ") {
			return OID(f.ID)
		}
	}
	return 0
}

func (s *System) lookUpType(text string) int64 {
	name := ParseType(text)
	if name == nil {
		return 0
	}
	spelled, id := sqlast.SpellType(s.catalog(), s.session.SearchPath(), name, false)
	if id == 0 && sqlast.BuiltinType(name, false) == "" {
		return 0
	}
	oid, _ := s.typeOID(spelled).(int64)
	return oid
}

// ParseType returns nil for a text that is not the name of a type.
func ParseType(text string) *pg.TypeName {
	cast, err := sqlast.ParseExpr("null::" + text)
	if err != nil {
		return nil
	}
	return cast.GetTypeCast().GetTypeName()
}
