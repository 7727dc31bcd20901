package replay

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

// define takes the aggregates, operators and base types among the objects that CREATE gives a list of options.
func (r *replayer) define(s *pg.DefineStmt) {
	switch s.Kind {
	case pg.ObjectType_OBJECT_AGGREGATE:
		f := r.newFunction(r.newName(sqlast.SplitName(s.Defnames)), "aggregate")
		f.Language, f.Volatility = "internal", "immutable"
		if len(s.Args) > 0 {
			r.setParameters(f, s.Args[0].GetList().GetItems())
		} else if base := sqlast.Option(s.Definition, "basetype").GetArg().GetTypeName(); base != nil {
			f.Parameters = []catalog.Parameter{{Type: r.typeOf(0, base, false), Mode: "in"}}
		}
		if state := sqlast.Option(s.Definition, "stype").GetArg().GetTypeName(); state != nil && sqlast.Option(s.Definition, "finalfunc") == nil {
			f.Returns = r.typeOf(0, state, false)
		}
		for _, option := range []string{"sfunc", "finalfunc"} {
			if steps := r.functionsIn(sqlast.Option(s.Definition, option)); len(steps) > 0 {
				f.Uses = append(f.Uses, catalog.Use{Object: steps[0].ID, Guess: len(steps) > 1})
			}
		}
		r.enterFunction(f, s.Replace)
	case pg.ObjectType_OBJECT_OPERATOR:
		_, symbol := sqlast.SplitName(s.Defnames)
		option := cmp.Or(sqlast.Option(s.Definition, "function"), sqlast.Option(s.Definition, "procedure"))
		for _, f := range r.functionsIn(option) {
			put(r, r.Operators, f.ID, symbol)
		}
	case pg.ObjectType_OBJECT_TYPE:
		if shell := r.findType(s.Defnames); shell == nil || shell.Kind != "base" {
			r.addType(r.newName(sqlast.SplitName(s.Defnames)), "base")
		}
	}
}

// functionsIn lists the overloads of the function that an option names.
func (r *replayer) functionsIn(option *pg.DefElem) []*catalog.Function {
	schema, name := sqlast.SplitName(option.GetArg().GetTypeName().GetNames())
	return r.Catalog.FindFunctions(schema, name, r.searchPath())
}

// doubtOperator marks what may go with an operator. Which one a symbol means depends on types, which replay does not work out.
func (r *replayer) doubtOperator(symbol string) {
	doubt := catalog.Doubt{At: r.at, Reason: "what uses operator " + symbol + " may be dropped with it, which is not followed", Aspects: catalog.AnyAspect}
	for _, rel := range oldestFirst(r.relations, func(rel *catalog.Relation) bool { return rel.Origin == catalog.FromProject || rel.Policies != nil }) {
		uses := rel.Query != nil && strings.Contains(rel.Query.SQL, symbol)
		eachExpr(rel, func(e *catalog.Expr, _ sqlbind.Env) { uses = uses || e != nil && strings.Contains(e.SQL, symbol) })
		if uses {
			doubt.Objects = append(doubt.Objects, rel.ID)
		}
	}
	if doubt.Objects != nil {
		r.doubt(doubt)
	}
}
