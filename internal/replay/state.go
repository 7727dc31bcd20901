package replay

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/interp"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A state is all that outlives a file. It is plain data, so that it can be a checkpoint.
type state struct {
	Result
	LastID catalog.ID
	// Users lists for each object the relations, functions and types that have
	// ever depended on it. It only narrows the search for those that do now.
	Users map[catalog.ID][]catalog.ID
	// Unsettled holds the names in statements that did not run, whose absence or
	// presence is therefore no news.
	Unsettled map[string]uncertainty
	// Missed holds what has been reported as missing.
	Missed map[Subject]bool
	// TypeOf holds the composite type of each typed table.
	TypeOf map[catalog.ID]catalog.ID
	// Operators holds the symbol that a function has been given.
	Operators map[catalog.ID]string
	// DatabasePath is the search path set for the whole database, if any.
	DatabasePath []string
}

// A replayer is a database with one connection to it.
type replayer struct {
	state
	journal
	tree    *source.Tree
	project *project.Project

	// These are derived from the catalog.
	relations   map[catalog.ID]*catalog.Relation
	functions   map[catalog.ID]*catalog.Function
	types       map[catalog.ID]*catalog.Type
	indexTables map[catalog.Name]*catalog.Relation
	constraints map[catalog.Name]int // how many of a schema's constraints have the name

	connection
	// running is the innermost statement under way.
	running
	code *interp.Session

	// origin and extension say whose the objects are that are being created.
	origin    catalog.Origin
	extension string
	postponed []postponed
}

func newReplayer(tree *source.Tree, p *project.Project, s state) *replayer {
	r := &replayer{
		state: s, tree: tree, project: p,
		relations:   make(map[catalog.ID]*catalog.Relation, len(s.Catalog.Relations)),
		functions:   make(map[catalog.ID]*catalog.Function, len(s.Catalog.Functions)),
		types:       map[catalog.ID]*catalog.Type{},
		indexTables: map[catalog.Name]*catalog.Relation{},
		constraints: map[catalog.Name]int{},
	}
	for _, rel := range s.Catalog.Relations {
		r.relations[rel.ID] = rel
		for _, index := range rel.Indexes {
			r.indexTables[sibling(rel, index.Name)] = rel
		}
		for _, c := range rel.Constraints {
			r.constraints[sibling(rel, c.Name)]++
		}
	}
	for _, overloads := range s.Catalog.Functions {
		for _, f := range overloads {
			r.functions[f.ID] = f
		}
	}
	for _, t := range s.Catalog.Types {
		r.types[t.ID] = t
	}
	return r
}

// newID never gives an ID twice, even after a rollback, because doubts outlive one.
func (r *replayer) newID() catalog.ID {
	r.LastID++
	return r.LastID
}

// sibling returns a name in the schema of rel.
func sibling(rel *catalog.Relation, name string) catalog.Name {
	return catalog.Name{Schema: rel.Name.Schema, Name: name}
}

// link notes that something in user depends on object.
func (r *replayer) link(user, object catalog.ID) {
	if object == 0 || object == user {
		return
	}
	if i, found := slices.BinarySearch(r.Users[object], user); !found {
		r.Users[object] = slices.Insert(r.Users[object], i, user)
	}
}

// listRelation makes a relation known under its name, with its indexes and constraints.
func (r *replayer) listRelation(rel *catalog.Relation) {
	put(r, r.Catalog.Relations, rel.Name, rel)
	put(r, r.relations, rel.ID, rel)
	for _, index := range rel.Indexes {
		put(r, r.indexTables, sibling(rel, index.Name), rel)
	}
	for _, c := range rel.Constraints {
		r.countConstraint(sibling(rel, c.Name), 1)
	}
}

func (r *replayer) unlistRelation(rel *catalog.Relation) {
	erase(r, r.Catalog.Relations, rel.Name)
	erase(r, r.relations, rel.ID)
	for _, index := range rel.Indexes {
		erase(r, r.indexTables, sibling(rel, index.Name))
	}
	for _, c := range rel.Constraints {
		r.countConstraint(sibling(rel, c.Name), -1)
	}
}

func (r *replayer) countConstraint(name catalog.Name, change int) {
	put(r, r.constraints, name, r.constraints[name]+change)
}

func (r *replayer) listFunction(f *catalog.Function) {
	put(r, r.Catalog.Functions, f.Name, append(r.Catalog.Functions[f.Name], f))
	put(r, r.functions, f.ID, f)
}

func (r *replayer) unlistFunction(f *catalog.Function) {
	if others := without(r.Catalog.Functions[f.Name], is(f)); len(others) > 0 {
		put(r, r.Catalog.Functions, f.Name, others)
	} else {
		erase(r, r.Catalog.Functions, f.Name)
	}
	erase(r, r.functions, f.ID)
}

func (r *replayer) listType(t *catalog.Type) {
	put(r, r.Catalog.Types, t.Name, t)
	put(r, r.types, t.ID, t)
}

func (r *replayer) unlistType(t *catalog.Type) {
	erase(r, r.Catalog.Types, t.Name)
	erase(r, r.types, t.ID)
}

// removed records the end of a name. Temporary objects leave no trace.
func (r *replayer) removed(removal catalog.Removal) {
	if removal.Name.Schema != tempSchema {
		removal.At = r.at
		push(r, &r.Catalog.Removed, removal)
	}
}

// oldestFirst lists the objects that pass a test, in the order of their creation.
func oldestFirst[T any](objects map[catalog.ID]T, test func(T) bool) []T {
	var ids []catalog.ID
	for id, object := range objects {
		if test(object) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	found := make([]T, len(ids))
	for i, id := range ids {
		found[i] = objects[id]
	}
	return found
}

// find returns the first item that passes a test, or nil.
func find[T any](items []*T, test func(*T) bool) *T {
	if i := slices.IndexFunc(items, test); i >= 0 {
		return items[i]
	}
	return nil
}

func is[T comparable](wanted T) func(T) bool {
	return func(item T) bool { return item == wanted }
}
