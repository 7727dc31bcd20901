// Package cache keeps the results of analysis from one run to the next.
//
// A result is found by a hash of this build and of everything that it was made
// from, so it is never stale. The same hash encrypts it: the cache holds no
// secret or source text that can be read without the files themselves, and
// damage shows as a miss. Files are replaced whole, so parallel runs and a
// killed one do no harm. No failure here is an error: it only costs time.
//
// A nil *Cache remembers nothing.
package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rlsvet/rlsvet/internal/codec"
)

// A Key stands for everything that a result depends on.
type Key [sha256.Size]byte

// KeyOf hashes a list of strings.
func KeyOf(parts ...string) Key { return Key{}.With(parts...) }

// With returns the key of a result that depends on k and on more.
func (k Key) With(parts ...string) Key {
	size := len(k)
	for _, part := range parts {
		size += len(part) + 2
	}
	data := append(slices.Grow(make([]byte, 0, 256), size), k[:]...)
	for _, part := range parts {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	return sha256.Sum256(data)
}

// String returns the key's bytes, to make it part of another.
func (k Key) String() string { return string(k[:]) }

// A Cache is safe for concurrent use. Nobody may change a value that went into
// it or came out of it.
type Cache struct {
	disk    *folder // nil when it is only in memory
	spoiled atomic.Bool

	mu sync.Mutex
	// recent and older are the two generations that a server keeps in memory.
	recent, older map[Key]any
	// latest holds the one value of each file and each slot that a server keeps.
	latest map[Slot]*versioned
	// unpacked lists those of them that can be packed.
	unpacked []*versioned
	// runs counts a server's analyses.
	runs    int
	packing sync.WaitGroup
	packs   map[string]*pack
	// written is closed, for each name, when what Keep was last given is on disk.
	written map[string]chan struct{}
}

// Open returns the user's cache, for the repository at root. It is nil when
// there is no folder to keep it in.
func Open(root string) *Cache {
	disk := openFolder(root)
	if disk == nil {
		return nil
	}
	return &Cache{disk: disk, packs: map[string]*pack{}, written: map[string]chan struct{}{}}
}

// InMemory returns a cache for a server, which calls Flush after each analysis.
func InMemory() *Cache { return &Cache{recent: map[Key]any{}, latest: map[Slot]*versioned{}} }

// OnDisk reports whether what goes into the cache outlives the process.
func (c *Cache) OnDisk() bool { return c != nil && c.disk != nil }

// Get returns the value that Put stored under a key.
func Get[T any](c *Cache, key Key) (value T, found bool) {
	switch {
	case c == nil:
		return value, false
	case c.disk == nil:
		value, found = c.recall(key).(T)
		return value, found
	}
	data, found := c.disk.read(key)
	if !found {
		return value, false
	}
	value, err := codec.Decode[T](data)
	return value, err == nil
}

// Put stores a value, which package codec must be able to encode.
func Put[T any](c *Cache, key Key, value T) {
	switch {
	case c == nil || c.spoiled.Load():
	case c.disk == nil:
		c.remember(key, value)
	default:
		if data, err := codec.Encode(value); err == nil {
			c.disk.write(key, data)
		}
	}
}

// ReadBytes is Get for a cache on disk, without the copy that decoding would make.
func (c *Cache) ReadBytes(key Key) (data []byte, found bool) { return c.disk.read(key) }

// WriteBytes stores what ReadBytes returns.
func (c *Cache) WriteBytes(key Key, data []byte) {
	if !c.spoiled.Load() {
		c.disk.write(key, data)
	}
}

func (c *Cache) recall(key Key) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, found := c.older[key]; found {
		c.recent[key] = value
	}
	return c.recent[key]
}

func (c *Cache) remember(key Key, value any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent[key] = value
}

// Spoil keeps the rest of this run's results out of the cache.
func (c *Cache) Spoil() {
	if c != nil {
		c.spoiled.Store(true)
	}
}

// Flush ends a run: it writes what is pending, and drops what has gone unused.
func (c *Cache) Flush() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.spoiled.Store(false)
	if c.disk == nil {
		c.older, c.recent = c.recent, map[Key]any{}
		c.packIdle()
		return
	}
	for kind, p := range c.packs {
		p.save()
		delete(c.packs, kind)
	}
	for _, done := range c.written {
		<-done
	}
	c.disk.trim()
}
