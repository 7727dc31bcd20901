package matrix

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
)

// compareFunctions reports who gained or lost a function that bypasses policies.
func compareFunctions(before, after *analysis.Unit) []Change {
	old, now := definers(before), definers(after)
	var changes []Change
	for i, pair := range [][2][]callable{{now, old}, {old, now}} {
		for _, f := range pair[0] {
			if slices.ContainsFunc(pair[1], f.same) {
				continue
			}
			change := Change{
				Direction: Widened, Object: f.Name.String(), Commands: catalog.Execute.Names(), Before: "not callable", After: "callable",
				Callers: []string{f.caller.Name}, kinds: []access.CallerKind{f.caller.Kind}, extent: access.Unknown, at: f.DefinedAt,
			}
			if i == 1 {
				change.Direction, change.Before, change.After, change.at = Narrowed, change.After, change.Before, source.Span{}
			}
			if last := len(changes) - 1; last >= 0 && changes[last].Object == change.Object && changes[last].Direction == change.Direction {
				changes[last].addCaller(change)
			} else {
				changes = append(changes, change)
			}
		}
	}
	for i, c := range changes {
		changes[i].Message = fmt.Sprintf("%s %s call %s with its owner's rights", c.who(), c.can(), c.Object)
	}
	return changes
}

// A callable is a SECURITY DEFINER function that a caller can run through the API.
type callable struct {
	*catalog.Function
	caller access.Caller
}

func (c callable) same(other callable) bool {
	return c.Name == other.Name && c.caller == other.caller && c.Signature() == other.Signature()
}

func definers(unit *analysis.Unit) []callable {
	if unit == nil {
		return nil
	}
	var all []callable
	for _, f := range unit.Catalog.SortedFunctions() {
		for _, role := range unit.Access.Roles() {
			if f.Origin == catalog.FromProject && f.SecurityDefiner && !f.IsTrigger() && unit.Project.Settings.Exposes(f.Name.Schema) &&
				unit.Catalog.CanExecute(role, f) {
				all = append(all, callable{f, unit.Access.Outsider(role)})
			}
		}
	}
	return all
}
