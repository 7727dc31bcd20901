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

// internalNames has the built-in types that pg_type names otherwise than format_type does.
var internalNames = map[string]string{
	"boolean": "bool", "smallint": "int2", "integer": "int4", "bigint": "int8", "real": "float4", "double precision": "float8",
	"character": "bpchar", "character varying": "varchar", `"char"`: "char", "bit varying": "varbit",
	"time without time zone": "time", "time with time zone": "timetz",
	"timestamp without time zone": "timestamp", "timestamp with time zone": "timestamptz",
}

var commonTypes = strings.Fields("bytea date event_trigger inet interval json jsonb name numeric oid record regclass text trigger tsvector uuid void")

// internalName returns the schema and the typname of a spelled type.
func internalName(spelled string) catalog.Name {
	element, isArray := strings.CutSuffix(sqlast.WithoutModifiers(spelled), "[]")
	name, isOwn := sqlast.ParseTypeSpelling(element)
	if !isOwn {
		name = catalog.Name{Schema: "pg_catalog", Name: cmp.Or(internalNames[element], element)}
	}
	if isArray {
		name.Name = "_" + name.Name
	}
	return name
}

// definedType returns nil for a built-in type, a row type or an array.
func (s *System) definedType(spelled string) *catalog.Type {
	return s.catalog().Types[internalName(spelled)]
}

// baseType sees through a domain, as information_schema does.
func (s *System) baseType(spelled string) string {
	if t := s.definedType(spelled); t != nil && t.Kind == "domain" {
		return t.BaseType
	}
	return spelled
}

func (s *System) dataType(spelled string) any {
	switch spelled = s.baseType(spelled); {
	case spelled == "":
		return s.typeOID("")
	case strings.HasSuffix(spelled, "[]"):
		return "ARRAY"
	case internalName(spelled).Schema != "pg_catalog":
		return "USER-DEFINED"
	}
	return sqlast.WithoutModifiers(spelled)
}

func (s *System) udt(spelled string, wantSchema bool) any {
	name := internalName(s.baseType(spelled))
	switch {
	case spelled == "":
		return s.typeOID("")
	case wantSchema:
		return name.Schema
	}
	return name.Name
}

// modifier returns one of the numbers in the brackets of a family of types, or nil.
func modifier(spelled, family string, position int) any {
	_, list, _ := strings.Cut(strings.TrimSuffix(spelled, ")"), "(")
	if numbers := strings.Split(list, ","); strings.HasPrefix(spelled, family) && position < len(numbers) {
		if n, err := strconv.Atoi(numbers[position]); err == nil {
			return n
		}
	}
	return nil
}

func numericPrecision(spelled string) any {
	if bits, ok := map[string]int{"smallint": 16, "integer": 32, "bigint": 64, "real": 24, "double precision": 53}[spelled]; ok {
		return bits
	}
	return modifier(spelled, "numeric", 0)
}

// typeModifier is atttypmod. Its encoding is each type's own, so it is a token
// that only format_type can read.
func (s *System) typeModifier(spelled string) any {
	if sqlast.WithoutModifiers(spelled) == spelled {
		return -1
	}
	return sqlvalue.Of(s.oidOf("modified type", 0, spelled)).With(sqlvalue.Unsupported("atttypmod").As(sqlvalue.Guessed))
}

func (s *System) formatType(oid, typeModifier value) value {
	if modified := s.keyOf("modified type", typeModifier); modified.name != "" {
		return sqlvalue.Of(s.typeName(modified.name)).With(oid.Cause)
	}
	if oid.Datum == nil {
		return oid
	}
	return sqlvalue.Of(s.nameOf(oid, "regtype")).With(oid.Cause)
}

func (s *System) allTypes() []*catalog.Type {
	return slices.SortedFunc(maps.Values(s.catalog().Types), func(a, b *catalog.Type) int { return cmp.Compare(a.ID, b.ID) })
}

func (s *System) typeTable(name string) *sqlvalue.Table {
	switch name {
	case "pg_type":
		return s.pgType()
	case "pg_enum":
		type label struct {
			of       *catalog.Type
			position int
		}
		var rows []label
		for _, t := range s.allTypes() {
			for position := range t.Labels {
				rows = append(rows, label{t, position})
			}
		}
		return tabulate(rows, []column[label]{
			{"oid", func(l label) any { return s.oidOf("label", l.of.ID, l.of.Labels[l.position]) }},
			{"enumtypid", func(l label) any { return s.typeOID(sqlast.Quoted(l.of.Name)) }},
			{"enumsortorder", func(l label) any { return l.position + 1 }},
			{"enumlabel", func(l label) any { return l.of.Labels[l.position] }},
		})
	case "information_schema.domains":
		return tabulate(lists.Filter(s.allTypes(), func(t *catalog.Type) bool { return t.Kind == "domain" }), []column[*catalog.Type]{
			{"domain_schema", func(t *catalog.Type) any { return t.Name.Schema }},
			{"domain_name", func(t *catalog.Type) any { return t.Name.Name }},
			{"data_type", func(t *catalog.Type) any { return s.dataType(t.BaseType) }},
		})
	}
	return nil
}

func (s *System) pgType() *sqlvalue.Table {
	type row struct {
		name          catalog.Name
		spelled, kind string
		owner         string
		relation      int64
	}
	var rows []row
	for _, spelled := range slices.Concat(commonTypes, slices.Sorted(maps.Keys(internalNames))) {
		rows = append(rows, row{name: internalName(spelled), spelled: spelled, kind: "base"})
	}
	for _, t := range s.allTypes() {
		rows = append(rows, row{name: t.Name, kind: t.Kind, owner: t.Owner})
	}
	for _, r := range s.allRelations() {
		if r.Kind != catalog.Sequence {
			rows = append(rows, row{name: r.Name, kind: "composite", owner: r.Owner, relation: OID(r.ID)})
		}
	}
	return tabulate(rows, []column[row]{
		{"oid", func(r row) any { return s.typeOID(cmp.Or(r.spelled, sqlast.Quoted(r.name))) }},
		{"typname", func(r row) any { return r.name.Name }},
		{"typnamespace", func(r row) any { return s.schemaOID(r.name.Schema) }},
		{"typowner", func(r row) any { return s.roleOID(r.owner) }},
		{"typtype", func(r row) any { return sqlast.Clip(r.kind, 1) }},
		{"typrelid", func(r row) any { return r.relation }},
	})
}
