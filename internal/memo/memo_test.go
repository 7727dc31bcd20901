package memo_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/memo"
)

type noLinks struct{}

func (noLinks) Link(any) string   { return "" }
func (noLinks) Follow(string) any { return nil }

// longer reports whether the first word is longer than the second, and what it had to work out.
func longer(saved *memo.Saved, words ...string) (answer bool, worked []string) {
	g := memo.Restore(*saved, noLinks{})
	word := memo.Watch(g, "word", func(i int) string { return words[i] })
	var trimmed memo.Table[int, string]
	trim := func(i int) string { return trimmed.Get(g, i, func() string { return strings.TrimSpace(word(i)) }) }
	length := memo.Keep(g, "length", func(i int) int {
		worked = append(worked, words[i])
		return len(trim(i))
	})
	compare := memo.Keep(g, "compare", func(pair [2]int) bool {
		worked = append(worked, "comparison")
		return length(pair[0]) > length(pair[1])
	})
	trim(0) // a later reader must still get its reads
	answer = compare([2]int{0, 1})
	*saved = g.Save()
	return answer, worked
}

func TestOnlyWhatAChangeTouchesIsWorkedOut(t *testing.T) {
	var saved memo.Saved
	for _, run := range []struct {
		words  []string
		want   bool
		worked []string
	}{
		{[]string{"three", "two", "unread"}, true, []string{"comparison", "three", "two"}},
		{[]string{"three", "two", "changed"}, true, nil},
		{[]string{"three", "six"}, true, []string{"six"}},
		{[]string{"a", "six"}, false, []string{"a", "comparison"}},
		{[]string{"a", "six"}, false, nil},
		{[]string{"a", ""}, true, []string{"", "comparison"}},
	} {
		if got, worked := longer(&saved, run.words...); got != run.want || !slices.Equal(worked, run.worked) {
			t.Errorf("%q: got %v by working out %q, want %v by %q", run.words, got, worked, run.want, run.worked)
		}
	}
}

func TestACircleGivesTheSameAnswersInAnyOrder(t *testing.T) {
	next := map[rune]string{'a': "bd", 'b': "c", 'c': "ad", 'd': "", 'e': "b"}
	want := map[rune]string{'a': "abc?dd", 'b': "bca?dd", 'c': "cab?dd", 'd': "d", 'e': "ebca?dd"}
	for _, order := range []string{"abcde", "edcba", "cebad"} {
		var g memo.Graph
		var walks memo.Recursive[rune, string]
		var walk func(rune) string
		walk = func(from rune) string {
			return walks.Get(&g, from, "?", func() string {
				text := string(from)
				for _, to := range next[from] {
					text += walk(to)
				}
				return text
			})
		}
		for _, from := range order {
			if got := walk(from); got != want[from] {
				t.Errorf("in the order %s: got %s, want %s", order, got, want[from])
			}
		}
	}
}
