package watched

import (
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
	size := 4*len(c.Relations) + len(c.Functions)
	l := links{make(map[any]string, size), make(map[string]any, size)}
	for _, r := range c.Relations {
		link := codec.Digest(r, nil)
		l.add(r, link)
		for _, policy := range r.Policies {
			l.add(policy, link+policy.Name)
		}
	}
	for _, overloads := range c.Functions {
		for _, f := range overloads {
			l.add(f, codec.Digest(f, nil))
		}
	}
	return l
}

func (l links) add(object any, link string) { l.byObject[object], l.byLink[link] = link, object }

func (l links) Link(object any) string { return l.byObject[object] }

func (l links) Follow(link string) any { return l.byLink[link] }
