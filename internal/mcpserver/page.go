package mcpserver

import (
	"encoding/json"
	"maps"
)

const (
	defaultPageSize = 50
	maxPageSize     = 500
	// maxAnswerSize is about 8,000 tokens. Clients cut or refuse much longer answers.
	maxAnswerSize = 32 << 10
)

// A page selects a part of each list at the top of an answer.
type page struct {
	Offset uint `json:"offset,omitempty" jsonschema:"the next_offset of the previous page"`
	Limit  uint `json:"limit,omitempty" jsonschema:"items of each list; by default 50, or as many as fit"`
}

func (p page) of(whole fields) answer {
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

func cut(whole fields, offset, size uint) answer {
	part, totals, more := maps.Clone(whole), answer{}, false
	for key, field := range whole {
		var list []json.RawMessage
		if json.Unmarshal(field, &list) != nil {
			continue
		}
		length := uint(len(list))
		start := min(offset, length)
		if end := min(start+size, length); end-start < length {
			part[key], _ = json.Marshal(list[start:end]) // what was decoded can be encoded
			totals[key], more = length, more || end < length
		}
	}
	a := part.compact()
	if len(totals) > 0 {
		a["totals"] = totals
	}
	if more {
		a["next_offset"] = offset + size
	}
	return a
}
