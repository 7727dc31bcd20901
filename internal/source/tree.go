package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rlsvet/rlsvet/internal/cache"
)

// MaxFileSize is the size of the largest file that a Tree reads.
const MaxFileSize = 256 << 20

// A Tree is the set of files under analysis. It is safe for concurrent use.
type Tree struct {
	// Ignored lists the files that git ignores, outside ignored folders. They
	// are not part of the tree, but Text reads them.
	Ignored []string
	// Unlisted says, by path, what the listing could not read or follow.
	Unlisted map[string]error
	// Cache keeps what stages make of the files. It may be nil.
	Cache *cache.Cache

	fsys    fs.FS
	paths   []string
	lines   sync.Map // path to *lineIndex
	digests sync.Map // path to string
}

// NewTree returns the tree made of the named files of fsys.
func NewTree(fsys fs.FS, paths []string) *Tree {
	return &Tree{fsys: fsys, paths: slices.Sorted(slices.Values(paths))}
}

// Paths lists every file, sorted. The caller must not change the slice.
func (t *Tree) Paths() []string { return t.paths }

// Has reports whether path is a file of the tree.
func (t *Tree) Has(path string) bool {
	_, found := slices.BinarySearch(t.paths, path)
	return found
}

// Under lists the files at any depth below dir, sorted. The root is ".".
func (t *Tree) Under(dir string) []string {
	if dir == "." {
		return t.paths
	}
	// "0" is the byte after "/".
	first, _ := slices.BinarySearch(t.paths, dir+"/")
	end, _ := slices.BinarySearch(t.paths, dir+"0")
	return t.paths[first:end:end]
}

// Text reads a file as valid UTF-8 with no byte order mark. Nothing is kept,
// so that a large project need not fit in memory. An error gives the cause
// alone: the caller knows the path.
func (t *Tree) Text(path string) (string, error) {
	if o, ok := t.fsys.(overlay); ok && !o.replaces(path) {
		return o.below.Text(path)
	}
	data, err := t.read(path)
	if t.Cache != nil && t.knownDigest(path) == "" {
		// The first reading fixes the digest, so that keys stand for what was really read.
		digest := digestOf(data, err)
		if first, _ := t.digests.LoadOrStore(path, digest); first != digest {
			t.Cache.Spoil() // the file changed under us
		}
	}
	if err != nil {
		return "", err
	}
	if utf8.Valid(data) { // nobody else holds data, so it need not be copied
		return strings.TrimPrefix(unsafe.String(unsafe.SliceData(data), len(data)), "\uFEFF"), nil
	}
	return decode(data)
}

func (t *Tree) read(path string) ([]byte, error) {
	file, err := t.fsys.Open(path)
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, Cause(err)
	}
	if info.Size() > MaxFileSize {
		return nil, fmt.Errorf("larger than the limit of %d MB", MaxFileSize>>20)
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(file); err != nil {
		return nil, Cause(err)
	}
	return data.Bytes(), nil
}

// decode turns a file's bytes into text. A byte order mark selects UTF-16 and
// is dropped; bytes that are not valid become U+FFFD.
func decode(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.ToValidUTF8(string(text), "\uFFFD"), err
}

// IsSQL goes by a file's name.
func IsSQL(file string) bool { return strings.EqualFold(path.Ext(file), ".sql") }

// Cause strips the operation and the path from a file system error.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
