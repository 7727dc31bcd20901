package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns is a list of globs, with *, ** and {a,b}.
type Patterns []string

// Square brackets are literal, because frameworks name folders "[id]".
var escapeBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// MatchPath reports whether a pattern matches a file or route, or a folder above it.
func (p Patterns) MatchPath(path string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		return match(pattern, path) || match(strings.TrimSuffix(pattern, "/")+"/**", path)
	})
}

// MatchObject reports whether a pattern matches a qualified name, such as
// public.plans or public.users.token. A pattern may leave out "public.".
func (p Patterns) MatchObject(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		return match(pattern, name) || match("public."+pattern, name)
	})
}

// MatchRoute reports whether a pattern matches a route. A pattern may start
// with a method: "GET /api/plans".
func (p Patterns) MatchRoute(method, route string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		return match(pattern, route) || match(pattern, method+" "+route)
	})
}

func match(pattern, name string) bool {
	return doublestar.MatchUnvalidated(escapeBrackets.Replace(pattern), name)
}
