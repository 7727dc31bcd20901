// Package sqllex cuts SQL into tokens by PostgreSQL's lexical rules.
//
// It never fails and allocates nothing, so it can go first over input that is
// too large, or too broken, for the parser.
package sqllex

import (
	"iter"
	"strings"
)

// A Kind is a class of token.
type Kind uint8

// The kinds of token.
const (
	EOF          Kind = iota
	Word              // a keyword or an unquoted identifier
	QuotedName        // "name"
	String            // 'text' or E'text'
	DollarString      // $tag$text$tag$
	Number
	Parameter // $1
	Operator
	Punctuation // any other single byte
	Comment
)

// A Token is a piece of the input.
type Token struct {
	Kind  Kind
	Start int
	Text  string
	// Unterminated marks a quote or comment that runs to the end of the input.
	Unterminated bool
}

// End returns the offset just past the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is that punctuation, or that keyword in any case.
func (t Token) Is(text string) bool {
	return len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

// IsAny reports whether the token Is one of texts.
func (t Token) IsAny(texts ...string) bool {
	for _, text := range texts {
		if t.Is(text) {
			return true
		}
	}
	return false
}

// Tokens yields the tokens of text, without comments.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for t := Next(text, 0); t.Kind != EOF && yield(t); {
			t = Next(text, t.End())
		}
	}
}

// Next returns the first token at or after offset. It passes over comments,
// except one that never ends.
func Next(text string, offset int) Token {
	for {
		t := NextOrComment(text, offset)
		if t.Kind != Comment || t.Unterminated {
			return t
		}
		offset = t.End()
	}
}

// NextOrComment returns the first token or comment at or after offset.
func NextOrComment(text string, offset int) Token {
	for offset < len(text) && isSpace(text[offset]) {
		offset++
	}
	if offset >= len(text) {
		return Token{Start: len(text)}
	}
	rest := text[offset:]
	kind, length := measure(rest)
	if length < 0 {
		return Token{Kind: kind, Start: offset, Text: rest, Unterminated: true}
	}
	return Token{Kind: kind, Start: offset, Text: rest[:length]}
}

// measure classifies the token that starts s. Its length is -1 if it never ends.
func measure(s string) (Kind, int) {
	switch c := s[0]; {
	case (c == 'e' || c == 'E') && strings.HasPrefix(s[1:], "'"):
		return String, escapeStringLength(s)
	case isLetter(c):
		return Word, run(s, 1, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' })
	case c == '\'':
		return String, quotedLength(s)
	case c == '"':
		return QuotedName, quotedLength(s)
	case c == '$':
		return measureDollar(s)
	case isDigit(c):
		return Number, numberLength(s)
	case strings.HasPrefix(s, "--"):
		return Comment, run(s, 2, func(c byte) bool { return c != '\n' && c != '\r' })
	case strings.HasPrefix(s, "/*"):
		return Comment, blockCommentLength(s)
	case strings.HasPrefix(s, "::"), strings.HasPrefix(s, ":="), strings.HasPrefix(s, ".."):
		return Operator, 2
	case isOperator(c):
		return Operator, operatorLength(s)
	}
	return Punctuation, 1
}

func measureDollar(s string) (Kind, int) {
	if digits := run(s, 1, isDigit); digits > 1 {
		return Parameter, digits
	}
	tagEnd := run(s, 1, func(c byte) bool { return isLetter(c) || isDigit(c) })
	if !strings.HasPrefix(s[tagEnd:], "$") {
		return Punctuation, 1
	}
	tag := s[:tagEnd+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return DollarString, -1
	}
	return DollarString, body + 2*len(tag)
}

func quotedLength(s string) int {
	for i := 1; ; i++ {
		next := strings.IndexByte(s[i:], s[0])
		if next < 0 {
			return -1
		}
		if i += next + 1; i == len(s) || s[i] != s[0] {
			return i
		}
	}
}

func escapeStringLength(s string) int {
	for i := 2; i < len(s); i++ {
		switch {
		case s[i] == '\\', strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == '\'':
			// A string on a later line continues this one, escapes and all.
			next := run(s, i+1, isSpace)
			if !strings.HasPrefix(s[next:], "'") || !strings.ContainsAny(s[i:next], "\r\n") {
				return i + 1
			}
			i = next
		}
	}
	return -1
}

// blockCommentLength honours nesting, as Postgres does and C does not.
func blockCommentLength(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func numberLength(s string) int {
	isPart := func(c byte) bool { return isDigit(c) || isLetter(c) }
	end := run(s, 1, isPart)
	if strings.HasPrefix(s[end:], ".") && !strings.HasPrefix(s[end:], "..") {
		end = run(s, end+1, isPart)
	}
	return end
}

func operatorLength(s string) int {
	end := 1
	for end < len(s) && isOperator(s[end]) && !strings.HasPrefix(s[end:], "--") && !strings.HasPrefix(s[end:], "/*") {
		end++
	}
	return end
}

func run(s string, from int, accept func(byte) bool) int {
	for from < len(s) && accept(s[from]) {
		from++
	}
	return from
}

func isSpace(c byte) bool    { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func isOperator(c byte) bool { return strings.IndexByte("+-*/<>=~!@#%^&|`?", c) >= 0 }
