package sqlvalue

import (
	"cmp"
	"strings"
)

// maxSeries bounds the rows of generate_series.
const maxSeries = 100_000

// A setFunction returns an array with one element for each row: a record if
// the function names several columns.
type setFunction struct {
	builtin
	columns []string
}

func findSetFunction(name string) (setFunction, bool) {
	of := func(required int, run func(arguments) any, columns ...string) (setFunction, bool) {
		return setFunction{builtin{required, strict, run}, columns}, true
	}
	asText := strings.HasSuffix(name, "_text")
	switch strings.Replace(name, "jsonb_", "json_", 1) {
	case "unnest":
		return of(1, nil)
	case "generate_series":
		return of(2, series)
	case "generate_subscripts":
		return of(2, func(a arguments) any { return series(arguments{Of(1), Of(arguments{Of(arrayLength(a))}.int(0))}) })
	case "string_to_table":
		return setFunction{builtin: builtin{2, lenient, stringToArray}}, true
	case "regexp_split_to_table":
		return of(2, regexpSplit)
	case "regexp_matches":
		return of(2, matches)
	case "json_array_elements", "json_array_elements_text":
		return of(1, func(a arguments) any { return jsonRows(JSON(a.text(0)), asText) }, "value")
	case "json_to_recordset":
		return of(1, func(a arguments) any { return jsonRows(JSON(a.text(0)), false) })
	case "json_each", "json_each_text":
		return of(1, func(a arguments) any { return jsonPairs(JSON(a.text(0)), asText) }, "key", "value")
	case "json_object_keys":
		return of(1, func(a arguments) any { return sortedKeys(JSON(a.text(0)).members()) })
	case "pg_options_to_table":
		return of(1, optionRows, "option_name", "option_value")
	}
	return setFunction{}, false
}

// ReturnsSet reports whether CallSet knows a function.
func ReturnsSet(name string) bool {
	_, ok := findSetFunction(name)
	return ok
}

// CallSet applies a function that returns rows. A column with no name of its own is "".
func CallSet(name string, args []Value) *Table {
	f, ok := findSetFunction(name)
	if !ok || len(args) < f.required {
		return Phantom(Unsupported(name + "()"))
	}
	if name == "unnest" {
		return unnest(args)
	}
	t := &Table{Columns: f.columns}
	if len(f.columns) == 0 {
		t.Columns = []string{""}
	}
	rows := f.call(args)
	for _, row := range Elements(rows) {
		if len(f.columns) > 1 {
			t.Add(Presence{Cause: rows.Cause}, row.parts()...)
		} else {
			t.Add(Presence{Cause: rows.Cause}, row)
		}
	}
	if rows.Cause != nil {
		t.AddPhantom(rows.Cause)
	}
	return t
}

// unnest keeps the doubt in each element apart from the doubt in the array.
func unnest(arrays []Value) *Table {
	t := &Table{Columns: make([]string, len(arrays))}
	var doubt *Cause
	var columns []Array
	height := 0
	for _, array := range arrays {
		flat := Flatten(array)
		doubt, columns, height = Worst(doubt, array.Cause), append(columns, flat), max(height, len(flat))
	}
	for row := range height {
		values := make([]Value, len(columns))
		for i, column := range columns {
			values[i] = Subscript(Of(column), Of(row+1))
		}
		t.Add(Presence{Cause: doubt}, values...)
	}
	if doubt != nil {
		t.AddPhantom(doubt)
	}
	return t
}

func series(a arguments) any {
	current, end, step := a[0], a[1], Of(1)
	if len(a) > 2 {
		step = a[2]
	}
	if _, isNumber := current.float(); !isNumber {
		if t, ok := current.Datum.(Time); !ok || t.typeName == "date" {
			current = Cast(current, "timestamptz")
		}
		end = Cast(end, "timestamptz")
	}
	first, firstOK := current.onLine()
	second, secondOK := Operate("+", current, step).onLine()
	last, lastOK := end.onLine()
	switch {
	case !firstOK || !secondOK || !lastOK || first == second:
		return Unsupported("this series")
	case (last-first)/(second-first) > maxSeries:
		return tooLarge
	}
	rows, direction := Array{}, cmp.Compare(second, first)
	for ; current.Cause == nil && Compare(current, end)*direction <= 0; current = Operate("+", current, step) {
		if rows = append(rows, current); len(rows) > maxSeries { // months differ in length
			return tooLarge
		}
	}
	return Of(rows).With(current.Cause)
}

// onLine places a number or a time on the number line.
func (v Value) onLine() (float64, bool) {
	if t, ok := v.Datum.(Time); ok {
		return float64(t.UnixMicro()), true
	}
	return v.float()
}

func jsonValue(document JSON, asText bool) Value {
	if asText {
		return Of(document.unquoted())
	}
	return Of(document)
}

func jsonRows(document JSON, asText bool) Array {
	var rows Array
	for _, element := range document.elements() {
		rows = append(rows, jsonValue(element, asText))
	}
	return rows
}

func jsonPairs(document JSON, asText bool) Array {
	var rows Array
	members := document.members()
	for _, key := range sortedKeys(members) {
		rows = append(rows, Of(Array{Of(key), jsonValue(members[key], asText)}))
	}
	return rows
}

func optionRows(a arguments) any {
	var rows Array
	for _, option := range Elements(a[0]) {
		name, value, _ := strings.Cut(option.Text(), "=")
		rows = append(rows, Of([]string{name, value}))
	}
	return rows
}
