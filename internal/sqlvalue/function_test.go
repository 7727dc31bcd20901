package sqlvalue

import (
	"slices"
	"strings"
	"testing"
)

var (
	operators    = strings.Fields("= <> < >= ~~ !~~* ~ ^@ || @> <@ && + - * / % ^ & | << ? -> ->> #> #>>")
	setFunctions = strings.Fields(`unnest generate_series generate_subscripts string_to_table regexp_split_to_table regexp_matches
		jsonb_array_elements_text json_to_recordset json_each json_object_keys pg_options_to_table`)
	castTypes = strings.Fields("text name int4 numeric bool jsonb date timestamptz interval")
)

func samples() []Value {
	return []Value{
		{}, Of(true), Of(0), Of(-3), Of(2), Of(int64(1) << 62), Of(1.5), Of(""), Of("é,%s"), Of("{1,{2}}"), Of("(a)|"),
		Of(Array{}), Of([]string{"a", "b"}), Of(Array{{}, Of(Array{Of(1)})}), Of(Record{[]string{"a"}, []Value{Of(1)}}),
		Of(JSON(`{"a": [1]}`)), Cast(Of("2026-01-31"), "date"), Cast(Of("1 month"), "interval"),
	}
}

// checkDoubt applies every operation to some values. None may fail other than by
// its result, and none may give a sure result when an argument is not known.
func checkDoubt(t *testing.T, args ...Value) {
	unknown := slices.ContainsFunc(args, Value.IsUnknown)
	check := func(name string, result Value) {
		if result.Text(); unknown && result.Doubt() == nil && !result.IsNull() {
			t.Errorf("%s of %v is surely %v", name, args, result)
		}
	}
	for _, family := range families() {
		for name := range family {
			if result, ok := Call(name, args); ok {
				check(name, result)
			}
		}
	}
	for _, name := range setFunctions {
		check(name, CallSet(name, args).Column())
	}
	switch len(args) {
	case 1:
		for _, name := range castTypes {
			check(name, Cast(args[0], name))
		}
	case 2:
		for _, operator := range operators {
			check(operator, Operate(operator, args[0], args[1]))
		}
		check("subscript", Subscript(args[0], args[1]))
	case 3:
		check("slice", Slice(args[0], args[1], args[2]))
	}
}

func TestOperationsTakeAnyValue(t *testing.T) {
	values := append(samples(), Of(clock))
	for i, a := range values {
		checkDoubt(t, a)
		for j, b := range values {
			checkDoubt(t, a, b)
			checkDoubt(t, a, b, values[(i+3*j)%len(values)])
		}
	}
}

func FuzzOperations(f *testing.F) {
	f.Add("a%sb", "(.)", 2, uint8(0))
	f.Add(`{"a": {}}`, "YYYY-MM", -1, uint8(7))
	f.Fuzz(func(t *testing.T, first, second string, n int, pick uint8) {
		values := append(samples(), Of(clock), Of(n), Of(second))
		a, other := Cast(Of(first), castTypes[int(pick)%len(castTypes)]), values[int(pick)%len(values)]
		checkDoubt(t, a, Of(second))
		checkDoubt(t, a, other, Of(n%1000))
		checkDoubt(t, other, a, Of(second), Of(n%1000))
	})
}
