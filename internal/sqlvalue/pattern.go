package sqlvalue

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

var patternFunctions = map[string]builtin{
	"regexp_match":   {2, strict, regexpMatch},
	"regexp_replace": {3, strict, regexpReplace},
	"regexp_like": {2, strict, func(a arguments) any {
		return withPattern(a.text(0), a.text(1), a.text(2), func(re *regexp.Regexp) any { return re.MatchString(a.text(0)) })
	}},
	"regexp_count": {2, strict, func(a arguments) any {
		if len(a) > 2 && a.int(2) != 1 {
			return Unsupported("regexp_count() from a start")
		}
		return withPattern(a.text(0), a.text(1), a.text(3), func(re *regexp.Regexp) any { return len(re.FindAllStringIndex(a.text(0), -1)) })
	}},
	"regexp_split_to_array": {2, strict, regexpSplit},
	// The grammar turns LIKE ... ESCAPE and SIMILAR TO into calls of these.
	"like_escape": {2, strict, func(a arguments) any {
		if a.text(1) == `\` {
			return a.text(0)
		}
		return replace(arguments{Of(strings.ReplaceAll(a.text(0), `\`, `\\`)), a[1], Of(`\`)})
	}},
	"similar_to_escape": {1, strict, func(a arguments) any {
		return "^(?:" + strings.NewReplacer(`\_`, `_`, `\%`, `%`, "%", ".*", "_", ".", ".", `\.`).Replace(a.text(0)) + ")$"
	}},
}

const (
	maxPattern = 16 << 10 // bytes
	// maxPatternParts bounds a pattern with its counted repeats written out, and
	// maxMatchWork those parts times the bytes of the text.
	maxPatternParts = 4000
	maxMatchWork    = 50_000_000
)

// A pattern has no Regexp if it is too large, or has what Go's syntax lacks: lookaround and back references.
type pattern struct {
	*regexp.Regexp
	parts int
}

// compiled keeps recent patterns, since a filter applies one to many rows.
var compiled struct {
	sync.Mutex
	patterns map[string]pattern
}

func compile(source string) pattern {
	compiled.Lock()
	defer compiled.Unlock()
	p, known := compiled.patterns[source]
	if known || len(source) > maxPattern {
		return p
	}
	if tree, err := syntax.Parse(source, syntax.Perl); err == nil {
		if p.parts = partsOf(tree); p.parts <= maxPatternParts {
			p.Regexp, _ = regexp.Compile(source) // it has just parsed
		}
	}
	if compiled.patterns == nil || len(compiled.patterns) > 100 {
		compiled.patterns = map[string]pattern{}
	}
	compiled.patterns[source] = p
	return p
}

// CompileWork measures, in steps, what a call or an operator spends on compiling a regular expression.
func CompileWork(name string, args ...Value) int {
	if len(args) < 2 || !strings.HasPrefix(name, "regexp_") && strings.Trim(name, "!*") != "~" {
		return 0
	}
	return len(args[1].Text()) / 2
}

func partsOf(tree *syntax.Regexp) int {
	parts := 1
	for _, part := range tree.Sub {
		parts += partsOf(part)
	}
	if tree.Op == syntax.OpRepeat {
		parts *= max(1, tree.Min, tree.Max)
	}
	return parts
}

// toRE2 respells the escapes of Postgres that Go's syntax has under other names.
var toRE2 = strings.NewReplacer(`\\`, `\\`, `\m`, `\b`, `\M`, `\b`, `\y`, `\b`, `\Y`, `\B`, `\Z`, `\z`, `\b`, `\x08`)

// withPattern hands use the expression that it is to apply to text.
func withPattern(text, source, flags string, use func(*regexp.Regexp) any) any {
	mode := "s" // in Postgres a dot matches a newline unless told otherwise
	if strings.ContainsAny(flags, "nm") {
		mode = "m"
	}
	if strings.Contains(flags, "i") {
		mode += "i"
	}
	p := compile("(?" + mode + ")" + toRE2.Replace(source))
	// A number in place of the flags is a start, which is not implemented either.
	if p.Regexp == nil || p.parts*len(text) > maxMatchWork || strings.Trim(flags, "cgimns") != "" {
		return Unsupported("a regular expression")
	}
	return use(p.Regexp)
}

func match(operator, text, source string) any {
	flags := ""
	if strings.HasSuffix(operator, "*") {
		flags = "i"
	}
	return withPattern(text, source, flags, func(re *regexp.Regexp) any { return re.MatchString(text) != (operator[0] == '!') })
}

func likePattern(like string) string {
	source := []byte{'^'}
	escaped := false
	for _, r := range like {
		switch {
		case escaped || !strings.ContainsRune(`\%_`, r):
			source = append(source, regexp.QuoteMeta(string(r))...)
		case r == '%':
			source = append(source, ".*"...)
		case r == '_':
			source = append(source, '.')
		}
		escaped = !escaped && r == '\\'
	}
	return string(source) + "$"
}

// matches lists the groups of each match, or the whole match if there are none.
func matches(a arguments) any {
	limit := 1
	if strings.Contains(a.text(2), "g") {
		limit = -1
	}
	return withPattern(a.text(0), a.text(1), a.text(2), func(re *regexp.Regexp) any {
		all := Array{}
		for _, groups := range re.FindAllStringSubmatch(a.text(0), limit) {
			all = append(all, Of(groups[min(1, len(groups)-1):]))
		}
		return all
	})
}

func regexpMatch(a arguments) any { return Subscript(Of(matches(a)), Of(1)) }

func regexpSplit(a arguments) any {
	return withPattern(a.text(0), a.text(1), a.text(2), func(re *regexp.Regexp) any { return re.Split(a.text(0), -1) })
}

var backReference = lazy.Compile(`\\[1-9&\\]|\$`)

func regexpReplace(a arguments) any {
	template := backReference().ReplaceAllStringFunc(a.text(2), func(escape string) string {
		switch escape {
		case "$":
			return "$$"
		case `\\`:
			return `\`
		case `\&`:
			return "${0}"
		}
		return "${" + escape[1:] + "}"
	})
	limit := 1
	if strings.Contains(a.text(3), "g") {
		limit = -1
	}
	return withPattern(a.text(0), a.text(1), a.text(3), func(re *regexp.Regexp) any {
		var result []byte
		text, copied := a.text(0), 0
		for _, found := range re.FindAllStringSubmatchIndex(text, limit) {
			if len(result)+(found[1]-found[0])*strings.Count(template, "${") > maxSize {
				return tooLarge
			}
			result = re.ExpandString(append(result, text[copied:found[0]]...), template, text, found)
			copied = found[1]
		}
		return string(result) + text[copied:]
	})
}
