package usage

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/source"
)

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
