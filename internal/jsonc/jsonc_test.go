package jsonc

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

func TestCommentsAndTrailingCommas(t *testing.T) {
	var got map[string][]string
	err := Unmarshal(`/* [ */ {"a": ["//", "\"[",], } // no line ending`, &got)
	if want := map[string][]string{"a": {"//", `"[`}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestLimits(t *testing.T) {
	for want, text := range map[string]string{
		"nested deeper": strings.Repeat("[/*]*/", 1_000_000),
		"larger than":   strings.Repeat(" ", maxSize) + "1",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func treeDepth(v hujson.Value) int {
	var inner []hujson.Value
	switch v := v.Value.(type) {
	case *hujson.Array:
		inner = v.Elements
	case *hujson.Object:
		for _, member := range v.Members {
			inner = append(inner, member.Value)
		}
	default:
		return 0
	}
	deepest := 0
	for _, each := range inner {
		deepest = max(deepest, treeDepth(each))
	}
	return deepest + 1
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(`{"a": [1, {"b": "\\\"]"}], "c": null}`)
	f.Add("// {\n[[], /*/ ] */ {},]")
	f.Fuzz(func(t *testing.T, text string) {
		if root, err := Parse(text); err == nil && depthOf(text) != treeDepth(root) {
			t.Errorf("%q is %d deep, and not %d", text, treeDepth(root), depthOf(text))
		}
		var got, want any
		if json.Unmarshal([]byte(text), &want) != nil || depthOf(text) > maxDepth {
			return
		}
		if err := Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("plain JSON %q gives %v, %v", text, got, err)
		}
	})
}
