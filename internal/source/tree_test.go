package source_test

import (
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/source"
)

func TestDigestStandsForWhatWasRead(t *testing.T) {
	files := fstest.MapFS{"config": {Data: []byte("old")}}
	open := func() *source.Tree {
		tree := source.NewTree(files, []string{"config"})
		tree.Cache = cache.InMemory()
		return tree
	}
	old, tree := open().Digest("config"), open()
	if _, err := tree.Text("config"); err != nil {
		t.Fatal(err)
	}
	files["config"].Data = []byte("new")
	if tree.Digest("config") != old {
		t.Error("results from the old text would be kept under the new one's digest")
	}

	if _, err := tree.Text("config"); err != nil {
		t.Fatal(err)
	}
	cache.Put(tree.Cache, cache.Key{}, 1)
	if _, found := cache.Get[int](tree.Cache, cache.Key{}); found {
		t.Error("a run that read both texts kept a result")
	}
}
