// Package sqlparse splits a migration into statements and parses each with
// PostgreSQL's own grammar.
//
// Positions are byte offsets into the text as given. A statement that fails to
// parse is returned with its error, so one typo cannot hide the findings below it.
//
// The package reads no files and resolves no names: which table "invoices"
// means depends on earlier migrations.
package sqlparse

import (
	"errors"
	"iter"
	"strings"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// dataBudget is how many bytes of a file's INSERT, UPDATE, DELETE and MERGE
// statements are parsed. They change no schema, and seed files hold megabytes.
const dataBudget = 64 << 10

// A Range is a run of bytes in the text.
type Range struct {
	Start, End int
}

// A Statement is one statement, or one psql command. Its Range runs from its
// first token through its semicolon.
type Statement struct {
	Range
	// Syntax is nil for a psql command, for bulk data, and after most errors.
	// Where the fault is plain, as a missing semicolon is, it is set beside Err.
	Syntax *sqlast.Statement
	// Err says why the statement was refused, and ErrOffset where.
	Err       error
	ErrOffset int
	// Psql marks a backslash command.
	Psql bool
	// Rows are the lines that follow COPY ... FROM stdin, or psql's form of it.
	Rows Range
}

// Statements yields the statements of text in order. Each is parsed as it is
// asked for, so the trees of a large file need not all be in memory.
func Statements(text string) iter.Seq[Statement] {
	return func(yield func(Statement) bool) {
		r := reader{text: text, dataLeft: dataBudget, rescanLeft: rescanFactor * len(text)}
		for {
			if statement, ok := r.next(); !ok || !yield(statement) {
				return
			}
		}
	}
}

// Comments lists the comments of text with their delimiters, including those in
// dollar-quoted bodies of functions and DO blocks.
func Comments(text string) []Range {
	var comments []Range
	var previous sqllex.Token
	for t := range allTokens(text) {
		if t.Kind == sqllex.Comment {
			comments = append(comments, Range{t.Start, t.End()})
			continue
		}
		if start, body := codeBody(previous, t); body != "" {
			for inner := range allTokens(body) {
				if inner.Kind == sqllex.Comment {
					comments = append(comments, Range{start + inner.Start, start + inner.End()})
				}
			}
		}
		previous = t
	}
	return comments
}

// Tokens lists what text says, without comments, whitespace or the case of
// unquoted words, within the bodies of functions and DO blocks too. Two texts
// with equal tokens do the same.
func Tokens(text string) []string {
	var tokens []string
	add := func(t sqllex.Token) {
		switch t.Kind {
		case sqllex.Comment:
		case sqllex.Word:
			tokens = append(tokens, strings.ToLower(t.Text))
		default:
			tokens = append(tokens, strings.ReplaceAll(t.Text, "\r\n", "\n"))
		}
	}
	var previous sqllex.Token
	for t := range allTokens(text) {
		if _, body := codeBody(previous, t); body != "" {
			tokens = append(tokens, "$$")
			for inner := range allTokens(body) {
				add(inner)
			}
			tokens = append(tokens, "$$")
		} else {
			add(t)
		}
		if t.Kind != sqllex.Comment {
			previous = t
		}
	}
	return tokens
}

// codeBody returns the inside of a dollar-quoted string that holds code.
func codeBody(previous, t sqllex.Token) (start int, body string) {
	if t.Kind != sqllex.DollarString || t.Unterminated || !previous.IsAny("as", "do", "plpgsql") {
		return 0, ""
	}
	tag := strings.IndexByte(t.Text[1:], '$') + 2
	return t.Start + tag, t.Text[tag : len(t.Text)-tag]
}

// allTokens yields tokens and comments. A psql command and the rows of a COPY
// are one token each, since a quote in them opens nothing.
func allTokens(text string) iter.Seq[sqllex.Token] {
	verbatim := func(r Range) sqllex.Token {
		return sqllex.Token{Kind: sqllex.String, Start: r.Start, Text: strings.TrimSpace(text[r.Start:r.End])}
	}
	return func(yield func(sqllex.Token) bool) {
		for offset := 0; offset < len(text); {
			p := cut(text, offset)
			end := p.End
			if p.psql {
				end = p.Start
			}
			for t := sqllex.NextOrComment(text[:end], offset); t.Kind != sqllex.EOF; t = sqllex.NextOrComment(text[:end], t.End()) {
				if !yield(t) {
					return
				}
			}
			if p.psql && !yield(verbatim(p.Range)) || p.rows != (Range{}) && !yield(verbatim(p.rows)) {
				return
			}
			offset = p.next
		}
	}
}

type reader struct {
	text       string
	offset     int
	dataLeft   int
	rescanLeft int
}

func (r *reader) next() (Statement, bool) {
	p := cut(r.text, r.offset)
	for r.text[p.Start:p.End] == ";" {
		p = cut(r.text, p.next)
	}
	if p.Start == len(r.text) {
		return Statement{}, false
	}
	r.offset = p.next
	statement := Statement{Range: p.Range, Psql: p.psql, Rows: p.rows}
	if p.psql || r.skipsData(p) {
		return statement, true
	}
	statement.Syntax, statement.Err = parse(r.text[p.Start:p.End])
	statement.ErrOffset = p.Start
	if syntax, ok := errors.AsType[*sqlast.SyntaxError](statement.Err); ok {
		statement.ErrOffset += syntax.Offset
		r.recover(&statement)
	}
	return statement, true
}

func (r *reader) skipsData(p piece) bool {
	if !p.first.IsAny("insert", "update", "delete", "merge") || p.suspect || writesBuckets(r.text[p.Start:p.End]) {
		return false
	}
	if size := p.End - p.Start; size <= r.dataLeft {
		r.dataLeft -= size
		return false
	}
	return true
}

// writesBuckets spots the one table whose rows decide access.
func writesBuckets(statement string) bool {
	// The longest start is DELETE FROM ONLY storage . buckets.
	t := sqllex.Next(statement, 0)
	for range 5 {
		if t = sqllex.Next(statement, t.End()); t.IsAny("buckets", `"buckets"`) {
			return true
		}
	}
	return false
}

func parse(text string) (*sqlast.Statement, error) {
	node, err := sqlast.ParseStatement(text)
	if err != nil {
		return nil, err
	}
	return &sqlast.Statement{Node: node, Text: text}, nil
}
