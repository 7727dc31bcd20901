// Package usage answers where an object is used, and what an entry point
// reaches. It joins the code's calls to the catalog, and follows them on
// through functions, views and triggers.
//
// SQL that a function builds at run time is not followed.
package usage

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
)

// An Index answers questions about one project. It binds code when first asked
// and remembers it, so it is not safe for concurrent use.
type Index struct {
	unit   *analysis.Unit
	dir    string
	binder *reference.Binder

	relations map[catalog.ID]*catalog.Relation
	functions map[catalog.ID]*catalog.Function
	calls     map[*app.Call][]reference.Ref
	reaches   map[target][]Reached
	flows     []Flow
}

// New returns the index of a project. Its answers give paths relative to dir.
func New(unit *analysis.Unit, dir string) *Index {
	x := &Index{
		unit: unit, dir: dir, binder: reference.NewBinder(unit.Tree, unit.SQL),
		relations: map[catalog.ID]*catalog.Relation{},
		functions: map[catalog.ID]*catalog.Function{},
		calls:     map[*app.Call][]reference.Ref{},
		reaches:   map[target][]Reached{},
	}
	for _, r := range unit.Catalog.Relations {
		x.relations[r.ID] = r
	}
	for _, overloads := range unit.Catalog.Functions {
		for _, f := range overloads {
			x.functions[f.ID] = f
		}
	}
	return x
}

func (x *Index) locate(at source.Span) report.Location { return report.At(x.unit.Tree, x.dir, at) }

func (x *Index) refsOfCall(call *app.Call) []reference.Ref {
	if _, bound := x.calls[call]; !bound {
		x.calls[call] = x.binder.OfCall(call)
	}
	return x.calls[call]
}

func (x *Index) refsOfFunction(f *catalog.Function) []reference.Ref {
	if f.Origin != catalog.FromProject {
		return nil
	}
	return x.unit.SQL.OfFunction(f)
}

// refsOfExpr lists what stored expressions bind to. A nil one has nothing.
func (x *Index) refsOfExpr(exprs ...*catalog.Expr) []reference.Ref {
	var refs []reference.Ref
	for _, expr := range exprs {
		if expr == nil {
			continue
		}
		for _, use := range expr.Uses {
			if f := x.functions[use.Object]; f != nil {
				refs = append(refs, reference.Ref{Kind: reference.Function, Name: f.Name, Command: catalog.Execute, At: expr.SetAt})
			}
			r := x.relations[use.Object]
			if r == nil {
				continue
			}
			ref := reference.Ref{Kind: reference.Relation, Name: r.Name, Command: catalog.Select, At: expr.SetAt}
			refs = append(refs, ref)
			if i := slices.IndexFunc(r.Columns, func(c *catalog.Column) bool { return c.Number == use.Column }); i >= 0 {
				ref.Kind, ref.Column = reference.Column, r.Columns[i].Name
				refs = append(refs, ref)
			}
		}
	}
	return refs
}
