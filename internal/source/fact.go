package source

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/rlsvet/rlsvet/internal/cache"
)

// A Digester is a file system that knows some of its files' digests without
// reading them, as git does.
type Digester interface {
	// Digest returns "" for a file that must be read.
	Digest(path string) string
}

// Digest returns a string that changes whenever a file's content does.
func (t *Tree) Digest(path string) string {
	if digest := t.knownDigest(path); digest != "" {
		return digest
	}
	if digest, known := t.digests.Load(path); known {
		return digest.(string)
	}
	read := cache.Resident(t.Cache, digestKind, path, func() string { return t.stamp(path) }, func() string { return digestOf(t.read(path)) })
	digest, _ := t.digests.LoadOrStore(path, read)
	return digest.(string)
}

const digestKind = "digest"

// ForgetDigests makes a server read every file again, even one that has kept its size and time.
func ForgetDigests(c *cache.Cache) { c.Drop(func(s cache.Slot) bool { return s.Kind == digestKind }) }

// ForgetOthers lets a server drop what it knows of the files that the tree no longer has.
func (t *Tree) ForgetOthers() {
	t.Cache.Drop(func(s cache.Slot) bool { return (s.OfFile || s.Kind == digestKind) && !t.Has(s.Name) })
}

func (t *Tree) knownDigest(path string) string {
	if digester, ok := t.fsys.(Digester); ok {
		return digester.Digest(path)
	}
	return ""
}

// coarsestClock is the longest time within which two writes may leave a file the same modification time.
const coarsestClock = 2 * time.Second

var unsettledFiles atomic.Int64

// stamp changes whenever a file may have, so that a server need not read them all at each save.
func (t *Tree) stamp(path string) string {
	info, err := fs.Stat(t.fsys, path)
	if err != nil || info.ModTime().IsZero() || time.Since(info.ModTime()) < coarsestClock {
		return fmt.Sprint("unsettled ", unsettledFiles.Add(1))
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), info.Mode())
}

// digestOf gives the name that git would, so that a file keeps its cache
// entries when it is staged.
func digestOf(data []byte, err error) string {
	if err != nil {
		return "unreadable: " + err.Error()
	}
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil))
}

// Fact returns what compute makes of a file's text, from the tree's cache if it
// is there. The result must depend on nothing but kind, path and text, hold no
// pointer twice, and never be changed. The error is that of Text.
func Fact[T any](t *Tree, kind, path string, compute func(text string) T) (T, error) {
	return FactUnder(t, "", kind, path, compute)
}

// FactUnder is Fact for a result that also depends on some settings.
func FactUnder[T any](t *Tree, settings, kind, path string, compute func(text string) T) (T, error) {
	digest := ""
	if t.Cache != nil {
		digest = t.Digest(path) + settings
	}
	return cache.PerFile(t.Cache, kind, path, digest, func() (fact T, err error) {
		text, err := t.Text(path)
		if err == nil {
			fact = compute(text)
		}
		return fact, err
	})
}
