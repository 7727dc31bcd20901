// Package lazy puts off compiling a regular expression until it is used, and
// matches no name twice. Compiling them all at start-up would take a third of a
// hook's shortest run, and the rules ask about the same few names for every call.
package lazy

import (
	"regexp"
	"sync"
)

// A Regexp compiles its pattern when it is first called.
type Regexp func() *Compiled

// A Compiled pattern is safe for concurrent use.
type Compiled struct {
	*regexp.Regexp
	matches func(string) bool
}

// Compile takes a pattern that is known to be valid.
func Compile(pattern string) Regexp {
	return sync.OnceValue(func() *Compiled {
		compiled := regexp.MustCompile(pattern)
		return &Compiled{compiled, Remember(compiled.MatchString)}
	})
}

// MatchString reports whether text holds a match.
func (r Regexp) MatchString(text string) bool { return r().matches(text) }

// FindStringSubmatch returns the first match and its groups, or nil.
func (r Regexp) FindStringSubmatch(text string) []string { return r().FindStringSubmatch(text) }
