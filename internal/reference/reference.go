// Package reference joins code to the catalog. It lists the relations, columns
// and functions that a call, a SQL string or a function's body names, and says
// which of them do not exist.
//
// A name is called missing only when the catalog shows all there is to know
// about its place.
package reference

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/postgrest"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Kind is a kind of object.
type Kind uint8

// The kinds of object.
const (
	Relation Kind = iota
	Column
	Function
)

// AllColumns is the Column of a reference to a whole row.
const AllColumns = postgrest.Star

// A Ref is one mention of an object.
type Ref struct {
	Kind Kind
	// Name is the relation or the function, and Column the relation's column.
	Name   catalog.Name
	Column string
	// Command is the privilege that the mention needs.
	Command catalog.Privilege
	At      source.Span
	// Missing says that the catalog has no such object.
	Missing bool
	// Embed is set when a select string embeds the relation.
	Embed *Embed
}

// An Embed is how a select string reaches a relation.
type Embed struct {
	From catalog.Name
	Hint string
	// Inner says that a row with nothing to embed is dropped.
	Inner bool
	// Unrelated says that no foreign key leads there.
	Unrelated bool
}

// A Binder resolves names against one catalog. It is not safe for concurrent use.
type Binder struct {
	tree    *source.Tree
	catalog *catalog.Catalog
	api     *postgrest.Schema
	sql     *SQLBinder
	// rough places a name at the whole string that holds it, which spares reading its file.
	rough   bool
	bound   map[*app.Call][]Ref
	selects map[string][]postgrest.Item
	held    map[holder]catalog.Privilege
}

// NewBinder returns a binder for the code in a tree, against the catalog that sql has.
func NewBinder(tree *source.Tree, sql *SQLBinder) *Binder {
	return &Binder{
		tree: tree, catalog: sql.catalog, api: postgrest.NewSchema(sql.catalog), sql: sql,
		bound: map[*app.Call][]Ref{}, selects: map[string][]postgrest.Item{}, held: map[holder]catalog.Privilege{},
	}
}

// roughRefs is OfCall for those who mostly do not need the names' exact places.
func (b *Binder) roughRefs(call *app.Call) []Ref {
	refs, bound := b.bound[call]
	if !bound {
		b.rough = true
		refs = b.OfCall(call)
		b.bound[call], b.rough = refs, false
	}
	return refs
}

var systemColumns = []string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}

// columnOf returns the reference that naming a column makes: to the column, or to
// the function that computes it.
func columnOf(in catalog.Finder, of *catalog.Relation, name string, command catalog.Privilege, at source.Span) Ref {
	ref := Ref{Kind: Column, Name: of.Name, Column: name, Command: command, At: at}
	if name == AllColumns || of.Column(name) != nil {
		return ref
	}
	if f := postgrest.Computed(in, of, name); f != nil {
		return Ref{Kind: Function, Name: f.Name, Command: catalog.Execute, At: at}
	}
	ref.Missing = showsAllColumns(of) && !slices.Contains(systemColumns, name)
	return ref
}

// showsAllColumns is false for the platform's tables, which gain columns with
// each release of its services.
func showsAllColumns(r *catalog.Relation) bool {
	return r.Origin == catalog.FromProject && !r.ColumnsPartial
}
