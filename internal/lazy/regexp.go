// Package lazy puts off compiling a regular expression until it is used, and
// matches no name twice. Compiling them all at start-up would take a third of a
// hook's shortest run, and the rules ask about the same few names for every call.
package lazy

import (
	"regexp"
	"strings"
	"sync"
)

// A Regexp compiles its pattern when it is first called.
type Regexp func() *Compiled

// A Compiled pattern is safe for concurrent use.
type Compiled struct {
	*regexp.Regexp
	mu      sync.Mutex
	matches map[string]bool
}

// Answers are remembered for texts as short as a name or a path, and all
// forgotten when there are too many.
const (
	longestName = 160
	mostNames   = 4096
)

// Compile takes a pattern that is known to be valid.
func Compile(pattern string) Regexp {
	return sync.OnceValue(func() *Compiled { return &Compiled{Regexp: regexp.MustCompile(pattern), matches: map[string]bool{}} })
}

// MatchString reports whether text holds a match.
func (r Regexp) MatchString(text string) bool {
	c := r()
	if len(text) > longestName {
		return c.MatchString(text)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	matches, known := c.matches[text]
	if !known {
		if matches = c.MatchString(text); len(c.matches) == mostNames {
			clear(c.matches)
		}
		c.matches[strings.Clone(text)] = matches // a slice would keep its whole file in memory
	}
	return matches
}

// FindStringSubmatch returns the first match and its groups, or nil.
func (r Regexp) FindStringSubmatch(text string) []string { return r().FindStringSubmatch(text) }
