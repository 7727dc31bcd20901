package sqlvalue

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var textFunctions = map[string]builtin{
	"format":         {1, template, format},
	"concat":         {1, template, func(a arguments) any { return joinPresent(a, "") }},
	"concat_ws":      {1, template, concatWithSeparator},
	"quote_ident":    quoting(sqlast.QuoteIdent, nil),
	"quote_literal":  quoting(sqlast.QuoteLiteral, nil),
	"quote_nullable": quoting(sqlast.QuoteLiteral, "NULL"),
	"lower":          {1, strict, func(a arguments) any { return strings.ToLower(a.text(0)) }},
	"upper":          {1, strict, func(a arguments) any { return strings.ToUpper(a.text(0)) }},
	"initcap":        {1, strict, initcap},
	"length":         {1, strict, length},
	"char_length":    {1, strict, length},
	"octet_length":   {1, strict, func(a arguments) any { return len(a.text(0)) }},
	"btrim":          trimming(strings.Trim),
	"ltrim":          trimming(strings.TrimLeft),
	"rtrim":          trimming(strings.TrimRight),
	"left":           {2, strict, func(a arguments) any { return string([]rune(a.text(0))[:kept(a)]) }},
	"right":          {2, strict, func(a arguments) any { return string([]rune(a.text(0))[utf8.RuneCountInString(a.text(0))-kept(a):]) }},
	"lpad":           padding(func(text, fill string) string { return fill + text }),
	"rpad":           padding(func(text, fill string) string { return text + fill }),
	"substr":         {2, strict, substring},
	"substring":      {2, strict, substring},
	"overlay":        {3, strict, overlay},
	"strpos":         {2, strict, strpos},
	"position":       {2, strict, strpos},
	"starts_with":    {2, strict, func(a arguments) any { return strings.HasPrefix(a.text(0), a.text(1)) }},
	"replace":        {3, strict, replace},
	"translate":      {3, strict, translate},
	"split_part":     {3, strict, splitPart},
	"repeat":         {2, strict, func(a arguments) any { return repeat(a.text(0), a.int(1)) }},
	"chr":            {1, strict, func(a arguments) any { return string(rune(a.int(0))) }},
	"md5":            {1, strict, func(a arguments) any { return fmt.Sprintf("%x", md5.Sum([]byte(a.text(0)))) }},
	"reverse": {1, strict, func(a arguments) any {
		runes := []rune(a.text(0))
		slices.Reverse(runes)
		return string(runes)
	}},
}

func concatWithSeparator(a arguments) any {
	if a[0].IsNull() {
		return nil
	}
	return joinPresent(a[1:], a.text(0))
}

func joinPresent(values []Value, separator string) Value {
	var parts []string
	for _, v := range values {
		if !v.IsNull() {
			parts = append(parts, v.Text())
		}
	}
	return join(parts, separator)
}

func quoting(quote func(string) string, ifNull any) builtin {
	return builtin{1, template, func(a arguments) any {
		if a[0].IsNull() {
			return ifNull
		}
		return quote(toText(a[0]).Text())
	}}
}

func trimming(trim func(text, cutset string) string) builtin {
	return builtin{1, strict, func(a arguments) any {
		if len(a) == 1 {
			return trim(a.text(0), " ")
		}
		return trim(a.text(0), a.text(1))
	}}
}

func padding(attach func(text, fill string) string) builtin {
	return builtin{2, strict, func(a arguments) any {
		text, width, fill := []rune(a.text(0)), max(0, a.int(1)), []rune(" ")
		if len(a) > 2 {
			fill = []rune(a.text(2))
		}
		switch missing := width - len(text); {
		case missing <= 0 || len(fill) == 0:
			return string(text[:min(width, len(text))])
		case missing > maxSize:
			return tooLarge
		default:
			return attach(string(text), string(slices.Repeat(fill, missing/len(fill)+1)[:missing]))
		}
	}}
}

func length(a arguments) any { return utf8.RuneCountInString(a.text(0)) }

// kept is how many characters left() and right() keep.
func kept(a arguments) int {
	count := utf8.RuneCountInString(a.text(0))
	if n := a.int(1); n < 0 {
		return max(0, count+n)
	}
	return min(count, a.int(1))
}

func initcap(a arguments) any {
	inWord := false
	return strings.Map(func(r rune) rune {
		wasInWord := inWord
		if inWord = unicode.IsLetter(r) || unicode.IsDigit(r); wasInWord {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, a.text(0))
}

func substring(a arguments) any {
	if _, isPattern := a[1].Datum.(string); isPattern {
		return Subscript(Of(regexpMatch(a[:2])), Of(1))
	}
	runes := []rune(a.text(0))
	start, end := a.int(1)-1, len(runes)
	if len(a) > 2 {
		end = max(0, min(end, start+a.int(2)))
	}
	return string(runes[max(0, min(start, end)):end])
}

func overlay(a arguments) any {
	runes, count := []rune(a.text(0)), utf8.RuneCountInString(a.text(1))
	if len(a) > 3 {
		count = a.int(3)
	}
	clamp := func(i int) int { return max(0, min(i, len(runes))) }
	return string(runes[:clamp(a.int(2)-1)]) + a.text(1) + string(runes[clamp(a.int(2)-1+count):])
}

func strpos(a arguments) any {
	before, _, found := strings.Cut(a.text(0), a.text(1))
	if !found {
		return 0
	}
	return utf8.RuneCountInString(before) + 1
}

func replace(a arguments) any {
	if a.text(1) == "" {
		return a.text(0)
	}
	return join(strings.Split(a.text(0), a.text(1)), a.text(2))
}

func translate(a arguments) any {
	from, to := []rune(a.text(1)), []rune(a.text(2))
	mapping := map[rune]rune{}
	for i, r := range slices.Backward(from) {
		if mapping[r] = -1; i < len(to) {
			mapping[r] = to[i]
		}
	}
	return strings.Map(func(r rune) rune {
		if mapped, ok := mapping[r]; ok {
			return mapped
		}
		return r
	}, a.text(0))
}

func splitPart(a arguments) any {
	text, separator, n := a.text(0), a.text(1), a.int(2)
	if separator == "" {
		separator = "\x00" // no text holds it
	}
	if n < 0 {
		n += strings.Count(text, separator) + 2
	}
	for part := range strings.SplitSeq(text, separator) {
		if n--; n == 0 {
			return part
		}
	}
	return ""
}

func repeat(text string, count int) any {
	if count*len(text) > maxSize {
		return tooLarge
	}
	return strings.Repeat(text, max(0, count))
}
