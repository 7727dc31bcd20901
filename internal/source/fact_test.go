package source_test

import (
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/source"
)

func TestAServerKeepsOneFactForEachFileThatItHas(t *testing.T) {
	store, files := cache.InMemory(), fstest.MapFS{"a": {}, "b": {}}
	treeOf := func(paths ...string) *source.Tree {
		tree := source.NewTree(files, paths)
		tree.Cache = store
		return tree
	}
	for _, settings := range []string{"1", "2"} {
		for _, path := range []string{"a", "b"} {
			if got, _ := source.FactUnder(treeOf("a", "b"), settings, "kind", path, func(string) string { return settings }); got != settings {
				t.Errorf("got the fact for %s under %s", got, settings)
			}
		}
	}
	treeOf("a").ForgetOthers()
	var held []cache.Slot
	store.Drop(func(s cache.Slot) bool {
		held = append(held, s)
		return false
	})
	if len(held) != 2 || held[0].Name != "a" || held[1].Name != "a" {
		t.Errorf("it holds %v, and not just the digest and the fact of a", held)
	}
}
