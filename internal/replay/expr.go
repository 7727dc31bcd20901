package replay

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// An extent is a range of the running statement's text.
type extent struct{ start, end int }

// exprAt is the extent of the expression at offset.
func (r *replayer) exprAt(offset int) extent {
	return extent{offset, sqlast.ExprEnd(r.text, offset)}
}

// exprAfter is the extent of the expression that follows a keyword.
func (r *replayer) exprAfter(offset int, keyword string) extent {
	return r.exprAt(sqlast.After(r.text, max(offset, 0), keyword))
}

// bracketedAfter is the extent of what the brackets after a keyword hold.
func (r *replayer) bracketedAfter(offset int, keyword string) extent {
	open := sqlast.After(r.text, max(offset, 0), keyword)
	return r.exprAt(sqllex.Next(r.text, open+1).Start)
}

// listAt returns the extents of the comma-separated items from offset on.
func (r *replayer) listAt(offset int) []extent {
	var items []extent
	for {
		item := r.exprAt(sqllex.Next(r.text, offset).Start)
		items = append(items, item)
		comma := sqllex.Next(r.text, item.end)
		if !comma.Is(",") {
			return items
		}
		offset = comma.End()
	}
}

// bracketedList is listAt for the first brackets from offset.
func (r *replayer) bracketedList(offset int) []extent {
	return r.listAt(r.openingBracket(offset).End())
}

func (r *replayer) openingBracket(offset int) sqllex.Token {
	t := sqllex.Next(r.text, max(offset, 0))
	for t.Kind != sqllex.EOF && !t.Is("(") {
		t = sqllex.Next(r.text, t.End())
	}
	return t
}

// bind resolves the names in an expression or a query, and reports those that are missing.
func (r *replayer) bind(node *pg.Node, env sqlbind.Env) *sqlbind.Binding {
	env.Catalog, env.SearchPath = r.Catalog, r.searchPath()
	binding := sqlbind.Bind(env, node)
	if r.assumeNames(binding) {
		env.SearchPath = r.searchPath()
		binding = sqlbind.Bind(env, node)
	}
	for _, ref := range binding.Functions {
		if ref.Function == nil {
			r.missingFunction(ref.Node.Funcname, ref.Arguments, false)
		}
	}
	for _, ref := range binding.Types {
		if ref.Type == nil && ref.Relation == nil {
			r.missingType(ref.Node.Names)
		}
	}
	for _, ref := range binding.UnknownLabels {
		r.missing(partOfType(ref.Enum, "label", ref.Label), invalidText, `invalid input value for enum %s: "%s"`, ref.Enum.Name.Name, ref.Label)
	}
	return binding
}

// assumeNames adds the tables and columns that are used but were never
// created, and reports whether there were any.
func (r *replayer) assumeNames(binding *sqlbind.Binding) bool {
	before := r.mark()
	for _, ref := range binding.Relations {
		if ref.Relation == nil {
			r.relation(ref.Node)
		}
	}
	for _, ref := range binding.Columns {
		shown := quoted(ref.Name)
		if ref.Qualifier != "" {
			shown = written(ref.Qualifier, ref.Name)
		}
		switch {
		case !ref.Missing:
		case ref.NoTable:
			refuse(global("alias", ref.Qualifier), undefinedTable, `missing FROM-clause entry for table "%s"`, ref.Qualifier)
		case ref.Relation != nil:
			r.mentionedColumn(ref.Relation, ref.Name, shown)
		default:
			r.missing(global("column", ref.Name), undefinedColumn, "column %s does not exist", shown)
		}
	}
	return r.mark() > before
}

// store binds an expression of the running statement that user will hold. It
// returns nil for one that is absent.
func (r *replayer) store(user catalog.ID, node *pg.Node, where extent, env sqlbind.Env) *catalog.Expr {
	if node.GetNode() == nil {
		return nil
	}
	return r.storeBound(user, r.bind(node, env), where)
}

func (r *replayer) storeBound(user catalog.ID, binding *sqlbind.Binding, where extent) *catalog.Expr {
	// A copy lets go of the file's text.
	e := &catalog.Expr{Text: strings.Clone(r.text[where.start:where.end]), Uses: binding.Uses(), SetAt: r.at}
	if e.SQL = binding.Render(r.text, where.start, where.end); e.SQL == e.Text {
		e.SQL = e.Text
	}
	r.linkUses(user, e.Uses)
	return e
}

// storeIn is store for an expression about the rows of rel.
func (r *replayer) storeIn(rel *catalog.Relation, node *pg.Node, where extent) *catalog.Expr {
	return r.store(rel.ID, node, where, sqlbind.Env{Table: rel})
}

func (r *replayer) linkUses(user catalog.ID, uses []catalog.Use) {
	for _, use := range uses {
		r.link(user, use.Object)
	}
}

// copyExpr gives a table the expression of another that has the same columns.
func (r *replayer) copyExpr(e *catalog.Expr, from, to *catalog.Relation) *catalog.Expr {
	if e == nil {
		return nil
	}
	copied := *e
	copied.Uses = slices.Clone(e.Uses)
	for i, use := range e.Uses {
		if column := columnNumbered(from, use.Column); use.Object == from.ID && column != nil {
			copied.Uses[i] = catalog.Use{Object: to.ID, Column: r.column(to, column.Name).Number}
		}
	}
	r.linkUses(to.ID, copied.Uses)
	return &copied
}

// contains reports whether an expression has a node of a type, at any depth.
func contains[T any](expr *pg.Node) bool { return len(sqlast.Find[T](expr)) > 0 }

func columnNumbered(rel *catalog.Relation, number int) *catalog.Column {
	return find(rel.Columns, func(c *catalog.Column) bool { return c.Number == number })
}

// columnsIn names the columns of rel that an expression reads.
func columnsIn(e *catalog.Expr, rel *catalog.Relation) []string {
	var names []string
	for _, use := range e.Uses {
		if column := columnNumbered(rel, use.Column); use.Object == rel.ID && column != nil {
			names = append(names, column.Name)
		}
	}
	return names
}
