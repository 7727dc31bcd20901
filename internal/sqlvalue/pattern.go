package sqlvalue

import (
	"regexp"
	"strings"
	"sync"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

var patternFunctions = map[string]builtin{
	"regexp_match":   {2, strict, regexpMatch},
	"regexp_replace": {3, strict, regexpReplace},
	"regexp_like": {2, strict, func(a arguments) any {
		return withPattern(a.text(1), a.text(2), func(re *regexp.Regexp) any { return re.MatchString(a.text(0)) })
	}},
	"regexp_count": {2, strict, func(a arguments) any {
		return withPattern(a.text(1), a.text(3), func(re *regexp.Regexp) any { return len(re.FindAllStringIndex(a.text(0), -1)) })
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

const maxPattern = 16 << 10

// compiled keeps recent patterns, since a filter applies one to many rows.
var compiled struct {
	sync.Mutex
	patterns map[string]*regexp.Regexp
}

// toRE2 respells the escapes of Postgres that Go's syntax has under other names.
var toRE2 = strings.NewReplacer(`\\`, `\\`, `\m`, `\b`, `\M`, `\b`, `\y`, `\b`, `\Y`, `\B`, `\Z`, `\z`, `\b`, `\x08`)

func withPattern(pattern, flags string, use func(*regexp.Regexp) any) any {
	mode := "s" // in Postgres a dot matches a newline unless told otherwise
	if strings.ContainsAny(flags, "nm") {
		mode = "m"
	}
	if strings.Contains(flags, "i") {
		mode += "i"
	}
	pattern = "(?" + mode + ")" + toRE2.Replace(pattern)
	compiled.Lock()
	re, known := compiled.patterns[pattern]
	if !known && len(pattern) <= maxPattern {
		if compiled.patterns == nil || len(compiled.patterns) > 100 {
			compiled.patterns = map[string]*regexp.Regexp{}
		}
		re, _ = regexp.Compile(pattern) // nil for lookaround and back references
		compiled.patterns[pattern] = re
	}
	compiled.Unlock()
	if re == nil || strings.ContainsAny(flags, "xq") {
		return Unsupported("a regular expression")
	}
	return use(re)
}

func match(operator, text, pattern string) any {
	flags := ""
	if strings.HasSuffix(operator, "*") {
		flags = "i"
	}
	return withPattern(pattern, flags, func(re *regexp.Regexp) any { return re.MatchString(text) != (operator[0] == '!') })
}

func likePattern(like string) string {
	pattern := []byte{'^'}
	escaped := false
	for _, r := range like {
		switch {
		case escaped || !strings.ContainsRune(`\%_`, r):
			pattern = append(pattern, regexp.QuoteMeta(string(r))...)
		case r == '%':
			pattern = append(pattern, ".*"...)
		case r == '_':
			pattern = append(pattern, '.')
		}
		escaped = !escaped && r == '\\'
	}
	return string(pattern) + "$"
}

// matches lists the groups of each match, or the whole match if there are none.
func matches(a arguments) any {
	limit := 1
	if strings.Contains(a.text(2), "g") {
		limit = -1
	}
	return withPattern(a.text(1), a.text(2), func(re *regexp.Regexp) any {
		all := Array{}
		for _, groups := range re.FindAllStringSubmatch(a.text(0), limit) {
			all = append(all, Of(groups[min(1, len(groups)-1):]))
		}
		return all
	})
}

func regexpMatch(a arguments) any { return Subscript(Of(matches(a)), Of(1)) }

func regexpSplit(a arguments) any {
	return withPattern(a.text(1), a.text(2), func(re *regexp.Regexp) any { return re.Split(a.text(0), -1) })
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
	return withPattern(a.text(1), a.text(3), func(re *regexp.Regexp) any {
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
