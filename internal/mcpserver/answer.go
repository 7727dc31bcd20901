package mcpserver

import (
	"encoding/json"
	"fmt"

	"github.com/rlsvet/rlsvet/internal/report"
)

// An answer is a JSON object.
type answer = map[string]any

// answerSchema declares what every answer has. The rest depends on the tool.
var answerSchema = json.RawMessage(`{"type": "object", "required": ["source", "as_of"], "properties": {
	"source": {"enum": ["migrations", "live", "index"]}, "as_of": {"type": "string"},
	"totals": {"type": "object"}, "next_offset": {"type": "integer"}}}`)

// fields holds an answer's parts, still encoded, so that only a page's worth is ever shortened.
type fields map[string]json.RawMessage

// merge joins the JSON forms of some values, of which the later ones win.
func merge(values ...any) (fields, error) {
	merged := fields{}
	for _, value := range values {
		data, err := json.Marshal(value)
		if err == nil {
			err = json.Unmarshal(data, &merged)
		}
		if err != nil {
			return nil, err
		}
	}
	delete(merged, "version")
	return merged, nil
}

// compact decodes and shortens an answer.
func (f fields) compact() answer {
	a := answer{}
	for key, data := range f {
		var value any
		_ = json.Unmarshal(data, &value) // we encoded it
		a[key] = value
	}
	shorten(a)
	return a
}

// shorten suits a value to a model: a location becomes "at": "file:line", and
// nulls and empty strings go. No secret and no control character passes through it.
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
