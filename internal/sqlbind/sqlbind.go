// Package sqlbind resolves the names in an expression or a statement against a
// catalog, by Postgres's rules of scope.
//
// It infers types only as far as is needed to name and type output columns, to
// choose among overloads and to recognise enum labels. An unknown type is "".
package sqlbind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// An Env is what names are resolved against.
type Env struct {
	Catalog    catalog.Finder
	SearchPath []string
	// Table, if set, is in scope, as it is in its own policies and checks.
	Table *catalog.Relation
	// TableAliases replace the name of Table: new and old, in a trigger.
	TableAliases []string
	// Type is the type that the expression must have, if known.
	Type string
}

// A Binding says what each name stands for. Its lists are in the order of resolution.
type Binding struct {
	Relations []RelationRef
	Columns   []ColumnRef
	Functions []FunctionRef
	Types     []TypeRef
	// UnknownLabels are the strings that stand for an enum which has no such label.
	UnknownLabels []LabelRef
	// Output lists the columns of a query. OutputPartial says that there may be more.
	Output        []Column
	OutputPartial bool

	stars    []star
	literals []literal
	targets  []target
}

// A RelationRef names a table, a view or a sequence. Common table expressions
// and system catalogs are left out.
type RelationRef struct {
	Node *pg.RangeVar
	// Relation is nil if there is none of that name.
	Relation *catalog.Relation
}

// A ColumnRef names a column, or a whole row.
type ColumnRef struct {
	Location  int
	Qualifier string
	Name      string
	// Relation and Column are set if the name is directly that of a catalog column.
	// Relation alone is set for a whole row, and for a column that it does not list.
	Relation *catalog.Relation
	Column   *catalog.Column
	// Missing says that nothing in scope can have the name. In a function body it
	// may still be a variable. NoTable says that it is the qualifier that is unknown.
	Missing, NoTable bool

	from     *item
	wholeRow bool
	// qualifiable says that the name of from is not hidden by an inner one.
	qualifiable bool
	nested      bool // it is within a query
	implied     bool // by a star, or listed as a target: there is no text to qualify
}

// A FunctionRef is a call to a function that is not built in.
type FunctionRef struct {
	Node *pg.FuncCall
	// Function is nil if no function of that name takes such arguments.
	Function *catalog.Function
	// Arguments are the types of the arguments, if Function is nil.
	Arguments []string
	// Guess says that the arguments' types were too little known to be sure of the overload.
	Guess bool
}

// A TypeRef is a cast to a type that is not built in.
type TypeRef struct {
	Node *pg.TypeName
	// Type is set for an enum, a domain and the like, Relation for a row type.
	Type     *catalog.Type
	Relation *catalog.Relation
}

// A LabelRef is a string that stands for a value of an enum.
type LabelRef struct {
	Enum  *catalog.Type
	Label string
}

// A Column is an output column.
type Column struct {
	Name, Type string
}

// A literal is a string that Postgres stores as a reference: to a label of an
// enum, or as a regclass to a relation.
type literal struct {
	location int
	enum     *catalog.Type
	label    int
	relation *catalog.Relation
}

// A star is a * in a select list, which Postgres expands once and for all.
type star struct {
	location int
	columns  []ColumnRef
}

// A target is an output column that takes its name from its expression.
type target struct {
	location int
	name     string
	source   func() string // the name that it would get now
}

// Bind resolves an expression, a query or a data-changing statement. In any other
// statement it resolves the queries and expressions within.
func Bind(env Env, root *pg.Node) *Binding {
	b := binder{env: env, Binding: &Binding{}}
	top := &scope{}
	if env.Table != nil && len(env.TableAliases) == 0 {
		top.add(relationItem(env.Table, nil))
	}
	for _, alias := range env.TableAliases {
		top.add(relationItem(env.Table, &pg.Alias{Aliasname: alias}))
	}
	if output, isQuery := b.query(root, top); isQuery {
		b.OutputPartial = output.partial
		for _, f := range output.fields {
			b.Output = append(b.Output, Column{Name: f.name, Type: f.typ})
		}
	} else {
		b.expr(root, top)
		b.expect(root, env.Type)
	}
	return b.Binding
}

type binder struct {
	*Binding
	env Env
}

// Uses lists what a stored expression depends on, sorted.
func (b *Binding) Uses() []catalog.Use {
	var uses []catalog.Use
	for _, ref := range b.Relations {
		if ref.Relation != nil {
			uses = append(uses, catalog.Use{Object: ref.Relation.ID})
		}
	}
	for _, ref := range b.Columns {
		if ref.Column != nil {
			uses = append(uses, catalog.Use{Object: ref.Relation.ID, Column: ref.Column.Number})
		}
	}
	for _, ref := range b.Functions {
		if ref.Function != nil {
			uses = append(uses, catalog.Use{Object: ref.Function.ID, Guess: ref.Guess})
		}
	}
	for _, ref := range b.Types {
		if ref.Type != nil {
			uses = append(uses, catalog.Use{Object: ref.Type.ID})
		} else if ref.Relation != nil {
			uses = append(uses, catalog.Use{Object: ref.Relation.ID})
		}
	}
	for _, l := range b.literals {
		if l.enum != nil {
			uses = append(uses, catalog.Use{Object: l.enum.ID})
		} else {
			uses = append(uses, catalog.Use{Object: l.relation.ID})
		}
	}
	slices.SortStableFunc(uses, func(x, y catalog.Use) int {
		return cmp.Or(cmp.Compare(x.Object, y.Object), cmp.Compare(x.Column, y.Column))
	})
	return slices.Compact(uses)
}
