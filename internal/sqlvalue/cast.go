package sqlvalue

import (
	"math"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// Cast converts a value to a built-in type, named as in pg_type. A value of any
// other type, such as a uuid or an enum, stays the text that it was.
func Cast(v Value, typeName string) Value {
	if v.Datum == nil {
		return v
	}
	switch typeName {
	case "text", "varchar", "bpchar", "char", "citext", "sql_identifier":
		return toText(v)
	case "name":
		name := toText(v)
		if text := name.Text(); len(text) > sqlast.MaxNameLength && !name.IsUnknown() {
			name.Datum = sqlast.Clip(text, sqlast.MaxNameLength)
		}
		return name
	}
	if v.IsUnknown() {
		return Value{Cause: v.Cause}
	}
	return Of(convert(v, typeName)).With(v.Cause)
}

func toText(v Value) Value {
	if truth, ok := v.Datum.(bool); ok {
		return Value{strconv.FormatBool(truth), v.Cause}
	}
	return Of(v.Text()).With(v.Doubt())
}

func convert(v Value, typeName string) any {
	var datum any
	switch typeName {
	case "int2", "int4", "int8", "oid":
		datum = toInteger(v)
	case "numeric", "float4", "float8":
		if n, ok := v.float(); ok {
			datum = n
		}
	case "bool":
		if n, ok := v.Datum.(int64); ok {
			return n != 0
		}
		if truth, ok := ParseBool(v.Text()); ok {
			datum = truth
		}
	case "json", "jsonb":
		datum = parseJSON(v.Text())
	case "date", "timestamp", "timestamptz":
		return toTime(v, typeName)
	case "interval":
		return parseInterval(v.Text())
	default:
		return v.Datum
	}
	if datum == nil {
		return Failure("22P02", "invalid input syntax for type %s: %.80q", typeName, v.Text())
	}
	return datum
}

func toInteger(v Value) any {
	switch d := v.Datum.(type) {
	case float64:
		return int64(math.Round(d))
	case bool:
		return int64(boolToInt(d))
	case JSON:
		v.Datum = string(d)
	}
	if n, ok := v.Int(); ok {
		return n
	}
	return nil
}

func boolToInt(truth bool) int {
	if truth {
		return 1
	}
	return 0
}

// ParseBool reads a truth value in any of Postgres's spellings.
func ParseBool(text string) (truth, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1":
		return true, true
	case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0":
		return false, true
	}
	return false, false
}
