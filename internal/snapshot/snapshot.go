// Package snapshot presents a list of git blobs as a read-only file system.
package snapshot

import (
	"slices"
	"strings"
	"sync"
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
	entries []Entry
	// hashes is made by the first Digest: a run asks for each several times.
	hashes   func() map[string]string
	readBlob func(hash string) ([]byte, error)
}

// New returns the file system of entries, which it sorts. readBlob must be
// safe for concurrent use.
func New(entries []Entry, readBlob func(hash string) ([]byte, error)) *FS {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return &FS{entries: entries, readBlob: readBlob, hashes: sync.OnceValue(func() map[string]string {
		hashes := make(map[string]string, len(entries))
		for _, e := range entries {
			hashes[e.Path] = e.Hash
		}
		return hashes
	})}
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
func (s *FS) Digest(path string) string { return s.hashes()[path] }

// Under lists the entries at any depth below dir. The root is ".".
func (s *FS) Under(dir string) []Entry {
	if dir == "." {
		return s.entries
	}
	first, _ := s.search(dir + "/")
	end, _ := s.search(dir + "0") // the byte after "/"
	return s.entries[first:end]
}

// Changed lists the paths that were added, changed or removed since before.
func (s *FS) Changed(before *FS) []string {
	var changed []string
	for now, old := s.entries, before.entries; len(now)+len(old) > 0; {
		switch {
		case len(old) == 0 || len(now) > 0 && now[0].Path < old[0].Path:
			changed, now = append(changed, now[0].Path), now[1:]
		case len(now) == 0 || old[0].Path < now[0].Path:
			changed, old = append(changed, old[0].Path), old[1:]
		default:
			if now[0] != old[0] {
				changed = append(changed, now[0].Path)
			}
			now, old = now[1:], old[1:]
		}
	}
	return changed
}

func (s *FS) search(name string) (int, bool) {
	return slices.BinarySearchFunc(s.entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
}
