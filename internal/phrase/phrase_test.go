package phrase

import (
	"strings"
	"testing"
)

func TestList(t *testing.T) {
	for items, want := range map[string]string{"": "", "a": "a", "a b": "a and b", "a b c": "a, b and c", "a b c d e": "a, b, c and 2 more"} {
		if got := List(strings.Fields(items), 3); got != want {
			t.Errorf("%q: got %q, want %q", items, got, want)
		}
	}
}
