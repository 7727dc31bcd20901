package watched

import (
	"maps"
	"slices"
	"sync"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/codec"
)

// links name each object by a hash of its content. So an answer that points to
// one is another answer once the object has changed.
type links struct {
	byObject map[any]string
	byLink   map[string]any
}

// Links lets saved answers point to a catalog's relations, policies and functions.
func Links(c *catalog.Catalog) codec.Links {
	// Nothing else can run until this is done, so it takes two cores.
	functions := slices.Concat(slices.Collect(maps.Values(c.Functions))...)
	digests := make([]string, len(functions))
	var hashing sync.WaitGroup
	hashing.Go(func() {
		for i, f := range functions {
			digests[i] = codec.Digest(f, nil)
		}
	})
	size := 4*len(c.Relations) + len(functions)
	l := links{make(map[any]string, size), make(map[string]any, size)}
	for _, r := range c.Relations {
		link := codec.Digest(r, nil)
		l.add(r, link)
		for _, policy := range r.Policies {
			l.add(policy, link+policy.Name)
		}
	}
	hashing.Wait()
	for i, f := range functions {
		l.add(f, digests[i])
	}
	return l
}

func (l links) add(object any, link string) { l.byObject[object], l.byLink[link] = link, object }

func (l links) Link(object any) string { return l.byObject[object] }

func (l links) Follow(link string) any { return l.byLink[link] }
