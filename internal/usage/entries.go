package usage

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
)

func entryName(entry *app.Entry) string { return entry.Method + " " + entry.Route }

func (x *Index) matchEntries(pattern string) ([]*app.Entry, error) {
	all := x.unit.App.Entries
	if pattern == "" {
		return all, nil
	}
	// A file's name may hold a space too.
	method, route, hasMethod := strings.Cut(pattern, " ")
	if hasMethod = hasMethod && !strings.ContainsAny(method, "/."); !hasMethod {
		route = pattern
	}
	if address, err := url.Parse(route); err == nil && address.Host != "" {
		route = cmp.Or(address.Path, "/")
	}
	file := path.Join(x.dir, route)
	var known []string
	for _, matches := range []func(*app.Entry) bool{
		func(e *app.Entry) bool { return config.Patterns{route}.MatchRoute(e.Method, e.Route) },
		func(e *app.Entry) bool { return e.At.File == file },
		func(e *app.Entry) bool { return servesPath(e.Route, route) },
		// An action's name, or an edge function's.
		func(e *app.Entry) bool {
			return strings.HasSuffix(e.Route, "#"+route) || strings.HasSuffix(e.Route, "/"+route)
		},
		func(e *app.Entry) bool { return queriesThrough(e, file) },
	} {
		var found []*app.Entry
		for _, e := range lists.Filter(all, matches) {
			if known = append(known, entryName(e)); !hasMethod || e.Method == "ANY" || strings.EqualFold(e.Method, method) {
				found = append(found, e)
			}
		}
		if len(found) > 0 {
			return found, nil
		}
	}
	if len(known) == 0 { // it is not just the method that is wrong
		known = x.entryNames(hasMethod)
	}
	return nil, notFound("no entry point matches", pattern, known)
}

func (x *Index) entryNames(withMethod bool) []string {
	var names []string
	for _, entry := range x.unit.App.Entries {
		if withMethod {
			names = append(names, entryName(entry))
		} else {
			names = append(names, entry.Route)
		}
	}
	return names
}

// queriesThrough reports whether a file lies on the way from an entry point to one of its calls.
func queriesThrough(entry *app.Entry, file string) bool {
	return slices.ContainsFunc(entry.Uses, func(use *app.Use) bool {
		return use.Call.At.File == file || slices.ContainsFunc(use.Path, func(step finding.Place) bool { return step.At.File == file })
	})
}

// servesPath reports whether a URL's path fits a route with parameters, in any
// framework's notation.
func servesPath(route, request string) bool {
	if request, _, _ = strings.Cut(request, "?"); !strings.HasPrefix(request, "/") {
		return false
	}
	want, got := strings.Split(strings.Trim(route, "/"), "/"), strings.Split(strings.Trim(request, "/"), "/")
	for i, segment := range want {
		if strings.Contains(segment, "...") || strings.HasPrefix(segment, "*") || segment == "$" {
			return true
		}
		if isParameter := strings.IndexAny(segment, "[:${") == 0; i >= len(got) || !isParameter && segment != got[i] {
			return false
		}
	}
	return len(want) == len(got)
}
