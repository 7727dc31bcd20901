package mcpserver

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/rlsvet/rlsvet/internal/report"
)

const (
	defaultPageSize = 50
	maxPageSize     = 500
	// maxAnswerSize is about 8,000 tokens. Clients cut or refuse much longer answers.
	maxAnswerSize = 32 << 10
)

// An answer is a JSON object.
type answer = map[string]any

// answerSchema declares what every answer has. The rest depends on the tool.
var answerSchema = json.RawMessage(`{"type": "object", "required": ["source", "as_of"], "properties": {
	"source": {"enum": ["migrations", "live", "index"]}, "as_of": {"type": "string"},
	"totals": {"type": "object"}, "next_offset": {"type": "integer"}}}`)

// compact merges the JSON forms of some values, and shortens the result for a
// model: a location becomes "at": "file:line", and nulls and empty strings go.
// No secret and no control character passes through it.
func compact(values ...any) (answer, error) {
	merged := answer{}
	for _, value := range values {
		data, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		var fields answer
		if err := json.Unmarshal(data, &fields); err != nil {
			return nil, err
		}
		maps.Copy(merged, fields)
	}
	delete(merged, "version")
	shorten(merged)
	return merged, nil
}

func shorten(value any) any {
	switch value := value.(type) {
	case string:
		return report.Block(value)
	case []any:
		for i, item := range value {
			value[i] = shorten(item)
		}
	case answer:
		isLocation := value["line"] != nil && value["file"] != nil
		if isLocation && value["file"] != "" {
			value["at"] = fmt.Sprintf("%s:%.0f", value["file"], value["line"])
		}
		for key, field := range value {
			placing := key == "file" || key == "line" || key == "column" || key == "end_line" || key == "end_column"
			if value[key] = shorten(field); value[key] == nil || value[key] == "" || isLocation && placing || key == "fingerprint" {
				delete(value, key)
			}
		}
		if isLocation && len(value) <= 1 {
			return value["at"]
		}
	}
	return value
}

// A page selects a part of each list at the top of an answer.
type page struct {
	Offset uint `json:"offset,omitempty" jsonschema:"the next_offset of the previous page"`
	Limit  uint `json:"limit,omitempty" jsonschema:"items of each list; by default 50, or as many as fit"`
}

func (p page) apply(whole answer) answer {
	if p.Limit > 0 {
		return cut(whole, p.Offset, min(p.Limit, maxPageSize))
	}
	for size := uint(defaultPageSize); ; size /= 2 {
		part := cut(whole, p.Offset, size)
		if text, _ := json.Marshal(part); len(text) <= maxAnswerSize || size == 1 {
			return part
		}
	}
}

func cut(whole answer, offset, size uint) answer {
	a := maps.Clone(whole)
	totals, more := answer{}, false
	for key, field := range a {
		list, isList := field.([]any)
		if !isList {
			continue
		}
		length := uint(len(list))
		start := min(offset, length)
		end := min(start+size, length)
		if a[key] = list[start:end]; end-start < length {
			totals[key], more = length, more || end < length
		}
	}
	if len(totals) > 0 {
		a["totals"] = totals
	}
	if more {
		a["next_offset"] = offset + size
	}
	return a
}
