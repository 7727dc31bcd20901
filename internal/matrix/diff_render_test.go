package matrix

import "testing"

func TestRowsOf(t *testing.T) {
	for rows, want := range map[string]string{
		"own rows":     "their own rows of notes",
		"unknown rows": "unknown rows of notes",
		"every row":    "every row of notes",
	} {
		if got := rowsOf(rows, "notes"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
