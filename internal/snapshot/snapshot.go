// Package snapshot presents a list of git blobs as a read-only file system.
package snapshot

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/source"
)

// The git file modes that are not plain files.
const (
	ModeSymlink   = 0o120000
	ModeSubmodule = 0o160000
)

// An Entry is one path of the index or of a revision.
type Entry struct {
	Path string
	Mode uint32
	Hash string // in hexadecimal
}

// An FS is the index or a revision. It implements fs.FS and
// fs.ReadLinkFS, and reads a blob only when it is opened.
type FS struct {
	entries  []Entry
	readBlob func(hash string) ([]byte, error)
}

// New returns the file system of entries, which it sorts. readBlob must be
// safe for concurrent use.
func New(entries []Entry, readBlob func(hash string) ([]byte, error)) *FS {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return &FS{entries, readBlob}
}

// Paths lists every entry's path, sorted.
func (s *FS) Paths() []string {
	paths := make([]string, len(s.entries))
	for i, e := range s.entries {
		paths[i] = e.Path
	}
	return paths
}

// Digest implements source.Digester.
func (s *FS) Digest(path string) string {
	if i, found := s.search(path); found {
		return s.entries[i].Hash
	}
	return ""
}

// Under lists the entries at any depth below dir. The root is ".".
func (s *FS) Under(dir string) []Entry {
	if dir == "." {
		return s.entries
	}
	first, _ := s.search(dir + "/")
	end := first
	for end < len(s.entries) && source.Within(s.entries[end].Path, dir) {
		end++
	}
	return s.entries[first:end]
}

// Changed lists the paths that were added, changed or removed since before.
func (s *FS) Changed(before *FS) []string {
	var changed []string
	for _, e := range s.entries {
		if i, found := before.search(e.Path); !found || before.entries[i] != e {
			changed = append(changed, e.Path)
		}
	}
	for _, e := range before.entries {
		if _, found := s.search(e.Path); !found {
			changed = append(changed, e.Path)
		}
	}
	return changed
}

func (s *FS) search(name string) (int, bool) {
	return slices.BinarySearchFunc(s.entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
}
