package setup

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type mergeCase struct{ name, text, want, failure string }

func checkMerges(t *testing.T, merge func(string) (string, error), cases []mergeCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := merge(c.text)
			if (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Fatalf("got error %v, want %q", err, c.failure)
			}
			if diff := cmp.Diff(c.want, got); err == nil && diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSetInJSON(t *testing.T) {
	checkMerges(t, func(text string) (string, error) { return setInJSON(text, []string{"a", "b"}, 1) }, []mergeCase{
		{name: "no file", want: "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{name: "present", text: `{"a":{"b":2}} // mine`, want: `{"a":{"b":2}} // mine`},
		{name: "tabs", text: "{\n\t\"a\": {}\n}", want: "{\n\t\"a\": {\n\t\t\"b\": 1\n\t}\n}"},
		{
			name: "comment after the last member",
			text: "{\n    \"a\": {\n        \"x\": 0 // why\n    }\n}\n",
			want: "{\n    \"a\": {\n        \"x\": 0, // why\n        \"b\": 1\n    }\n}\n",
		},
		{
			name: "trailing comma",
			text: "// top\n{\n  \"a\": {\n    \"x\": 0,\n  },\n}\n",
			want: "// top\n{\n  \"a\": {\n    \"x\": 0,\n    \"b\": 1,\n  },\n}\n",
		},
		{name: "broken", text: `{"a": `, failure: "not valid JSON"},
		{name: "wrong type", text: `{"a": []}`, failure: "a is not an object"},
		{name: "not an object", text: `[]`, failure: "the top level is not an object"},
	})
}

func TestAppendInJSON(t *testing.T) {
	checkMerges(t, func(text string) (string, error) { return appendInJSON(text, []string{"a"}, 1) }, []mergeCase{
		{name: "no file", want: "{\n  \"a\": [\n    1\n  ]\n}\n"},
		{name: "after others", text: "{\n  \"a\": [\n    0 /* why */\n  ]\n}\n", want: "{\n  \"a\": [\n    0, /* why */\n    1\n  ]\n}\n"},
		{name: "wrong type", text: `{"a": {}}`, failure: "not a list"},
	})
}

func TestAddToYAML(t *testing.T) {
	checkMerges(t, func(text string) (string, error) { return addToYAML(text, []string{"a", "b"}, "- new\n") }, []mergeCase{
		{name: "no file", want: "a:\n  b:\n    - new\n"},
		{name: "comments only", text: "# example\n", want: "# example\n\na:\n  b:\n    - new\n"},
		{name: "other keys", text: "x: 1", want: "x: 1\n\na:\n  b:\n    - new\n"},
		{name: "no value", text: "a:\nx: 1\n", want: "a:\n  b:\n    - new\nx: 1\n"},
		{name: "part of the key", text: "a: # why\n    x: 1\n", want: "a: # why\n    b:\n      - new\n    x: 1\n"},
		{name: "list that is not indented", text: "a:\n  b:\n  # old one\n  -   old\n", want: "a:\n  b:\n  - new\n  # old one\n  -   old\n"},
		{name: "empty list", text: "a:\n  b: [] # none\n", want: "a:\n  b: # none\n    - new\n"},
		{name: "flow style", text: "a: {b: [old]}\n", failure: "add these lines"},
		{name: "alias", text: "x: &x [old]\na:\n  b: *x\n", failure: "add these lines"},
		{name: "wrong type", text: "a:\n  b:\n    x: 1\n", failure: "add these lines"},
		{name: "broken", text: "a: [", failure: "not valid YAML"},
	})
}
