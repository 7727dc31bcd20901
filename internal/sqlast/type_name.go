package sqlast

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// BuiltinType spells a type of pg_catalog as format_type does, with its length
// or precision if withModifiers is set. It returns "" for any other type.
func BuiltinType(name *pg.TypeName, withModifiers bool) string {
	schema, base := SplitName(name.GetNames())
	isArray := len(name.GetArrayBounds()) > 0
	if element, found := strings.CutPrefix(base, "_"); found {
		base, isArray = element, true
	}
	if name.GetPctType() || schema != "pg_catalog" && (schema != "" || !builtinTypes[base]) {
		return ""
	}
	spelled := cmp.Or(standardSpellings[base], base)
	if withModifiers {
		spelled = withTypeModifiers(base, spelled, name.Typmods)
	}
	if isArray {
		spelled += "[]"
	}
	return spelled
}

// typeModifiers returns a type's "(10,2)", or "".
func typeModifiers(modifiers []*pg.Node) string {
	if len(modifiers) == 0 {
		return ""
	}
	parts := make([]string, len(modifiers))
	for i, modifier := range modifiers {
		text, _ := Literal(modifier)
		parts[i] = cmp.Or(text, ExprName(modifier))
	}
	return "(" + strings.Join(parts, ",") + ")"
}

func withTypeModifiers(base, spelled string, modifiers []*pg.Node) string {
	switch {
	case len(modifiers) == 0 && base == "bpchar":
		return base // CHARACTER alone would mean one character
	case len(modifiers) == 0:
		return spelled
	case base == "interval":
		fields, _ := Literal(modifiers[0])
		return spelled + intervalFields[fields] + typeModifiers(modifiers[1:])
	case base == "numeric" && len(modifiers) == 1:
		return spelled + strings.TrimSuffix(typeModifiers(modifiers), ")") + ",0)"
	case strings.HasPrefix(base, "time"):
		return strings.Replace(spelled, " ", typeModifiers(modifiers)+" ", 1)
	}
	return spelled + typeModifiers(modifiers)
}

var standardSpellings = map[string]string{
	"bool": "boolean", "int2": "smallint", "int4": "integer", "int8": "bigint",
	"float4": "real", "float8": "double precision",
	"bpchar": "character", "varchar": "character varying", "char": `"char"`, "varbit": "bit varying", "any": `"any"`,
	"time": "time without time zone", "timetz": "time with time zone",
	"timestamp": "timestamp without time zone", "timestamptz": "timestamp with time zone",
}

// intervalFields is keyed by the bit mask that the grammar makes of the fields.
var intervalFields = map[string]string{
	"2": " month", "4": " year", "6": " year to month", "8": " day", "1024": " hour", "1032": " day to hour",
	"2048": " minute", "3072": " hour to minute", "3080": " day to minute",
	"4096": " second", "6144": " minute to second", "7168": " hour to second", "7176": " day to second",
}

var builtinTypes = func() map[string]bool {
	types := map[string]bool{}
	for name := range strings.FieldsSeq(`
		aclitem any anyarray anycompatible anycompatiblearray anycompatiblemultirange anycompatiblenonarray
		anycompatiblerange anyelement anyenum anymultirange anynonarray anyrange bit bool box bpchar bytea char cid
		cidr circle cstring date datemultirange daterange event_trigger fdw_handler float4 float8 index_am_handler
		inet int2 int2vector int4 int4multirange int4range int8 int8multirange int8range internal interval json jsonb
		jsonpath language_handler line lseg macaddr macaddr8 money name numeric nummultirange numrange oid oidvector
		path pg_lsn pg_node_tree pg_snapshot point polygon record refcursor regclass regcollation regconfig
		regdictionary regnamespace regoper regoperator regproc regprocedure regrole regtype table_am_handler text tid
		time timestamp timestamptz timetz trigger tsm_handler tsmultirange tsquery tsrange tstzmultirange tstzrange
		tsvector txid_snapshot unknown uuid varbit varchar void xid xid8 xml`) {
		types[name] = true
	}
	return types
}()
