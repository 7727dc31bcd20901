package usage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

// An Object is a relation, a column or a function. It need not exist: code may
// still use one that was dropped, or one that no migration made.
type Object struct {
	Kind   reference.Kind
	Name   catalog.Name
	Column string
}

func objectOf(ref reference.Ref) Object { return Object{ref.Kind, ref.Name, ref.Column} }

// String returns the qualified name, with () after a function's.
func (o Object) String() string {
	switch o.Kind {
	case reference.Column:
		return o.Name.String() + "." + o.Column
	case reference.Function:
		return o.Name.String() + "()"
	}
	return o.Name.String()
}

// isCalled reports whether a name that a user gave can mean the object. The
// schema may be left out, and so may a column's table and a function's brackets.
func (o Object) isCalled(name string, anyCase bool) bool {
	full, end := "."+o.String(), "."+name
	if anyCase {
		full, end = strings.ToLower(full), strings.ToLower(end)
	}
	return strings.HasSuffix(full, end) || strings.HasSuffix(full, end+"()")
}

// Find returns the object that a name means: "notes", "app.notes", "notes.body"
// or "search()". With kinds it considers only those. An error suggests the
// nearest names, or lists the choices.
func (x *Index) Find(name string, kinds ...reference.Kind) (Object, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), `"`, "")
	if base, _, hasArguments := strings.Cut(name, "("); hasArguments {
		name = base + "()"
	}
	ranks := x.rankedObjects()
	wanted := lists.Filter(slices.Collect(maps.Keys(ranks)), func(o Object) bool { return len(kinds) == 0 || slices.Contains(kinds, o.Kind) })
	order := func(a, b Object) int {
		isColumn := func(o Object) int { return oneIf(o.Kind == reference.Column) }
		return cmp.Or(isColumn(a)-isColumn(b), ranks[a]-ranks[b], cmp.Compare(a.Kind, b.Kind))
	}
	found := called(name, wanted)
	if len(found) == 0 {
		return Object{}, x.notAmong(name, wanted, ranks)
	}
	best := slices.MinFunc(found, order)
	var choices []string
	for _, o := range found {
		if order(o, best) == 0 {
			choices = append(choices, o.String())
		}
	}
	if slices.Sort(choices); len(choices) > 1 {
		return Object{}, fmt.Errorf("%q could be %s; say which", name, strings.Join(choices, ", "))
	}
	return best, nil
}

// called lists the objects that a name can mean. Case counts only if it tells them apart.
func called(name string, objects []Object) []Object {
	if exact := lists.Filter(objects, func(o Object) bool { return o.isCalled(name, false) }); len(exact) > 0 {
		return exact
	}
	return lists.Filter(objects, func(o Object) bool { return o.isCalled(name, true) })
}

// notAmong says that a name means none of the wanted objects, and what was perhaps meant.
func (x *Index) notAmong(name string, wanted []Object, ranks map[Object]int) error {
	others := lists.Filter(called(name, slices.Collect(maps.Keys(ranks))), func(o Object) bool { return o.Kind != reference.Column })
	if len(others) == 1 {
		return fmt.Errorf("%s is a %s", others[0], x.kindOf(others[0]))
	}
	var known []string
	for _, o := range wanted {
		if ranks[o] < rankNotOurs && (o.Kind != reference.Column || strings.Contains(name, ".")) {
			known = append(known, shortName(o, name))
		}
	}
	return notFound("nothing is called", name, known)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// shortName spells an object as the user spelt the name that missed.
func shortName(o Object, like string) string {
	name := strings.TrimSuffix(o.String(), "()")
	if strings.HasPrefix(like, "public.") {
		return name
	}
	return strings.TrimPrefix(name, "public.")
}

func notFound(lead, name string, known []string) error {
	if near := suggest.Nearest(name, known, 5); len(near) > 0 {
		return fmt.Errorf("%s %q; the nearest names are %s", lead, name, strings.Join(near, ", "))
	}
	if known = slices.Compact(slices.Sorted(slices.Values(known))); len(known) > 0 {
		return fmt.Errorf("%s %q; the choices are %s", lead, name, phrase.List(known, 12))
	}
	return fmt.Errorf("%s %q", lead, name)
}

// Of several objects with one name, the lowest rank is meant.
const (
	rankPublic = iota
	rankProject
	rankNotOurs
	rankMissing
)

func (x *Index) rankedObjects() map[Object]int {
	ranks := map[Object]int{}
	for _, call := range x.unit.App.Calls {
		for _, ref := range x.refsOfCall(call) {
			if ref.Column != reference.AllColumns {
				ranks[objectOf(ref)] = rankMissing
			}
		}
	}
	kinds := map[string]reference.Kind{"relation": reference.Relation, "column": reference.Column, "function": reference.Function}
	for _, r := range x.unit.Catalog.Removed {
		if kind, ok := kinds[r.Kind]; ok {
			ranks[Object{kind, r.Name, r.Column}] = rankMissing
		}
	}
	rank := func(name catalog.Name, origin catalog.Origin) int {
		if origin == catalog.FromPlatform || origin == catalog.FromExtension {
			return rankNotOurs
		}
		return rankPublic + oneIf(name.Schema != "public")
	}
	for name, r := range x.unit.Catalog.Relations {
		if r.Kind == catalog.Sequence {
			continue
		}
		ranks[Object{Name: name}] = rank(name, r.Origin)
		for _, c := range r.Columns {
			ranks[Object{reference.Column, name, c.Name}] = rank(name, r.Origin)
		}
	}
	for _, f := range x.functions {
		ranks[Object{Kind: reference.Function, Name: f.Name}] = rank(f.Name, f.Origin)
	}
	return ranks
}
