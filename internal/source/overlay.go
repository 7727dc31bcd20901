package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// With returns the tree with some files' texts replaced or added, as for an
// unsaved buffer or a draft. An ignored file stays ignored. The caller must not change texts afterwards.
func (t *Tree) With(texts map[string]string) *Tree {
	paths := slices.Clip(t.paths) // so that Insert copies
	for name := range texts {
		if i, found := slices.BinarySearch(paths, name); !found && !slices.Contains(t.Ignored, name) {
			paths = slices.Insert(paths, i, name)
		}
	}
	return &Tree{Ignored: t.Ignored, Unlisted: t.Unlisted, Cache: t.Cache, fsys: overlay{t, texts}, paths: paths}
}

// IsBuffer reports whether With gave a file its text.
func (t *Tree) IsBuffer(path string) bool {
	o, ok := t.fsys.(overlay)
	return ok && o.replaces(path)
}

type overlay struct {
	below *Tree
	texts map[string]string
}

func (o overlay) replaces(name string) bool {
	_, replaced := o.texts[name]
	return replaced
}

func (o overlay) Open(name string) (fs.File, error) {
	if text, ok := o.texts[name]; ok {
		return memoryFile{strings.NewReader(text), name}, nil
	}
	return o.below.fsys.Open(name)
}

// Digest spares the reading of the files that the tree below has read already.
func (o overlay) Digest(name string) string {
	if o.replaces(name) {
		return ""
	}
	return o.below.Digest(name)
}

// A memoryFile is its own fs.FileInfo. The reader gives the size.
type memoryFile struct {
	*strings.Reader
	path string
}

func (f memoryFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f memoryFile) Name() string               { return path.Base(f.path) }
func (memoryFile) Close() error                 { return nil }
func (memoryFile) Mode() fs.FileMode            { return 0o444 }
func (memoryFile) ModTime() time.Time           { return time.Time{} }
func (memoryFile) IsDir() bool                  { return false }
func (memoryFile) Sys() any                     { return nil }
