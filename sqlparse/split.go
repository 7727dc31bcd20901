package sqlparse

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A piece is one statement, not yet parsed. At the end of the text it is empty.
type piece struct {
	Range
	next  int // where the search for the next one starts
	first sqllex.Token
	psql  bool
	rows  Range
	// suspect marks one that seems to have swallowed another, and so must be parsed.
	suspect bool
}

var copiesFromScript = lazy.Compile(`(?i)^\\copy\s[^']*\bfrom\s+stdin\b`)

// cut finds the statement that follows offset.
func cut(text string, offset int) piece {
	first := sqllex.Next(text, offset)
	p := piece{Range: Range{first.Start, first.Start}, first: first}
	if first.Is(`\`) {
		p.psql, p.End = true, lineEnd(text, first.Start)
		if p.next = p.End; copiesFromScript.MatchString(text[p.Start:p.End]) {
			p.rows, p.next = copyRows(text, p.End)
		}
		return p
	}
	var nest nesting
	var previous sqllex.Token
	isCreate, isCopy, copiesIn := first.Is("create"), first.Is("copy"), false
	for t := first; t.Kind != sqllex.EOF; previous, t = t, sqllex.Next(text, t.End()) {
		if t.Is(`\`) && strings.HasPrefix(text[t.End():], "g") {
			break // \g, \gset and \gexec end a statement as a semicolon does
		}
		p.End = t.End()
		if t.Is(";") && !nest.holdsSemicolons() {
			break
		}
		if isCreate {
			nest.track(previous, t)
		}
		copiesIn = copiesIn || isCopy && previous.Is("from") && t.Is("stdin")
		p.suspect = p.suspect || t.Unterminated || t.Kind == sqllex.Word && t.IsAny("create", "alter", "drop", "grant", "revoke")
	}
	p.next = p.End
	if copiesIn {
		p.rows, p.next = copyRows(text, p.End)
	}
	return p
}

// nesting tracks the two places where a semicolon does not end a statement.
// Other parentheses are not counted, so that one left open swallows nothing.
type nesting struct {
	isRule bool
	parens int
	blocks int // BEGIN ATOMIC, and each CASE within it
}

func (n *nesting) holdsSemicolons() bool { return n.blocks > 0 || n.isRule && n.parens > 0 }

func (n *nesting) track(previous, t sqllex.Token) {
	switch {
	case t.Is("("):
		n.parens++
	case t.Is(")"):
		n.parens--
	case t.Kind != sqllex.Word || previous.IsAny(".", "as"): // any keyword is a name there
	case t.Is("rule") && previous.IsAny("create", "replace"):
		n.isRule = true
	case t.Is("atomic") && previous.Is("begin"), n.blocks > 0 && t.Is("case"):
		n.blocks++
	case n.blocks > 0 && t.Is("end"):
		n.blocks--
	}
}

// copyRows finds the lines after a COPY statement, which end at one holding "\.".
// Spaces may follow that, or all the rest of the file would pass for rows.
func copyRows(text string, statementEnd int) (rows Range, next int) {
	start := nextLine(text, statementEnd)
	for line := start; line < len(text); line = nextLine(text, line) {
		if end := lineEnd(text, line); strings.TrimRight(text[line:end], " \t") == `\.` {
			return Range{start, line}, end
		}
	}
	return Range{start, len(text)}, len(text)
}

func lineEnd(text string, offset int) int {
	if i := strings.IndexAny(text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(text)
}

func nextLine(text string, offset int) int {
	end := lineEnd(text, offset)
	if strings.HasPrefix(text[end:], "\r\n") {
		end++
	}
	return min(end+1, len(text))
}
