package sqlast

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// MaxNameLength is the number of bytes to which Postgres cuts a name.
const MaxNameLength = 63

// Clip cuts a name to at most limit bytes, on a character boundary.
func Clip(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	return strings.ToValidUTF8(name[:limit], "")
}

// Identifier returns the name that a word or a quoted name stands for.
func Identifier(t sqllex.Token) (string, bool) {
	switch {
	case t.Kind == sqllex.Word:
		// Postgres folds only ASCII letters.
		return Clip(strings.Map(func(r rune) rune {
			if 'A' <= r && r <= 'Z' {
				return r + 'a' - 'A'
			}
			return r
		}, t.Text), MaxNameLength), true
	case t.Kind == sqllex.QuotedName && !t.Unterminated:
		return Clip(strings.ReplaceAll(t.Text[1:len(t.Text)-1], `""`, `"`), MaxNameLength), true
	}
	return "", false
}

// DottedName reads a name such as a."B".* at offset, and returns where it ends.
func DottedName(text string, offset int) (parts []string, end int) {
	end = offset
	for t := sqllex.Next(text, offset); ; t = sqllex.Next(text, t.End()) {
		if strings.HasPrefix(t.Text, "*") {
			return append(parts, "*"), t.Start + 1
		}
		part, ok := Identifier(t)
		if !ok {
			return parts, end
		}
		parts, end = append(parts, part), t.End()
		if t = sqllex.Next(text, end); !t.Is(".") {
			return parts, end
		}
	}
}

// StringEnd returns where the string constant at offset ends. Strings on
// following lines are part of it.
func StringEnd(text string, offset int) int {
	end := sqllex.Next(text, offset).End()
	for t := sqllex.Next(text, end); t.Kind == sqllex.String; t = sqllex.Next(text, end) {
		end = t.End()
	}
	return end
}

// ExprEnd returns where the expression at offset ends: before a comma, a
// semicolon, a bracket that it did not open, or one of the keywords in stop.
func ExprEnd(text string, offset int, stop ...string) int {
	depth, end := 0, offset
	var previous sqllex.Token
	for t := sqllex.Next(text, offset); t.Kind != sqllex.EOF; previous, t = t, sqllex.Next(text, t.End()) {
		switch {
		case t.IsAny("(", "["):
			depth++
		case depth > 0 && t.IsAny(")", "]"):
			depth--
		case depth == 0 && (t.IsAny(")", "]", ",", ";") || t.IsAny(stop...) && !previous.IsAny(".", "distinct")):
			return end
		}
		end = t.End()
	}
	return end
}

// After returns the offset of the token that follows a keyword, looking from
// offset and outside brackets. It returns the end of text if there is none.
func After(text string, offset int, keyword string) int {
	depth := 0
	var previous sqllex.Token
	for t := sqllex.Next(text, offset); t.Kind != sqllex.EOF; previous, t = t, sqllex.Next(text, t.End()) {
		switch {
		case depth == 0 && t.Is(keyword) && !previous.Is("."):
			return sqllex.Next(text, t.End()).Start
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		}
	}
	return len(text)
}
