package sqlvalue

import (
	"slices"
	"strings"
)

// Elements returns the outermost dimension of an array, or of its literal.
func Elements(v Value) Array {
	switch d := v.Datum.(type) {
	case Array:
		return d
	case string:
		if text := strings.TrimSpace(d); strings.HasPrefix(text, "{") {
			array, _ := parseArray(text[1:], 1)
			return array
		}
	}
	return nil
}

// Flatten returns the elements of every dimension.
func Flatten(v Value) Array {
	var flat Array
	for _, element := range Elements(v) {
		if _, nested := element.Datum.(Array); nested {
			flat = append(flat, Flatten(element)...)
		} else {
			flat = append(flat, element)
		}
	}
	return flat
}

// MapArray applies convert to the elements of every dimension.
func MapArray(v Value, convert func(Value) Value) Value {
	if v.Datum == nil || v.IsUnknown() {
		return Value{Cause: v.Cause}
	}
	mapped := slices.Clone(Elements(v))
	for i, element := range mapped {
		if _, nested := element.Datum.(Array); nested {
			mapped[i] = MapArray(element, convert)
		} else if mapped[i] = convert(element); mapped[i].Cause.AtLeast(Failed) {
			return mapped[i]
		}
	}
	return Of(mapped).With(v.Cause)
}

// Subscript returns array[index], or a member of a JSON document.
func Subscript(array, index Value) Value {
	if _, ok := array.Datum.(JSON); ok {
		return Operate("->", array, index)
	}
	elements := Elements(array)
	if i, ok := index.Int(); ok && i >= 1 && i <= int64(len(elements)) {
		return elements[i-1].With(array.Cause, index.Cause)
	}
	return Value{Cause: Worst(array.Cause, index.Cause)}
}

// WithElement returns an array with one element set, or added at its end.
func (v Value) WithElement(index, element Value) Value {
	elements := slices.Clone(Elements(v))
	i, _ := index.Int()
	if i < 1 || i > int64(len(elements))+1 {
		return Of(Worst(index.Cause.As(Unknown), Unsupported("an array with gaps")))
	}
	if i > int64(len(elements)) {
		elements = append(elements, element)
	}
	elements[i-1] = element
	return Of(elements).With(v.Cause, index.Cause)
}

// Slice returns array[from:to].
func Slice(array, from, to Value) Value {
	if array.Datum == nil || from.Datum == nil || to.Datum == nil {
		return Value{Cause: Worst(array.Cause, from.Cause, to.Cause)}
	}
	elements := Elements(array)
	first, _ := from.Int()
	last, _ := to.Int()
	last = max(0, min(last, int64(len(elements))))
	return Of(elements[min(max(first, 1)-1, last):last]).With(array.Cause, from.Cause, to.Cause)
}

// maxDimensions is Postgres's own limit.
const maxDimensions = 6

// parseArray reads what follows an opening brace, and returns what follows the closing one.
func parseArray(text string, depth int) (Array, string) {
	array := Array{}
	for depth <= maxDimensions {
		text = strings.TrimLeft(text, ", \t\r\n")
		var element any
		switch {
		case text == "":
			return array, ""
		case text[0] == '}':
			return array, text[1:]
		case text[0] == '{':
			element, text = parseArray(text[1:], depth+1)
		case text[0] == '"':
			element, text = parseQuoted(text[1:])
		default:
			end := strings.IndexAny(text, ",}")
			if end < 0 {
				end = len(text)
			}
			if word := strings.TrimSpace(text[:end]); !strings.EqualFold(word, "null") {
				element = word
			}
			text = text[end:]
		}
		array = append(array, Of(element))
	}
	return array, ""
}

func parseQuoted(text string) (element, rest string) {
	var unquoted []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return string(unquoted), ""
}

