package snapshot_test

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/snapshot"
)

// of makes a snapshot from pairs of a path and its content, which is also its hash.
func of(pairs ...string) *snapshot.FS {
	var entries []snapshot.Entry
	for pair := range slices.Chunk(pairs, 2) {
		entries = append(entries, snapshot.Entry{Path: pair[0], Mode: 0o100644, Hash: pair[1]})
	}
	return snapshot.New(entries, func(hash string) ([]byte, error) { return []byte(hash), nil })
}

func TestIsAFileSystem(t *testing.T) {
	// "a.b" and "a-b" sort between "a" and "a/".
	if err := fstest.TestFS(of("a/b/c", "1", "a.b", "2", "a-b/c", "3", "a/d", "4"), "a/b/c", "a.b", "a-b/c", "a/d"); err != nil {
		t.Error(err)
	}
}

func TestChanged(t *testing.T) {
	got := of("kept", "1", "edited", "2", "added", "3").Changed(of("kept", "1", "edited", "1", "removed", "3"))
	if want := []string{"added", "edited", "removed"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
