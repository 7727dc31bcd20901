package sqlvalue

import (
	"slices"
	"strings"
)

// IsAggregate reports whether Aggregate knows a function.
func IsAggregate(name string) bool {
	switch name {
	case "count", "array_agg", "string_agg", "bool_and", "every", "bool_or", "min", "max", "sum", "avg",
		"json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg":
		return true
	}
	return false
}

// Aggregate folds rows, each of which holds the function's arguments.
func Aggregate(name string, rows [][]Value) Value {
	var doubt *Cause
	var all, present Array
	separator := ""
	for _, row := range rows {
		doubt, all, separator = Worst(doubt, DoubtOf(row)), append(all, row[0]), arguments(row).text(1)
		if !row[0].IsNull() {
			present = append(present, row[0])
		}
	}
	switch {
	case name == "count":
		return Of(len(present)).With(doubt)
	case len(all) == 0:
		return Value{}
	case name == "array_agg":
		return Of(all)
	case strings.HasSuffix(name, "object_agg"):
		return Of(buildObject(slices.Concat(rows...))).With(doubt)
	case strings.HasPrefix(name, "json"):
		return Of(toJSON(Of(all))).With(doubt)
	case len(present) == 0:
		return Value{Cause: doubt}
	case name == "string_agg":
		return joinPresent(present, separator).With(doubt)
	}
	return fold(name, present).With(doubt)
}

func fold(name string, values Array) Value {
	term := func(i int) Value { return values[i] }
	switch name {
	case "bool_or":
		return Any(len(values), term)
	case "bool_and", "every":
		return All(len(values), term)
	case "min":
		return slices.MinFunc(values, Compare)
	case "max":
		return slices.MaxFunc(values, Compare)
	}
	sum := Of(0)
	for _, v := range values {
		sum = Operate("+", sum, v)
	}
	if name == "avg" {
		return Operate("/", sum, Of(float64(len(values))))
	}
	return sum
}
