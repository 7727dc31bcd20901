// Package watched is the catalog as the access model sees it. Each lookup is
// noted in a memo graph, so that an answer lasts until an object that it read,
// or looked for in vain, changes.
package watched

import (
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Catalog answers lookups in one catalog. It serves one goroutine.
type Catalog struct {
	Graph *memo.Graph
	// Frame has the roles, the schemas and the event triggers, and nothing else.
	// Reads of it are not noted: a graph serves one frame.
	Frame *catalog.Catalog

	// Relation and Type return nil for a name that nothing has.
	Relation func(catalog.Name) *catalog.Relation
	Type     func(catalog.Name) *catalog.Type
	// Functions lists the overloads of a name.
	Functions func(catalog.Name) []*catalog.Function

	relations func(whole) []*catalog.Relation
	functions func(whole) []*catalog.Function
	buckets   func(whole) map[string]*catalog.Bucket
}

// whole is the key of a question about all of the catalog.
type whole struct{}

// New watches a catalog for a graph.
func New(c *catalog.Catalog, g *memo.Graph) *Catalog {
	return &Catalog{
		Graph: g, Frame: FrameOf(c),
		Relation:  memo.Watch(g, "relation", func(name catalog.Name) *catalog.Relation { return c.Relations[name] }),
		Type:      memo.Watch(g, "type", func(name catalog.Name) *catalog.Type { return c.Types[name] }),
		Functions: memo.Watch(g, "function", func(name catalog.Name) []*catalog.Function { return c.Functions[name] }),
		relations: memo.Watch(g, "relations", func(whole) []*catalog.Relation { return c.SortedRelations() }),
		functions: memo.Watch(g, "functions", func(whole) []*catalog.Function { return c.SortedFunctions() }),
		buckets:   memo.Watch(g, "buckets", func(whole) map[string]*catalog.Bucket { return c.Buckets }),
	}
}

// FrameOf copies what nearly every answer reads. It leaves out where it was
// written, so that it stays the same when statements move.
func FrameOf(c *catalog.Catalog) *catalog.Catalog {
	frame := catalog.New()
	for name, role := range c.Roles {
		frame.Roles[name] = new(*role)
		frame.Roles[name].CreatedAt = source.Span{}
	}
	for name, schema := range c.Schemas {
		bare := &catalog.Schema{ID: schema.ID, Name: name, Origin: schema.Origin, Owner: schema.Owner}
		for _, grant := range schema.ACL {
			grant.At = source.Span{}
			bare.ACL = append(bare.ACL, grant)
		}
		frame.Schemas[name] = bare
	}
	for name, trigger := range c.EventTriggers {
		frame.EventTriggers[name] = new(*trigger)
		frame.EventTriggers[name].CreatedAt = source.Span{}
	}
	return frame
}

// AllRelations lists every relation by name. Whoever asks depends on each of them.
func (c *Catalog) AllRelations() []*catalog.Relation { return c.relations(whole{}) }

// AllFunctions lists every function by name. Whoever asks depends on each of them.
func (c *Catalog) AllFunctions() []*catalog.Function { return c.functions(whole{}) }

// Buckets returns the storage buckets by id.
func (c *Catalog) Buckets() map[string]*catalog.Bucket { return c.buckets(whole{}) }

// FindRelation is the catalog's FindRelation.
func (c *Catalog) FindRelation(schema, name string, searchPath []string) *catalog.Relation {
	return catalog.FindRelation(c.Relation, schema, name, searchPath)
}

// FindFunctions is the catalog's FindFunctions.
func (c *Catalog) FindFunctions(schema, name string, searchPath []string) []*catalog.Function {
	return catalog.FindFunctions(c.Functions, schema, name, searchPath)
}

// TypeNamed implements catalog.Finder.
func (c *Catalog) TypeNamed(name catalog.Name) *catalog.Type { return c.Type(name) }
