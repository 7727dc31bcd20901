package sqlparse

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// rescanFactor bounds how often recovery goes over the text again, so that a
// file with a fault on every line still takes linear time.
const rescanFactor = 16

// recover reads what it can of a statement with a syntax error. A missing
// semicolon or quote makes a statement swallow those below it, so it is ended
// where the next one seems to start.
func (r *reader) recover(s *Statement) {
	text := r.text[s.Start:s.End]
	if strings.Contains(text, "\x00") {
		s.Syntax, _ = parse(strings.ReplaceAll(text, "\x00", " ")) // Err already says why it is refused
		return
	}
	if r.rescanLeft -= len(text); r.rescanLeft < 0 {
		return
	}
	if end := r.bodyEnd(s.ErrOffset); end > 0 {
		s.End, s.Rows, r.offset = end, Range{}, end
		return
	}
	resume := resumePoint(text, s.ErrOffset-s.Start)
	if resume == 0 {
		return
	}
	r.offset = s.Start + resume
	text = strings.TrimRight(text[:resume], " \t\r\n")
	s.End, s.Rows = s.Start+len(text), Range{}
	s.Syntax, _ = parse(text) // it parses if only the semicolon was missing
	if s.ErrOffset > r.offset {
		// The parser noticed late, in text that belongs to another statement.
		s.ErrOffset = s.Start
	}
}

// closingDollars matches the end of a body, however it is quoted, and of its statement.
var closingDollars = lazy.Compile(`\$(?:\s[^;$']*)?;`)

// bodyEnd finds the end of a statement whose body opens, at offset, with $ in
// place of $$. The body's statements are not the migration's. It returns 0 for any other error.
func (r *reader) bodyEnd(offset int) int {
	text := r.text
	if !sqllex.Next(text, offset).Is("$") || !followsAs(text[:offset]) {
		return 0
	}
	body := nextLine(text, offset)
	if strings.Contains(text[offset:body], ";") {
		return 0
	}
	if match := closingDollars().FindStringIndex(text[body:]); match != nil {
		return body + match[1]
	}
	r.rescanLeft -= len(text) - body
	return 0
}

func followsAs(before string) bool {
	before = strings.TrimRight(before, " \t\r\n")
	return slices.Contains([]string{"as", "do"}, strings.ToLower(before[max(0, len(before)-2):]))
}

// resumePoint returns the offset of a statement swallowed by this one, or 0.
func resumePoint(text string, errOffset int) int {
	for t := sqllex.Next(text, 0); t.Kind != sqllex.EOF; t = sqllex.Next(text, t.End()) {
		switch {
		case t.Start == 0 && t.Kind == sqllex.Word:
		case t.Kind == sqllex.Word:
			if startsStatement(t) && startsLine(text, t.Start, t.Start == errOffset) {
				return t.Start
			}
		case t.Unterminated, t.Kind == sqllex.String, t.Kind == sqllex.QuotedName:
			// A body in quotes holds statements of its own; a stray quote is
			// known by the error that follows where it is closed.
			if !t.Unterminated && errOffset > lineEnd(text, t.End()) {
				continue
			}
			if inner := statementWithin(t.Text); inner > 0 {
				return t.Start + inner
			}
		}
	}
	return 0
}

// statementWithin finds an unindented statement below a line that ends one.
func statementWithin(text string) int {
	ended := false
	for line := 0; line < len(text); line = nextLine(text, line) {
		content := text[line:lineEnd(text, line)]
		if t := sqllex.Next(content, 0); ended && t.Start == 0 && startsStatement(t) {
			return line
		}
		content, _, _ = strings.Cut(content, "--")
		if content = strings.TrimSpace(content); content != "" {
			ended = strings.HasSuffix(content, ";")
		}
	}
	return 0
}

func startsLine(text string, offset int, mayIndent bool) bool {
	before := text[:offset]
	if mayIndent {
		before = strings.TrimRight(before, " \t")
	}
	return strings.HasSuffix(before, "\n") || strings.HasSuffix(before, "\r")
}

func startsStatement(t sqllex.Token) bool {
	return t.IsAny("create", "alter", "drop", "grant", "revoke", "comment", "do", "insert", "commit")
}
