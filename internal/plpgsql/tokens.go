package plpgsql

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// An Error is a syntax error at a byte offset in the body.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

type token struct {
	Range
	// word is the text, in lower case. Literals and quoted names keep their
	// quotes, so they never equal a keyword.
	word   string
	isName bool
}

// A parser reads tokens. After an error it sees only the end of the input, so
// the grammar needs no error checks.
type parser struct {
	body   string
	tokens []token
	next   int
	depth  int
	err    *Error
}

func scan(body string) ([]token, error) {
	scanned, err := pg.Scan(body)
	if err != nil {
		return nil, &Error{Message: err.Error()}
	}
	tokens := make([]token, 0, len(scanned.Tokens))
	for _, t := range scanned.Tokens {
		if t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT {
			continue
		}
		start := min(int(t.Start), len(body))
		at := Range{start, max(start, min(int(t.End), len(body)))}
		word := body[at.Start:at.End]
		isWord := t.KeywordKind != pg.KeywordKind_NO_KEYWORD || t.Token == pg.Token_IDENT && !strings.HasPrefix(word, `"`)
		if isWord {
			word = strings.Map(foldASCII, word)
		}
		tokens = append(tokens, token{at, word, isWord || t.Token == pg.Token_IDENT || t.Token == pg.Token_PARAM})
	}
	return tokens, nil
}

func foldASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func (p *parser) done() bool { return p.next >= len(p.tokens) }

func (p *parser) peek(ahead int) token {
	if p.next+ahead >= len(p.tokens) {
		return token{Range: Range{len(p.body), len(p.body)}}
	}
	return p.tokens[p.next+ahead]
}

func (p *parser) take() token {
	t := p.peek(0)
	p.next = min(p.next+1, len(p.tokens))
	return t
}

func (p *parser) sees(words ...string) bool { return slices.Contains(words, p.peek(0).word) }

// accept takes the next token if it is one of words.
func (p *parser) accept(words ...string) bool {
	if !p.sees(words...) {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(words ...string) {
	if !p.accept(words...) {
		p.fail(fmt.Sprintf("expected %q", words[0]))
	}
}

func (p *parser) fail(problem string) {
	if p.err == nil {
		where := "at end of input"
		if !p.done() {
			where = fmt.Sprintf("at or near %.40q", p.peek(0).word)
		}
		p.err = &Error{Offset: p.peek(0).Start, Message: "syntax error " + where + ": " + problem}
	}
	p.next = len(p.tokens)
}

func (p *parser) name() string {
	if !p.peek(0).isName {
		p.fail("expected a name")
	}
	word := p.take().word
	if len(word) > 1 && word[0] == '"' {
		return strings.ReplaceAll(word[1:len(word)-1], `""`, `"`)
	}
	return word
}

// find returns the index of the next of words outside brackets and CASE
// expressions. It stops at a semicolon or an unmatched bracket.
func (p *parser) find(words ...string) int {
	depth := 0
	for i := p.next; i < len(p.tokens); i++ {
		word := p.tokens[i].word
		if word == ";" || depth == 0 && slices.Contains(words, word) && !p.isField(i) {
			return i
		}
		switch {
		case word == "(", word == "[", word == "case" && !p.isField(i):
			depth++
		case word == ")", word == "]", word == "end" && !p.isField(i):
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return len(p.tokens)
}

// isField reports whether a token follows a dot or AS, where keywords are names.
func (p *parser) isField(i int) bool {
	return i > 0 && p.tokens[i].isName && (p.tokens[i-1].word == "." || p.tokens[i-1].word == "as")
}

// textTo takes the tokens before index end.
func (p *parser) textTo(end int) *SQL {
	if end <= p.next {
		p.fail("expected SQL")
		return &SQL{}
	}
	start := p.peek(0).Start
	p.next = end
	return &SQL{Text: p.body[start:p.tokens[end-1].End], Start: start}
}

// expression takes the tokens before one of stops, or before the semicolon.
func (p *parser) expression(stops ...string) *SQL {
	sql := p.textTo(p.find(stops...))
	sql.IsExpression = true
	return sql
}

// expressions takes a list that ends at one of stops, or at the semicolon.
func (p *parser) expressions(stops ...string) []*SQL {
	stops = append([]string{","}, stops...)
	list := []*SQL{p.expression(stops...)}
	for p.accept(",") {
		list = append(list, p.expression(stops...))
	}
	return list
}
