// Package postgrest reads the strings of PostgREST's query language, and finds
// the relationships that embeds follow.
//
// Parsing never fails. A part that is not understood, such as one that the code
// fills in at run time, is left out and the rest is kept.
package postgrest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// Star is the Name of the item that selects every column.
const Star = "*"

// maxDepth is far beyond any real query. It bounds the work on a hostile one.
const maxDepth = 32

// An Item is one entry of a select string: a column, or an embed.
type Item struct {
	Name, Alias string
	// IsEmbed marks name(…). Its Name is a relation, a foreign key, a foreign
	// key's column or a function.
	IsEmbed bool
	// Hint chooses among several relationships.
	Hint string
	// Inner says that a row with nothing to embed is dropped.
	Inner bool
	Items []Item
}

// Whatever is beyond ASCII counts as a letter, as in Postgres. The patterns also compile far faster than with \pL.
const (
	wordPattern = `[\w$\x{80}-\x{10FFFF}]+`
	namePattern = `(?:"[^"]+"|` + wordPattern + `(?:-` + wordPattern + `)*)`
)

var (
	columnItem = lazy.Compile(`^(?:(` + namePattern + `):)?(` + namePattern + `)(?:->.*|::\w+)?(?:\.(?:sum|avg|min|max|count)\(\)(?:::\w+)?)?$`)
	embedItem  = lazy.Compile(`^(?:\.\.\.)?(?:(` + namePattern + `):)?(` + namePattern + `)((?:!` + namePattern + `)*)\((.*)\)$`)
	countItem  = lazy.Compile(`^(?:` + namePattern + `:)?count(?:\(\))?(?:::\w+)?$`)

	fieldPath    = lazy.Compile(`^(` + namePattern + `(?:\.` + namePattern + `)*)(?:->.*)?$`)
	relatedOrder = lazy.Compile(`^(` + namePattern + `)\((.*)\)$`)
	group        = lazy.Compile(`^(?:not\.)?(?:and|or)\((.*)\)$`)
	condition    = lazy.Compile(`^(` + namePattern + `)(?:->[^.]*)?\.(?:not\.)?(?:eq|neq|gte?|lte?|i?like|i?match|is|isdistinct|in|cs|cd|ov|sl|sr|nxl|nxr|adj|(?:pl|ph|w)?fts)[.(]`)
	anyName      = lazy.Compile(namePattern)
)

// ParseSelect reads the argument of select(). Counts, which name no column, are left out.
func ParseSelect(text string) []Item { return parseItems(withoutSpace(text), maxDepth) }

func parseItems(text string, depth int) []Item {
	var items []Item
	for _, part := range splitList(text) {
		if part == Star || part != "count" && isPlainName(part) {
			items = append(items, Item{Name: part})
		} else if name, inner, ok := cutEmbed(part); ok && depth > 0 {
			items = append(items, Item{Name: name, IsEmbed: true, Items: parseItems(inner, depth-1)})
		} else if strings.Contains(part, "count") && countItem.MatchString(part) {
			continue
		} else if m := columnItem.FindStringSubmatch(part); m != nil {
			items = append(items, Item{Alias: unquote(m[1]), Name: unquote(m[2])})
		} else if m := embedItem.FindStringSubmatch(part); m != nil && depth > 0 {
			embed := Item{Alias: unquote(m[1]), Name: unquote(m[2]), IsEmbed: true, Items: parseItems(m[4], depth-1)}
			embed.setModifiers(names(m[3]))
			items = append(items, embed)
		}
	}
	return items
}

// cutEmbed reads the commonest embed, name(…), without the patterns.
func cutEmbed(part string) (name, inner string, ok bool) {
	name, inner, _ = strings.Cut(part, "(")
	inner, ok = strings.CutSuffix(inner, ")")
	return name, inner, ok && name != "count" && isPlainName(name)
}

func (item *Item) setModifiers(modifiers []string) {
	for _, modifier := range modifiers {
		switch modifier {
		case "inner":
			item.Inner = true
		case "left":
		default:
			item.Hint = modifier
		}
	}
}

// FindEmbed returns the embed that a filter means by a name, or nil.
func FindEmbed(items []Item, name string) *Item {
	i := slices.IndexFunc(items, func(item Item) bool { return item.IsEmbed && item.Alias == name })
	if i < 0 {
		i = slices.IndexFunc(items, func(item Item) bool { return item.IsEmbed && item.Name == name })
	}
	if i < 0 {
		return nil
	}
	return &items[i]
}

// ParseField reads what a filter or an order names: the embeds that lead to a
// column, then the column. A JSON path after it is dropped. It returns nil for
// anything else.
func ParseField(text string) []string {
	if text = strings.TrimSpace(text); isPlainName(text) {
		return []string{text}
	}
	if m := relatedOrder.FindStringSubmatch(text); m != nil {
		text = m[1] + "." + m[2]
	}
	m := fieldPath.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	return names(m[1])
}

// ParseConditions lists the columns that the argument of or() tests.
func ParseConditions(text string) []string { return parseConditions(text, maxDepth) }

func parseConditions(text string, depth int) []string {
	var columns []string
	for _, part := range splitList(text) {
		part = strings.Join(strings.Fields(part), " ")
		if m := group.FindStringSubmatch(part); m != nil && depth > 0 {
			columns = append(columns, parseConditions(m[1], depth-1)...)
		} else if m := condition.FindStringSubmatch(part); m != nil {
			columns = append(columns, unquote(m[1]))
		}
	}
	return columns
}

// splitList splits at the commas that are outside brackets and quotes.
func splitList(text string) []string {
	var parts []string
	depth, start, quoted := 0, 0, false
	for i, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		case r == ',' && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// withoutSpace drops white space outside quotes, as supabase-js does.
func withoutSpace(text string) string {
	quoted := false
	return strings.Map(func(r rune) rune {
		quoted = quoted != (r == '"')
		if !quoted && unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}

// isPlainName spares most names the patterns, which are far slower.
func isPlainName(text string) bool {
	for i := range len(text) {
		if !source.IsWordByte(text, i) {
			return false
		}
	}
	return text != ""
}

func names(text string) []string {
	found := anyName().FindAllString(text, -1)
	for i, name := range found {
		found[i] = unquote(name)
	}
	return found
}

func unquote(name string) string { return strings.Trim(name, `"`) }
