package usage

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/report"
)

// A target is a relation or a function, and what is done with it.
type target struct {
	Object
	command catalog.Privilege
}

// A Reached object is one that the database goes on to use, in a function, a
// view or a trigger.
type Reached struct {
	// Location is the SQL that names it.
	report.Location
	Object    string `json:"object"`
	Kind      string `json:"kind"`
	Operation string `json:"operation"`
	// Via lists the functions, views and tables in between.
	Via []string `json:"via,omitempty"`
	// AsOwner says that a definer function or a view on the way runs as its
	// owner, so that the caller's policies do not apply.
	AsOwner bool `json:"as_owner,omitempty"`

	// path ends with the object itself.
	path []target
}

// Touches lists what calling a function leads to, nearest first.
func (x *Index) Touches(function Object) []Reached { return x.reach(target{function, catalog.Execute}) }

func (x *Index) reach(start target) []Reached {
	if found, ok := x.reaches[start]; ok {
		return found
	}
	type visit struct {
		target
		asOwner bool
	}
	found, seen := []Reached{{path: []target{start}}}, map[visit]bool{{start, false}: true}
	for i := 0; i < len(found); i++ {
		from := found[i]
		last := from.path[len(from.path)-1]
		refs, asOwner := x.next(last)
		for _, ref := range refs {
			to := visit{target{objectOf(ref), ref.Command}, from.AsOwner || asOwner}
			if ref.Kind == reference.Column || seen[to] || to.target == start || x.isBuiltIn(ref) {
				continue
			}
			seen[to] = true
			next := Reached{
				Location: x.locate(ref.At), Object: to.String(), Kind: x.kindOf(to.Object), Operation: ref.Command.String(),
				AsOwner: to.asOwner, path: append(slices.Clip(from.path), to.target),
			}
			for _, step := range from.path[1:] {
				next.Via = append(next.Via, step.String())
			}
			found = append(found, next)
		}
	}
	x.reaches[start] = found[1:]
	return found[1:]
}

// isBuiltIn spots the likes of auth.uid(), which lead nowhere.
func (x *Index) isBuiltIn(ref reference.Ref) bool {
	overloads := x.unit.Catalog.Functions[ref.Name]
	return ref.Kind == reference.Function && len(overloads) > 0 && overloads[0].Origin != catalog.FromProject
}

// next lists what a target uses directly, and says whether it does so as its owner.
func (x *Index) next(t target) (refs []reference.Ref, asOwner bool) {
	if t.Kind == reference.Function {
		for _, f := range x.unit.Catalog.Functions[t.Name] {
			refs, asOwner = append(refs, x.refsOfFunction(f)...), asOwner || f.SecurityDefiner
		}
		return refs, asOwner
	}
	r := x.unit.Catalog.Relations[t.Name]
	if r == nil {
		return nil, false
	}
	for _, trigger := range r.Triggers {
		if trigger.Events&t.command != 0 && !trigger.Disabled {
			refs = append(refs, reference.Ref{Kind: reference.Function, Name: trigger.Function, Command: catalog.Execute, At: trigger.CreatedAt})
		}
	}
	return append(refs, x.refsOfExpr(r.Query)...), r.Query != nil && !r.SecurityInvoker
}
