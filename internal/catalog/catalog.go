// Package catalog describes a PostgreSQL database: the objects in it, who may
// use them, and the statement that made each so.
//
// A Catalog is plain data that can be cached. Replay and the live reader build
// one; every later stage only reads it.
package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/source"
)

// An ID identifies an object through renames and moves, as an OID does.
type ID uint32

// IsSerial tells the cache that an object is the same whatever its ID.
func (ID) IsSerial() {}

// A Name is a schema-qualified name, unquoted.
type Name struct {
	Schema, Name string
}

// String returns schema.name, as findings show it.
func (n Name) String() string { return n.Schema + "." + n.Name }

// Compare orders names by schema, then by name.
func (n Name) Compare(other Name) int {
	if n.Schema != other.Schema {
		return strings.Compare(n.Schema, other.Schema)
	}
	return strings.Compare(n.Name, other.Name)
}

// An Origin says who made an object.
type Origin uint8

// The origins.
const (
	FromProject Origin = iota
	FromPlatform
	FromExtension
	// FromElsewhere marks an object that migrations use but never create. It was
	// probably made in the dashboard, so only what they did to it is known.
	FromElsewhere
)

// A Catalog is the state of one database.
type Catalog struct {
	Roles             map[string]*Role
	Schemas           map[string]*Schema
	Relations         map[Name]*Relation
	Functions         map[Name][]*Function // the overloads of each name
	Types             map[Name]*Type
	Extensions        map[string]*Extension
	EventTriggers     map[string]*EventTrigger
	Publications      map[string]*Publication
	Buckets           map[string]*Bucket
	DefaultPrivileges []DefaultPrivileges

	// Revokes and MissedDrops record attempts to end access, so that a rule can
	// point at a fix that fixed nothing.
	Revokes     []Revoke
	MissedDrops []MissedDrop
	// Removed lists, in order, what was dropped, renamed or moved.
	Removed []Removal
	// Doubts are the statements whose effect is not known.
	Doubts []Doubt
}

// New returns a catalog with nothing in it.
func New() *Catalog {
	return &Catalog{
		Roles:         map[string]*Role{},
		Schemas:       map[string]*Schema{},
		Relations:     map[Name]*Relation{},
		Functions:     map[Name][]*Function{},
		Types:         map[Name]*Type{},
		Extensions:    map[string]*Extension{},
		EventTriggers: map[string]*EventTrigger{},
		Publications:  map[string]*Publication{},
		Buckets:       map[string]*Bucket{},
	}
}

// SortedRelations lists every relation by name, the platform's included.
func (c *Catalog) SortedRelations() []*Relation {
	return slices.SortedFunc(maps.Values(c.Relations), func(a, b *Relation) int { return a.Name.Compare(b.Name) })
}

// SortedFunctions lists every function by name and signature, the platform's included.
func (c *Catalog) SortedFunctions() []*Function {
	all := slices.Concat(slices.Collect(maps.Values(c.Functions))...)
	slices.SortFunc(all, func(a, b *Function) int {
		if order := a.Name.Compare(b.Name); order != 0 {
			return order
		}
		return cmp.Compare(a.Signature(), b.Signature())
	})
	return all
}

// FindRelation resolves a name as Postgres does: in schema, or if that is
// empty, in the first schema of searchPath that has it. It returns nil if none does.
func (c *Catalog) FindRelation(schema, name string, searchPath []string) *Relation {
	return FindRelation(func(full Name) *Relation { return c.Relations[full] }, schema, name, searchPath)
}

// FindRelation is the method of that name, for any way to look up a full name.
func FindRelation(lookUp func(Name) *Relation, schema, name string, searchPath []string) *Relation {
	if schema != "" {
		return lookUp(Name{schema, name})
	}
	for _, candidate := range searchPath {
		if r := lookUp(Name{candidate, name}); r != nil {
			return r
		}
	}
	return nil
}

// FindFunctions lists the overloads that a call can mean, in search path order.
func (c *Catalog) FindFunctions(schema, name string, searchPath []string) []*Function {
	return FindFunctions(func(full Name) []*Function { return c.Functions[full] }, schema, name, searchPath)
}

// FindFunctions is the method of that name, for any way to look up a full name.
func FindFunctions(lookUp func(Name) []*Function, schema, name string, searchPath []string) []*Function {
	if schema != "" {
		return lookUp(Name{schema, name})
	}
	var found []*Function
	for _, candidate := range searchPath {
		found = append(found, lookUp(Name{candidate, name})...)
	}
	return found
}

// An Expr is a stored expression or query.
type Expr struct {
	// Text is the expression as its author wrote it, for quoting.
	Text string
	// SQL is what it means now, for parsing. Postgres binds names when the
	// expression is stored, so here renamed objects carry their present names,
	// relations and all but built-in functions and types have their schema, a
	// column within a query has its table, and a query's stars are expanded.
	SQL string
	// Uses lists the objects that it binds to.
	Uses []Use
	// SetAt is the statement that last set it.
	SetAt source.Span
}

// A Use is a dependency on a relation, one of its columns, a function or a type.
type Use struct {
	Object ID
	Column int // the column's Number, or 0
	// Guess marks a call that may mean another overload.
	Guess bool
}

// A Removal is the end of a name.
type Removal struct {
	Kind string // "relation", "column", "function", "type", "schema", "index" or "role"
	// Object is the object that had the name. For a column it is the relation.
	Object ID
	// Name is the name that ended. For a column it is the relation's at that time.
	Name   Name
	Column string
	// Parameters are a function's inputs.
	Parameters []Parameter
	// NewName or NewColumn is what it is called since, unless it was dropped.
	NewName   Name
	NewColumn string
	At        source.Span
}
