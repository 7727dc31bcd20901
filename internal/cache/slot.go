package cache

// A slot holds one value, which the next replaces. A server keeps it however
// long it goes unused, since the next edit may need any file.
type slot struct{ kind, name string }

type versioned struct {
	version string
	value   any
}

// Keep stores the latest of a series of values, which need not be made from
// the same inputs. Whoever gets it back must check what still holds.
func Keep[T any](c *Cache, name string, key Key, value T) {
	if c != nil && c.disk == nil {
		c.fill(slot{name: name}, key.String(), value)
	} else if c != nil {
		Put(c, c.disk.root.With(name, key.String()), value)
	}
}

// Kept returns the value that Keep last stored under a name, if it had this key.
func Kept[T any](c *Cache, name string, key Key) (value T, found bool) {
	switch {
	case c == nil:
	case c.disk == nil:
		value, found = c.held(slot{name: name}, key.String()).(T)
	default:
		value, found = Get[T](c, c.disk.root.With(name, key.String()))
	}
	return value, found
}

func (c *Cache) held(s slot, version string) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.latest[s]; held.version == version {
		return held.value
	}
	return nil
}

func (c *Cache) fill(s slot, version string, value any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.spoiled.Load() {
		c.latest[s] = versioned{version, value}
	}
}
