// Package jsonc reads JSON that may have comments and trailing commas.
package jsonc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// hujson recurses once for each level of nesting, and takes some hundred bytes for each value.
const (
	maxDepth = 500
	maxSize  = 8 << 20
)

// Parse returns the syntax tree of a text, with a line ending added: a line comment must have one.
func Parse(text string) (hujson.Value, error) {
	if len(text) > maxSize {
		return hujson.Value{}, fmt.Errorf("larger than the limit of %d MB for JSON", maxSize>>20)
	}
	if depthOf(text) > maxDepth {
		return hujson.Value{}, fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	}
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return root, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return root, nil
}

// Unmarshal is json.Unmarshal for such a text. The offset of an error counts from the start of text.
func Unmarshal(text string, into any) error {
	root, err := Parse(text)
	if err != nil {
		return err
	}
	root.Standardize()
	return json.Unmarshal(root.Pack(), into)
}

// depthOf returns how deep the brackets outside strings and comments go.
func depthOf(text string) int {
	depth, deepest := 0, 0
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '[' || rest[0] == '{':
			depth++
			deepest = max(deepest, depth)
		case rest[0] == ']' || rest[0] == '}':
			depth--
		case rest[0] == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			i += len(comment)
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			i += len(comment) + len("/**/") - 1
		}
	}
	return deepest
}
