// Package usage answers where an object is used, and what an entry point
// reaches. It joins the code's calls to the catalog, and follows them on
// through functions, views and triggers.
//
// SQL that a function builds at run time is not followed.
package usage

import (
	"fmt"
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
	bodies    map[*catalog.Function][]reference.Ref
	calls     map[*app.Call][]reference.Ref
	reaches   map[target][]Reached
}

// New returns the index of a project. Its answers give paths relative to dir.
func New(unit *analysis.Unit, dir string) *Index {
	x := &Index{
		unit: unit, dir: dir, binder: reference.NewBinder(unit.Tree, unit.Catalog),
		relations: map[catalog.ID]*catalog.Relation{},
		functions: map[catalog.ID]*catalog.Function{},
		bodies:    map[*catalog.Function][]reference.Ref{},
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
	if _, bound := x.bodies[f]; !bound && f.Origin == catalog.FromProject {
		x.bodies[f] = x.binder.OfFunction(f)
	}
	return x.bodies[f]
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

// A user is a SQL object that names others.
type user struct {
	// kind is a word such as "policy", and name tells it from the others.
	kind, name string
	refs       []reference.Ref
	// roles are those that it runs as or applies to, where that is fixed.
	roles []string
}

func (x *Index) sqlUsers() []user {
	var users []user
	for _, r := range x.unit.Catalog.SortedRelations() {
		users = append(users, x.usersOn(r)...)
	}
	for _, f := range x.unit.Catalog.SortedFunctions() {
		u := user{kind: "function", name: fmt.Sprintf("%s(%s)", f.Name, f.Signature()), refs: x.refsOfFunction(f)}
		if f.SecurityDefiner {
			u.roles = []string{f.Owner}
		}
		users = append(users, u)
	}
	return users
}

func (x *Index) usersOn(r *catalog.Relation) []user {
	view := user{kind: "view", name: r.Name.String(), refs: x.refsOfExpr(r.Query)}
	if !r.SecurityInvoker {
		view.roles = []string{r.Owner}
	}
	users := []user{view}
	add := func(kind, name string, refs []reference.Ref, roles ...string) {
		users = append(users, user{kind, fmt.Sprintf("%q on %s", name, r.Name), refs, roles})
	}
	// What is part of a table uses its columns, but is no use of the table.
	parts := func(at source.Span, columns []string, exprs ...*catalog.Expr) []reference.Ref {
		return slices.DeleteFunc(append(columnRefs(r.Name, columns, at), x.refsOfExpr(exprs...)...), func(ref reference.Ref) bool {
			return ref.Kind == reference.Relation && ref.Name == r.Name
		})
	}
	for _, p := range r.Policies {
		add("policy", p.Name, x.refsOfExpr(p.Using, p.WithCheck), p.Roles...)
	}
	for _, c := range r.Columns {
		add("default", c.Name, parts(c.CreatedAt, nil, c.Default))
		add("generated column", c.Name, parts(c.CreatedAt, nil, c.Generated))
	}
	for _, c := range r.Constraints {
		refs := parts(c.CreatedAt, c.Columns, c.Check)
		if c.Kind == catalog.ForeignKey {
			refs = slices.Concat(refs, columnRefs(c.References, c.RefColumns, c.CreatedAt), []reference.Ref{{Name: c.References, At: c.CreatedAt}})
		}
		add(string(c.Kind), c.Name, refs)
	}
	for _, index := range r.Indexes {
		if !slices.ContainsFunc(r.Constraints, func(c *catalog.Constraint) bool { return c.Name == index.Name }) {
			add("index", index.Name, parts(index.CreatedAt, slices.Concat(index.Columns, index.Include), append([]*catalog.Expr{index.Where}, index.Expressions...)...))
		}
	}
	for _, t := range r.Triggers {
		runs := reference.Ref{Kind: reference.Function, Name: t.Function, Command: catalog.Execute, At: t.CreatedAt}
		add("trigger", t.Name, append(parts(t.CreatedAt, t.Columns, t.When), runs))
	}
	return users
}

func columnRefs(table catalog.Name, columns []string, at source.Span) []reference.Ref {
	var refs []reference.Ref
	for _, column := range columns {
		refs = append(refs, reference.Ref{Kind: reference.Column, Name: table, Column: column, At: at})
	}
	return refs
}
