package cache

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/codec"
)

// A server's first analysis reads every file, and an edit needs few. The facts
// of the others are packed into bytes, which take less room, and which the
// garbage collector need not look through in the middle of each keystroke.
type packed []byte

// idleRuns is how long a value must have gone unused.
const idleRuns = 2

func heldPerFile[T any](c *Cache, s Slot, digest string, compute func() (T, error)) (value T, err error) {
	switch held := c.held(s, digest).(type) {
	case packed:
		value, err = codec.Decode[T](held)
	case T:
		return held, nil
	default:
		value, err = compute()
	}
	if err == nil {
		c.fill(s, &versioned{version: digest, value: value, pack: func() (packed, error) { return codec.EncodeTree(value) }})
	}
	return value, err
}

// packIdle ends a run. The caller holds the lock, and need not wait for the work.
func (c *Cache) packIdle() {
	work := map[*versioned]func() (packed, error){}
	c.unpacked = slices.DeleteFunc(c.unpacked, func(held *versioned) bool {
		if held.pack != nil && c.runs-held.used >= idleRuns {
			work[held], held.pack = held.pack, nil
		}
		return held.pack == nil
	})
	c.runs++
	c.packing.Go(func() {
		for held, pack := range work {
			if data, err := pack(); err == nil {
				c.mu.Lock()
				held.value = slices.Clone(data) // without the room to grow
				c.mu.Unlock()
			}
		}
	})
}
