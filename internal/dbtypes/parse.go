// Package dbtypes reads the TypeScript that `supabase gen types` writes, and
// compares it with a catalog.
package dbtypes

import (
	"slices"
	"strings"
	"text/scanner"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

var declaration = lazy.Compile(`\b(?:type Database\s*=|interface Database)\s*\{`)

// A File is the Database type of one file.
type File struct {
	At      source.Span
	schemas []*member
}

// A member is a property of an object type.
type member struct {
	name string
	at   source.Span
	// members are those of every object in its type, and words the other tokens.
	members []*member
	words   []string
}

// get returns a member by name, or nil. A nil member has none.
func (m *member) get(name string) *member {
	if i := slices.IndexFunc(m.all(), func(child *member) bool { return child.name == name }); i >= 0 {
		return m.members[i]
	}
	return nil
}

func (m *member) all() []*member {
	if m == nil {
		return nil
	}
	return m.members
}

// isGenerated reports whether a schema has the generator's whole shape. One
// written by hand often lists only what the code uses.
func (m *member) isGenerated() bool {
	return m.get("Views") != nil && m.get("Functions") != nil && m.get("Enums") != nil
}

// Parse returns nil unless the text has a Database type with tables.
func Parse(path, text string) *File {
	if !strings.Contains(text, "Tables") || !strings.Contains(text, " Database") {
		return nil
	}
	place := declaration().FindStringIndex(text)
	if place == nil {
		return nil
	}
	// Go's tokens are near enough to those of a type: 'text' is one, if a faulty one.
	p := parser{path: path, text: text, offset: place[1]}
	p.scanner.Init(strings.NewReader(text[place[1]:])).Error = func(*scanner.Scanner, string) {}
	p.scanner.IsIdentRune = func(r rune, _ int) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	p.advance()
	schemas := slices.DeleteFunc(p.object(0), func(schema *member) bool { return schema.get("Tables") == nil })
	if len(schemas) == 0 {
		return nil
	}
	return &File{At: source.Span{File: path, Start: place[0], End: place[1]}, schemas: schemas}
}

type parser struct {
	scanner    scanner.Scanner
	path, text string
	// offset is where the scanner's input starts in the file.
	offset int
	// current is "" at the end of the text.
	current string
}

func (p *parser) advance() {
	p.scanner.Scan()
	p.current = p.text[p.offset+p.scanner.Offset : p.offset+p.scanner.Pos().Offset]
}

// object reads the members of an object type, up to its closing brace. Since
// the generator writes no separators, a member starts at any name before a colon.
func (p *parser) object(depth int) []*member {
	const tableDepth, maxDepth = 3, 20
	var members []*member
	last := &member{}
	for p.current != "" && p.current != "}" {
		word, start := p.current, p.offset+p.scanner.Offset
		at := source.Span{File: p.path, Start: start, End: start + len(word)}
		if p.advance(); p.current == "?" {
			p.advance()
		}
		switch {
		case word == "{" && depth < maxDepth:
			last.members = append(last.members, p.object(depth+1)...)
			p.advance()
		case p.current == ":" && word != "]":
			last = &member{name: unquote(word), at: at}
			// What a table takes repeats its row, and is most of the file.
			if depth != tableDepth || last.name != "Insert" && last.name != "Update" {
				members = append(members, last)
			}
			p.advance()
		case word != ";" && word != ",":
			last.words = append(last.words, word)
		}
	}
	return members
}

func unquote(word string) string { return strings.Trim(word, `"'`) }
