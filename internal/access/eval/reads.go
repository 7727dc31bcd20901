package eval

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// Reads is what a piece of SQL names, whether or not a run of it gets there.
type Reads struct {
	HasSubquery bool
	Relations   []*catalog.Relation
	// Inserts are the Relations that it adds rows to.
	Inserts   []*catalog.Relation
	Functions []*catalog.Function
}

// ExprReads returns what a policy's clause names.
func (t *Trees) ExprReads(c *watched.Catalog, expr *catalog.Expr) *Reads {
	if expr == nil {
		return &Reads{}
	}
	return t.reads.Get(c.Graph, expr.SQL, func() *Reads { return readsOf(c, defaultPath, t.expr(expr.SQL)) })
}

// ViewReads returns what a view's query names.
func (t *Trees) ViewReads(c *watched.Catalog, view *catalog.Relation) *Reads {
	return t.reads.Get(c.Graph, view.Query.SQL, func() *Reads { return readsOf(c, defaultPath, t.last(view.Query.SQL)) })
}

// FunctionReads returns what a function's body names.
func (t *Trees) FunctionReads(c *watched.Catalog, f *catalog.Function) *Reads {
	return t.bodyReads.Get(c.Graph, f, func() *Reads {
		var roots []*pg.Node
		add := func(sql string) {
			for _, statement := range t.all(sql) {
				roots = append(roots, statement.GetStmt())
			}
		}
		if f.Language == "sql" {
			add(f.Body)
		} else if block := t.block(f.Body); f.Language == "plpgsql" && block != nil {
			plpgsql.Walk(func(statement plpgsql.Statement) {
				for _, sql := range plpgsql.Embedded(statement) {
					add(sql.Query())
				}
			}, block)
		}
		return readsOf(c, SearchPath(f, defaultPath), roots...)
	})
}

func readsOf(c *watched.Catalog, path []string, roots ...*pg.Node) *Reads {
	reads := &Reads{}
	var ctes []string
	addRelation := func(list *[]*catalog.Relation, n *pg.RangeVar) {
		r := c.FindRelation(n.GetSchemaname(), n.GetRelname(), path)
		if r != nil && !slices.Contains(*list, r) && (n.GetSchemaname() != "" || !slices.Contains(ctes, n.GetRelname())) {
			*list = append(*list, r)
		}
	}
	sqlast.Walk(roots, func(node any) bool {
		switch n := node.(type) {
		case *pg.SubLink:
			reads.HasSubquery = true
		case *pg.SelectStmt:
			for _, cte := range n.GetWithClause().GetCtes() {
				ctes = append(ctes, cte.GetCommonTableExpr().GetCtename())
			}
		case *pg.InsertStmt:
			addRelation(&reads.Inserts, n.GetRelation())
		case *pg.RangeVar:
			addRelation(&reads.Relations, n)
		case *pg.FuncCall:
			if f := callee(c, n, path, nil); f != nil && !slices.Contains(reads.Functions, f) {
				reads.Functions = append(reads.Functions, f)
			}
		}
		return true
	})
	return reads
}

// WritesThrough returns the relation that writes to a view go to, or nil if
// Postgres cannot update the view by itself.
func (t *Trees) WritesThrough(c *watched.Catalog, view *catalog.Relation) *catalog.Relation {
	q := t.last(view.Query.SQL).GetSelectStmt()
	simple := view.Kind == catalog.View && len(q.GetFromClause()) == 1 && q.GetWithClause() == nil &&
		len(q.GetDistinctClause())+len(q.GetGroupClause()) == 0 && q.GetHavingClause() == nil &&
		q.GetLimitCount() == nil && q.GetLimitOffset() == nil && !aggregatesRows(q.GetTargetList()) &&
		!slices.ContainsFunc(sqlast.Find[*pg.FuncCall](q.GetTargetList()), func(call *pg.FuncCall) bool { return call.GetOver() != nil })
	if !simple || q.GetFromClause()[0].GetRangeVar() == nil {
		return nil
	}
	from := q.GetFromClause()[0].GetRangeVar()
	return c.FindRelation(from.GetSchemaname(), from.GetRelname(), defaultPath)
}

// Groups reports whether a view's query merges rows, by GROUP BY or an aggregate.
func (t *Trees) Groups(view *catalog.Relation) bool {
	q := t.last(view.Query.SQL).GetSelectStmt()
	return len(q.GetGroupClause()) > 0 || aggregatesRows(q.GetTargetList())
}
