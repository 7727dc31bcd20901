package ledger_test

import (
	"hash/crc32"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/ledger"
	"github.com/rlsvet/rlsvet/internal/source"
)

// lines divides a text into parts, each named by its line's first letter.
func lines(text string) []ledger.Part {
	parts, start := []ledger.Part{{Name: ""}}, 0
	for line := range strings.Lines(text) {
		piece := ledger.Piece{Start: int32(start), End: int32(start + len(line))}
		parts = append(parts, ledger.Part{Name: line[:1], Hash: uint64(crc32.ChecksumIEEE([]byte(line))), Pieces: []ledger.Piece{piece}})
		start += len(line)
	}
	return parts
}

// locate runs a job for each letter, which finds its line. It returns the letters whose jobs ran.
func locate(t *testing.T, store *cache.Cache, key, text string) (ran string) {
	l := ledger.Open(store, "test", cache.KeyOf(key), []ledger.Question{{
		Version: func(string) string { return text },
		Parts:   func(string) []ledger.Part { return lines(text) },
	}})
	defer l.Close()
	for _, letter := range []string{"a", "b", "c"} {
		var want source.Span
		if i := strings.Index(text, letter); i >= 0 {
			want = source.Span{File: "file", Start: i, End: i + 2}
		}
		got := ledger.Do(l, letter, func(r *ledger.Reading) source.Span {
			r.Note(0, "file", "")
			r.Note(0, "file", letter)
			ran += letter
			return want
		})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s in %q: %s", letter, text, diff)
		}
	}
	return ran
}

func TestOnlyJobsThatReadAChangeRunAgain(t *testing.T) {
	t.Setenv(cache.DirVariable, t.TempDir())
	for _, store := range []*cache.Cache{cache.InMemory(), cache.Open(t.TempDir())} {
		for _, step := range []struct{ name, key, text, ran string }{
			{"the first run", "", "a1\nb1\n", "abc"},
			{"no change", "", "a1\nb1\n", ""},
			{"a longer line moves the next", "", "a123\nb1\n", "a"},
			{"lines swap", "", "b1\na123\n", ""},
			{"a line that was looked for in vain appears", "", "c1\nb1\na123\n", "c"},
			{"a line goes", "", "c1\na123\n", "b"},
			{"another key", "other", "c1\na123\n", "abc"},
		} {
			if ran := locate(t, store, step.key, step.text); ran != step.ran {
				t.Errorf("%s: jobs %q ran, want %q", step.name, ran, step.ran)
			}
			store.Flush()
		}
	}
}

func TestEveryJobRunsWithoutACache(t *testing.T) {
	if ran := locate(t, nil, "", "a1\n") + locate(t, nil, "", "a1\n"); ran != "abcabc" {
		t.Errorf("jobs %q ran", ran)
	}
}
