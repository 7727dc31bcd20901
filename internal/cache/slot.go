package cache

import "maps"

// A Slot holds one value, which the next replaces. A server keeps it however
// long it goes unused, since the next edit may need any file.
type Slot struct {
	Kind, Name string
	// OfFile says that PerFile fills it, and that Name is a path.
	OfFile bool
}

type versioned struct {
	version string
	value   any
	// used is the number of the last run that wanted it.
	used int
	// pack, if set, can turn the value into bytes.
	pack func() (packed, error)
}

// Keep stores the latest of a series of values, which need not be made from
// the same inputs. Whoever gets it back must check what still holds.
func Keep[T any](c *Cache, name string, key Key, value T) {
	switch {
	case c == nil:
	case c.disk == nil:
		c.fill(Slot{Name: name}, &versioned{version: key.String(), value: value})
	default:
		c.Meanwhile(name, func() { Put(c, c.disk.root.With(name, key.String()), value) })
	}
}

// Meanwhile lets the run go on while something is written to a cache on disk.
// Writes of one name keep their order, and Flush waits for them all.
func (c *Cache) Meanwhile(name string, write func()) {
	c.mu.Lock()
	earlier, done := c.written[name], make(chan struct{})
	c.written[name] = done
	c.mu.Unlock()
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		write()
	}()
}

func (c *Cache) awaitWrites(name string) {
	c.mu.Lock()
	done := c.written[name]
	c.mu.Unlock()
	if done != nil {
		<-done
	}
}

// Kept returns the value that Keep last stored under a name, if it had this key.
func Kept[T any](c *Cache, name string, key Key) (value T, found bool) {
	switch {
	case c == nil:
	case c.disk == nil:
		value, found = c.held(Slot{Name: name}, key.String()).(T)
	default:
		c.awaitWrites(name)
		value, found = Get[T](c, c.disk.root.With(name, key.String()))
	}
	return value, found
}

// Resident returns what build makes. A server keeps it for as long as the
// version stays the same, and it is never written to disk.
func Resident[T any](c *Cache, kind, name string, version func() string, build func() T) T {
	if c == nil || c.disk != nil {
		return build()
	}
	current := version()
	value, found := c.held(Slot{Kind: kind, Name: name}, current).(T)
	if !found {
		value = build()
		c.fill(Slot{Kind: kind, Name: name}, &versioned{version: current, value: value})
	}
	return value
}

// Drop empties some of a server's slots.
func (c *Cache) Drop(unwanted func(Slot) bool) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.latest, func(s Slot, _ *versioned) bool { return unwanted(s) })
}

func (c *Cache) held(s Slot, version string) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.latest[s]; held != nil && held.version == version {
		held.used = c.runs
		return held.value
	}
	return nil
}

func (c *Cache) fill(s Slot, held *versioned) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spoiled.Load() {
		return
	}
	if replaced := c.latest[s]; replaced != nil {
		replaced.pack = nil
	}
	if held.used, c.latest[s] = c.runs, held; held.pack != nil {
		c.unpacked = append(c.unpacked, held)
	}
}
