// Package lazy puts off compiling a regular expression until it is used.
// Compiling them all at start-up would take a third of a hook's shortest run.
package lazy

import (
	"regexp"
	"sync"
)

// A Regexp compiles its pattern when it is first called.
type Regexp func() *regexp.Regexp

// Compile takes a pattern that is known to be valid.
func Compile(pattern string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// MatchString reports whether text holds a match.
func (r Regexp) MatchString(text string) bool { return r().MatchString(text) }

// FindStringSubmatch returns the first match and its groups, or nil.
func (r Regexp) FindStringSubmatch(text string) []string { return r().FindStringSubmatch(text) }