func arrayText(array Array) string {
	parts := make([]string, len(array))
	for i, v := range array {
		_, nested := v.Datum.(Array)
		switch text := v.Text(); {
		case v.IsNull():
			parts[i] = "NULL"
		case !nested && (text == "" || strings.EqualFold(text, "null") || strings.ContainsAny(text, "{},\"\\ \t\r\n")):
			parts[i] = `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(text) + `"`
		default:
			parts[i] = text
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// asElements reads one side of array || other.
func asElements(v Value) Array {
	if elements := Elements(v); elements != nil || v.IsNull() {
		return elements
	}
	if _, ok := v.Datum.(Array); ok {
		return nil
	}
	return Array{v}
}

func joinArrays(left, right Array) Value {
	if len(left)+len(right) > maxSize {
		return Of(tooLarge)
	}
	return Of(append(append(Array{}, left...), right...))
}

// among returns a test for being an element of an array, which NULL never is.
func among(array Value) func(Value) bool {
	keys := map[string]bool{}
	for _, v := range Flatten(array) {
		keys[Key(v)] = !v.IsNull()
	}
	return func(v Value) bool { return keys[Key(v)] }
}

func containsAll(container, contained Value) bool {
	isElement := among(container)
	return !slices.ContainsFunc(Flatten(contained), func(v Value) bool { return !isElement(v) })
}

func arrayLength(a arguments) any {
	elements := Elements(a[0])
	for dimension := a.int(1); dimension > 1 && len(elements) > 0; dimension-- {
		elements, _ = elements[0].Datum.(Array)
	}
	if len(elements) == 0 {
		return nil
	}
	return len(elements)
}

func arrayToString(a arguments) any {
	if a[0].IsNull() || a[1].IsNull() {
		return nil
	}
	var parts []string
	for _, v := range Flatten(a[0]) {
		if !v.IsNull() {
			parts = append(parts, v.Text())
		} else if len(a) > 2 && !a[2].IsNull() {
			parts = append(parts, a.text(2))
		}
	}
	return join(parts, a.text(1))
}

// join joins texts, within the size limit.
func join(parts []string, separator string) Value {
	size := 0
	for _, part := range parts {
		size += len(part) + len(separator)
	}
	if size > maxSize {
		return Of(tooLarge)
	}
	return Of(strings.Join(parts, separator))
}

func stringToArray(a arguments) any {
	parts := []string{a.text(0)}
	switch {
	case a[0].IsNull():
		return nil
	case a.text(0) == "":
		return Array{}
	case a[1].IsNull() || a.text(1) != "": // NULL parts the characters
		parts = strings.Split(a.text(0), a.text(1))
	}
	array := Elements(Of(parts))
	for i, part := range parts {
		if len(a) > 2 && a[2].Datum == part {
			array[i] = Value{}
		}
	}
	return array
}

var arrayFunctions = map[string]builtin{
	"array_length": {2, strict, arrayLength},
	"array_upper":  {2, strict, arrayLength},
	"array_lower": {2, strict, func(a arguments) any {
		if arrayLength(a) == nil {
			return nil
		}
		return 1
	}},
	"cardinality":     {1, strict, func(a arguments) any { return len(Flatten(a[0])) }},
	"array_to_string": {2, lenient, arrayToString},
	"string_to_array": {2, lenient, stringToArray},
	"array_append":    {2, lenient, func(a arguments) any { return joinArrays(Elements(a[0]), Array{a[1]}) }},
	"array_prepend":   {2, lenient, func(a arguments) any { return joinArrays(Array{a[0]}, Elements(a[1])) }},
	"array_cat":       {2, lenient, func(a arguments) any { return joinArrays(Elements(a[0]), Elements(a[1])) }},
	"array_remove": {2, lenient, func(a arguments) any {
		if a[0].IsNull() {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(Elements(a[0])), func(v Value) bool { return Compare(v, a[1]) == 0 })
	}},
	"array_replace": {3, lenient, func(a arguments) any {
		return MapArray(a[0], func(v Value) Value {
			if Compare(v, a[1]) == 0 {
				return a[2]
			}
			return v
		})
	}},
	"array_position": {2, lenient, func(a arguments) any {
		if len(a) > 2 {
			return Unsupported("array_position() from a start")
		}
		if i := slices.IndexFunc(Elements(a[0]), func(v Value) bool { return Compare(v, a[1]) == 0 }); i >= 0 {
			return i + 1
		}
		return nil
	}},
}
