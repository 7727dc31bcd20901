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

const (
	// firstUserOID is where Postgres starts to number what initdb did not make.
	firstUserOID = 16384
	firstKeyOID  = 1 << 30
)

// An oidKey identifies an object that has no ID.
type oidKey struct {
	kind  string
	owner catalog.ID
	name  string
}

// OID returns the OID of the object with an ID.
func OID(id catalog.ID) int64 { return firstUserOID + int64(id) }

func (s *System) oidOf(kind string, owner catalog.ID, name string) int64 {
	key := oidKey{kind, owner, name}
	if s.oids[key] == 0 {
		s.oids[key], s.keys = firstKeyOID+int64(len(s.keys)), append(s.keys, key)
	}
	return s.oids[key]
}

// keyOf returns the zero key for an OID of another kind.
func (s *System) keyOf(kind string, oid value) oidKey {
	if n, _ := oid.Int(); n >= firstKeyOID && n-firstKeyOID < int64(len(s.keys)) && s.keys[n-firstKeyOID].kind == kind {
		return s.keys[n-firstKeyOID]
	}
	return oidKey{}
}

func (s *System) roleOID(name string) int64 {
	if name == catalog.Public {
		return 0
	}
	return s.oidOf("role", 0, name)
}

func (s *System) schemaOID(name string) int64 { return s.oidOf("schema", 0, name) }

// typeOID takes a type as the catalog spells it.
func (s *System) typeOID(spelled string) any {
	if spelled == "" {
		return sqlvalue.Unsupported("the type of a column")
	}
	if spelled = sqlast.WithoutModifiers(spelled); spelled == "bpchar" {
		spelled = "character"
	}
	return s.oidOf("type", 0, spelled)
}

type index = part[*catalog.Index]

// Object returns the relation or the function that has an ID, or something else.
func (s *System) Object(id catalog.ID) any {
	if object := s.objectIn(s.places[id], id); object != nil || id == 0 {
		return object
	}
	s.places = map[catalog.ID]catalog.Name{}
	for name, r := range s.catalog().Relations {
		s.places[r.ID] = name
		for _, each := range r.Indexes {
			s.places[each.ID] = name
		}
	}
	for name, overloads := range s.catalog().Functions {
		for _, f := range overloads {
			s.places[f.ID] = name
		}
	}
	s.session.Spend(len(s.places) / 8)
	return s.objectIn(s.places[id], id)
}

func (s *System) objectIn(place catalog.Name, id catalog.ID) any {
	if r := s.catalog().Relations[place]; r != nil {
		if r.ID == id {
			return r
		}
		if i := slices.IndexFunc(r.Indexes, func(each *catalog.Index) bool { return each.ID == id }); i >= 0 {
			return index{r, r.Indexes[i]}
		}
	}
	for _, f := range s.catalog().Functions[place] {
		if f.ID == id {
			return f
		}
	}
	return nil
}

func (s *System) objectAt(oid value) any {
	if n, _ := oid.Int(); n >= firstUserOID && n < firstKeyOID {
		return s.Object(catalog.ID(n - firstUserOID))
	}
	return nil
}

// visible spells a name without its schema if the search path finds it.
func (s *System) visible(name catalog.Name) string {
	if slices.Contains(s.session.SearchPath(), name.Schema) {
		name.Schema = ""
	}
	return sqlast.QuoteName(name.Schema, name.Name)
}

func (s *System) relationName(r *catalog.Relation) string {
	if s.catalog().FindRelation("", r.Name.Name, s.session.SearchPath()) != r {
		return sqlast.QuoteName(r.Name.Schema, r.Name.Name)
	}
	return sqlast.QuoteIdent(r.Name.Name)
}

// typeName is format_type.
func (s *System) typeName(spelled string) string {
	if parts, end := sqlast.DottedName(spelled, 0); len(parts) == 2 {
		return s.visible(catalog.Name{Schema: parts[0], Name: parts[1]}) + spelled[end:]
	}
	return spelled
}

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
			return sqlast.QuoteName(object.Name.Schema, object.Name.Name)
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

var systemSchemas = []string{"pg_catalog", "information_schema", "pg_toast"}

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

// ClassOID returns the OID of a system catalog, such as pg_class.
func (s *System) ClassOID(name string) int64 { return s.oidOf("builtin", 0, name) }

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

// ParseType returns nil for a text that is not the name of a type.
func ParseType(text string) *pg.TypeName {
	cast, err := sqlast.ParseExpr("null::" + text)
	if err != nil {
		return nil
	}
	return cast.GetTypeCast().GetTypeName()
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
