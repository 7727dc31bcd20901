package replay

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/codec"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// lookBack is how many of the newest files a checkpoint is searched behind.
const lookBack = 32

// A state on disk is renewed once the files after it are this many, or this
// share of its size. Until then, running them costs less than writing it.
const (
	mostUnsaved  = 8
	unsavedShare = 128
)

// checkpoints keeps the state after the last two files of a history in the tree's
// cache, so that little more than a new or an edited last migration has to run.
// A server keeps the result in place of the last state.
type checkpoints struct {
	cache *cache.Cache
	dir   string
	// keys[n] stands for the first n files.
	keys []cache.Key
	// size is that of the last state that was loaded or stored, and unsaved what has run since.
	size    int
	unsaved struct{ files, bytes int }
}

func newCheckpoints(tree *source.Tree, p *project.Project, files []project.Migration) *checkpoints {
	c := &checkpoints{cache: tree.Cache, dir: p.Dir}
	if c.cache == nil {
		return c
	}
	s := p.Settings
	key := cache.KeyOf("replay", fmt.Sprintln(p.Supabase, p.Declarative, p.ByHand, s.ExplicitGrants, s.MajorVersion, p.Config.Database.MigrationRole))
	c.keys = append(c.keys, key.With(s.APIRoles()...))
	for n, file := range files {
		c.keys = append(c.keys, c.keys[n].With(file.Path, fmt.Sprint(file.Up.Start, file.Up.End), tree.Digest(file.Path)))
	}
	return c
}

// latest returns the newest checkpoint, and the number of files that it covers.
func (c *checkpoints) latest() (s state, done int) {
	for n := len(c.keys) - 1; n > max(0, len(c.keys)-1-lookBack); n-- {
		// It is kept as bytes because replay goes on changing it.
		if data, found := c.load(n); found {
			if s, err := codec.Decode[state](data); err == nil {
				c.size = len(data)
				return s, n
			}
		}
	}
	return state{}, 0
}

func (c *checkpoints) load(n int) ([]byte, bool) {
	if c.cache.OnDisk() {
		return c.cache.ReadBytes(c.keys[n])
	}
	return cache.Kept[[]byte](c.cache, "checkpoint of "+c.dir, c.keys[n])
}

// save keeps the state after done files if it is one of the last two.
func (c *checkpoints) save(ctx context.Context, r *replayer, last *file, done int) {
	left := len(c.keys) - 1 - done
	c.unsaved.files, c.unsaved.bytes = c.unsaved.files+1, c.unsaved.bytes+len(last.text)
	switch {
	case c.cache == nil || len(r.postponed) > 0 || ctx.Err() != nil:
	case c.cache.OnDisk() && c.unsaved.files < mostUnsaved && c.unsaved.bytes < c.size/unsavedShare:
	case left == 1:
		c.size, c.unsaved.files, c.unsaved.bytes = c.store(done, r.state), 0, 0
	case left == 0 && c.cache.OnDisk():
		// From here on, only the problems change.
		final := r.state
		final.Problems = slices.Clone(final.Problems)
		c.cache.Meanwhile("checkpoint of "+c.dir, func() { c.store(done, final) })
	}
}

func (c *checkpoints) store(n int, s state) (size int) {
	data, err := codec.EncodeTree(s)
	switch {
	case err != nil:
	case c.cache.OnDisk():
		c.cache.WriteBytes(c.keys[n], data)
	default:
		cache.Keep(c.cache, "checkpoint of "+c.dir, c.keys[n], data)
	}
	return len(data)
}

// result returns what a server holds of the whole history, or nil.
func (c *checkpoints) result() (held *Result) {
	if c.cache != nil && !c.cache.OnDisk() {
		held, _ = cache.Kept[*Result](c.cache, "replay of "+c.dir, c.keys[len(c.keys)-1])
	}
	return held
}

func (c *checkpoints) hold(result *Result) {
	if c.cache != nil && !c.cache.OnDisk() {
		cache.Keep(c.cache, "replay of "+c.dir, c.keys[len(c.keys)-1], result)
	}
}
