package bundle

import (
	"iter"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
)

// An outline is what a text search shows of a file. It may claim too much, as
// for an import in a comment, but never too little.
type outline struct {
	// directive is "client", "server" or "".
	directive string
	links     []link
	// keyNames are the words that name a service key.
	keyNames   []string
	holdsKey   bool
	callsHooks bool
}

// A link is an import or a re-export.
type link struct {
	specifier string
	// names is the text between its braces, or "" if it may take any export.
	names string
}

var directive = lazy.Compile(`\A(?:\s|//[^\n]*|/\*(?s:.*?)\*/|["']use (?:strict|no memo)["'];?)*["']use (client|server)["']`)

func (g *Graph) outlineOf(text string) (o outline) {
	if strings.Contains(text, "use client") || strings.Contains(text, "use server") {
		if m := directive.FindStringSubmatch(text); m != nil {
			o.directive = strings.Clone(m[1])
		}
	}
	o.links = linksIn(text)
	for _, marker := range append([]string{"SERVICE", "SECRET", "_KEY", "serviceRole", "ServiceRole", "ServiceKey"}, g.serviceKeys...) {
		for i := range occurrences(text, marker) {
			if word := wordAt(text, i); g.namesKey(word) && !slices.Contains(o.keyNames, word) {
				o.keyNames = append(o.keyNames, strings.Clone(word))
			}
		}
	}
	o.holdsKey = (strings.Contains(text, "eyJ") || strings.Contains(text, "sb_secret_")) && holdsKey(text)
	o.callsHooks = strings.Contains(text, "createContext")
	for i := range occurrences(text, "use") {
		o.callsHooks = o.callsHooks || isHook(text[i:])
	}
	return o
}

func (g *Graph) namesKey(name string) bool {
	return secrets.NamesServiceKey(name) || slices.Contains(g.serviceKeys, name)
}

func holdsKey(text string) bool {
	return slices.ContainsFunc(secrets.Find(text), func(s secrets.Secret) bool { return s.BypassesRLS() && s.Standing != secrets.Harmless })
}

func isHook(name string) bool {
	return len(name) > 3 && name[:3] == "use" && 'A' <= name[3] && name[3] <= 'Z'
}

func linksIn(text string) []link {
	const longest = 300
	var found []link
	for _, keyword := range []string{"from", "import", "require"} {
		for i := range occurrences(text, keyword) {
			rest := strings.TrimLeft(text[i+len(keyword):], " \t\r\n(")
			if comment, ok := strings.CutPrefix(rest, "/*"); ok {
				_, rest, _ = strings.Cut(comment[:min(longest, len(comment))], "*/")
				rest = strings.TrimSpace(rest)
			}
			if rest == "" || !strings.ContainsAny(rest[:1], "'\"`") {
				continue
			}
			if specifier, _, ok := strings.Cut(rest[1:min(longest, len(rest))], rest[:1]); ok && !strings.Contains(specifier, "\n") {
				// A slice would keep the whole file in memory.
				found = append(found, link{strings.Clone(specifier), strings.Clone(namesBefore(text[:i], keyword))})
			}
		}
	}
	return found
}

// namesBefore returns the names in `import {…}`, if a text ends with that.
func namesBefore(text, keyword string) string {
	const longest = 2000
	text, closed := strings.CutSuffix(strings.TrimSpace(text[max(0, len(text)-longest):]), "}")
	open := strings.LastIndexByte(text, '{')
	if keyword != "from" || !closed || open < 0 || strings.HasSuffix(strings.TrimSpace(text[:open]), ",") {
		return ""
	}
	return text[open+1:]
}

func occurrences(text, marker string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; marker != ""; {
			i := strings.Index(text[from:], marker)
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + len(marker)
		}
	}
}

// wordAt returns the identifier around an offset, or as much as a name could be.
func wordAt(text string, offset int) string {
	const longest = 100
	start, end := offset, offset
	for start > max(0, offset-longest) && source.IsWordByte(text, start-1) {
		start--
	}
	for end < offset+longest && source.IsWordByte(text, end) {
		end++
	}
	return text[start:end]
}
