package rules

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bundle"
	"github.com/rlsvet/rlsvet/internal/bypass"
	"github.com/rlsvet/rlsvet/internal/reference"
)

// The models that several rules ask, beyond those of the unit.

func referenceBinder(p *Pass) *reference.Binder {
	return shared(p, func(p *Pass) *reference.Binder { return reference.NewBinder(p.Tree, p.SQL) })
}

// brokenReferences is empty when there is no schema to compare the code with.
func brokenReferences(p *Pass) []reference.Broken {
	return shared(p, func(p *Pass) []reference.Broken {
		if !p.SchemaKnown() {
			return nil
		}
		binder := referenceBinder(p)
		return binder.Broken(p.App.Calls, unclearedCalls(p, "calls whose names exist", binder.IsSound))
	})
}

func browserBundle(p *Pass) *bundle.Analysis {
	return shared(p, func(p *Pass) *bundle.Analysis { return bundle.New(p.Imports()) })
}

func bypassJudge(p *Pass) *bypass.Judge {
	return &bypass.Judge{Tree: p.Tree, Catalog: p.Catalog, Access: p.Access, SQL: p.SQL, PublicFunctions: p.Project.Config.Public.Functions}
}

// checkedEntries leaves out the routes that the config declares public.
func checkedEntries(p *Pass) []*app.Entry {
	return slices.DeleteFunc(slices.Clone(p.App.Entries), func(e *app.Entry) bool {
		return p.Project.Config.Public.Routes.MatchRoute(e.Method, e.Route)
	})
}
