package replay

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// define takes the aggregates and base types among the objects that CREATE gives a list of options.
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
			schema, name := sqlast.SplitName(sqlast.Option(s.Definition, option).GetArg().GetTypeName().GetNames())
			if steps := r.Catalog.FindFunctions(schema, name, r.searchPath()); len(steps) > 0 {
				f.Uses = append(f.Uses, catalog.Use{Object: steps[0].ID, Guess: len(steps) > 1})
			}
		}
		r.enterFunction(f, s.Replace)
	case pg.ObjectType_OBJECT_TYPE:
		if shell := r.findType(s.Defnames); shell == nil || shell.Kind != "base" {
			r.addType(r.newName(sqlast.SplitName(s.Defnames)), "base")
		}
	}
}
