package config

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// Patterns is a list of globs, with *, ** and {a,b}.
type Patterns []string

// Square brackets are literal, because frameworks name folders "[id]".
var escapeBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// MatchPath reports whether a pattern matches a file, or a folder above it.
func (p Patterns) MatchPath(file string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		if pattern = path.Clean(pattern); pattern == "." {
			return !strings.HasPrefix(file, "../")
		}
		return match(pattern+"/**", file) || match(pattern, file)
	})
}

// MatchObject reports whether a pattern matches a qualified name, such as
// public.plans or public.users.token. A pattern may leave out "public.".
func (p Patterns) MatchObject(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		return match(pattern, name) || match("public."+pattern, name)
	})
}

// MatchColumn is MatchObject for a column of a table.
func (p Patterns) MatchColumn(table catalog.Name, column string) bool {
	return len(p) > 0 && p.MatchObject(table.String()+"."+column)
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

// Excludes reports whether paths.exclude covers a path of the tree.
func (c *Config) Excludes(name string) bool {
	return len(c.Paths.Exclude) > 0 && c.Paths.Exclude.MatchPath(c.Relative(name))
}

// Includes reports whether a source file of the tree is to be checked.
func (c *Config) Includes(file string) bool {
	return !c.Excludes(file) && (len(c.Paths.Include) == 0 || c.Paths.Include.MatchPath(c.Relative(file)))
}
