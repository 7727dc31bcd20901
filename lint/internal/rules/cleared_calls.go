package rules

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/cache"
)

// unclearedCalls marks the calls that fail a test, which may depend only on a
// call's shape and on the schema. Nearly all pass, and those are not tested
// again while the schema stays the same.
func unclearedCalls(p *Pass, name string, passes func(*app.Call) bool) map[*app.Call]bool {
	store := p.Tree.Cache
	if name += " in " + p.Project.Dir; p.SchemaKey == (cache.Key{}) {
		store = nil
	}
	var earlier []app.Shape
	if !p.asksAll {
		earlier, _ = cache.Kept[[]app.Shape](store, name, p.SchemaKey)
	}
	uncleared, verdicts, cleared := map[*app.Call]bool{}, map[app.Shape]bool{}, make([]app.Shape, 0, len(p.App.Calls))
	grew := false
	for i, call := range p.App.Calls {
		shape := p.App.Shapes[i]
		_, isClear := slices.BinarySearchFunc(earlier, shape, app.Shape.Compare)
		if !isClear {
			if _, tested := verdicts[shape]; !tested {
				verdicts[shape] = passes(call)
			}
			isClear = verdicts[shape]
			grew = grew || isClear
		}
		if isClear {
			cleared = append(cleared, shape)
		} else {
			uncleared[call] = true
		}
	}
	if grew {
		slices.SortFunc(cleared, app.Shape.Compare)
		cache.Keep(store, name, p.SchemaKey, slices.Compact(cleared))
	}
	return uncleared
}
