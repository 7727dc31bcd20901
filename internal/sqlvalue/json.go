package sqlvalue

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// JSON is a document, spelled as jsonb prints it.
type JSON string

func (j JSON) String() string { return string(j) }

var jsonFunctions = map[string]builtin{
	"to_json":            {1, strict, func(a arguments) any { return toJSON(a[0]) }},
	"to_jsonb":           {1, strict, func(a arguments) any { return toJSON(a[0]) }},
	"json_build_array":   {0, lenient, func(a arguments) any { return toJSON(Of(Array(a))) }},
	"jsonb_build_array":  {0, lenient, func(a arguments) any { return toJSON(Of(Array(a))) }},
	"json_build_object":  {0, lenient, buildObject},
	"jsonb_build_object": {0, lenient, buildObject},
	"json_array_length":  {1, strict, func(a arguments) any { return len(JSON(a.text(0)).elements()) }},
	"jsonb_array_length": {1, strict, func(a arguments) any { return len(JSON(a.text(0)).elements()) }},
	"json_typeof":        {1, strict, jsonType},
	"jsonb_typeof":       {1, strict, jsonType},
}

// parseJSON returns a JSON, or nil for a text that is not one.
func parseJSON(text string) any {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) != nil || decoder.More() {
		return nil
	}
	return printJSON(tree)
}

func printJSON(tree any) JSON {
	switch t := tree.(type) {
	case []any:
		elements := make([]JSON, len(t))
		for i, element := range t {
			elements[i] = printJSON(element)
		}
		return jsonArray(elements)
	case map[string]any:
		members := map[string]JSON{}
		for key, member := range t {
			members[key] = printJSON(member)
		}
		return jsonObject(members)
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(tree) != nil { // NaN and infinity
		return "null"
	}
	return JSON(strings.TrimSpace(text.String()))
}

func jsonArray(elements []JSON) JSON {
	parts := make([]string, len(elements))
	for i, element := range elements {
		parts[i] = string(element)
	}
	return JSON("[" + strings.Join(parts, ", ") + "]")
}

func jsonObject(members map[string]JSON) JSON {
	var parts []string
	for _, key := range sortedKeys(members) {
		parts = append(parts, string(printJSON(key)+": "+members[key]))
	}
	return JSON("{" + strings.Join(parts, ", ") + "}")
}

// sortedKeys has jsonb's order: shorter keys first.
func sortedKeys(members map[string]JSON) []string {
	return slices.SortedFunc(maps.Keys(members), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
}

// UnmarshalJSON keeps the text of a nested document.
func (j *JSON) UnmarshalJSON(text []byte) error {
	*j = JSON(text)
	return nil
}

func (j JSON) elements() []JSON {
	var elements []JSON
	if json.Unmarshal([]byte(j), &elements) != nil {
		return nil
	}
	return elements
}

func (j JSON) members() map[string]JSON {
	var members map[string]JSON
	if json.Unmarshal([]byte(j), &members) != nil {
		return nil
	}
	return members
}

// unquoted is the value as ->> gives it.
func (j JSON) unquoted() any {
	if j == "null" {
		return nil
	}
	var text string
	if json.Unmarshal([]byte(j), &text) != nil {
		return string(j)
	}
	return text
}

func (j JSON) member(key Value) (JSON, bool) {
	elements := j.elements()
	if i, ok := key.Int(); ok && elements != nil {
		if i < 0 {
			i += int64(len(elements))
		}
		if i >= 0 && i < int64(len(elements)) {
			return elements[i], true
		}
	}
	member, ok := j.members()[key.Text()]
	return member, ok
}

func toJSON(v Value) JSON {
	switch d := v.Datum.(type) {
	case JSON:
		return d
	case nil, bool, int64, float64:
		return printJSON(d)
	case Array:
		elements := make([]JSON, len(d))
		for i, element := range d {
			elements[i] = toJSON(element)
		}
		return jsonArray(elements)
	case Record:
		members := map[string]JSON{}
		for i, name := range d.Names {
			members[name] = toJSON(d.Values[i])
		}
		return jsonObject(members)
	}
	return printJSON(v.Text())
}

// Populate reads the named members of a JSON object, or spreads a record.
func Populate(v Value, names []string) []Value {
	values := make([]Value, len(names))
	for i, name := range names {
		switch d := v.Datum.(type) {
		case JSON:
			if values[i] = Operate("->", v, Of(name)); !strings.ContainsAny(values[i].Text(), "[{") || values[i].Text()[0] == '"' {
				values[i] = Operate("->>", v, Of(name))
			}
		case Record:
			values[i] = Subscript(Value{Array(d.Values), v.Cause}, Of(i+1))
		default:
			values[i] = v
		}
	}
	return values
}

func buildObject(a arguments) any {
	members := map[string]JSON{}
	for i := 0; i+1 < len(a); i += 2 {
		members[a.text(i)] = toJSON(a[i+1])
	}
	return jsonObject(members)
}

func jsonType(a arguments) any {
	text := a.text(0)
	if _, err := strconv.ParseFloat(text, 64); err == nil || text == "" {
		return "number"
	}
	return map[byte]string{'{': "object", '[': "array", '"': "string", 't': "boolean", 'f': "boolean", 'n': "null"}[text[0]]
}

func operateOnJSON(operator string, document JSON, right Value) any {
	path := Array{right}
	switch operator {
	case "?":
		_, has := document.members()[right.Text()]
		return has || slices.Contains(document.elements(), printJSON(right.Text()))
	case "#>", "#>>":
		path = Elements(right)
	case "->", "->>":
	default:
		return Unsupported("the JSON operator " + operator)
	}
	for _, key := range path {
		var found bool
		if document, found = document.member(key); !found {
			return nil
		}
	}
	if strings.HasSuffix(operator, ">>") {
		return document.unquoted()
	}
	return document
}

func mergeJSON(left, right JSON) JSON {
	if members, more := left.members(), right.members(); members != nil && more != nil {
		maps.Copy(members, more)
		return jsonObject(members)
	}
	asList := func(j JSON) []JSON {
		if elements := j.elements(); elements != nil {
			return elements
		}
		return []JSON{j}
	}
	return jsonArray(append(asList(left), asList(right)...))
}
