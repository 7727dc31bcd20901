// Package sqlast is the one door to PostgreSQL's parser, with the helpers that
// every reader of its trees needs.
//
// Some inputs make the C parser abort the process, past recover. Parse refuses
// them, so nothing else should call pg_query's Parse.
package sqlast

import (
	"errors"
	"strings"
	"sync"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

// ErrTooComplex refuses a statement that may be valid, but is beyond our limits.
var ErrTooComplex = errors.New("the statement is too long or too deeply nested to parse")

// A SyntaxError is Postgres's reason for refusing a text.
type SyntaxError struct {
	Message string
	Offset  int // in bytes
}

func (e *SyntaxError) Error() string { return e.Message }

// A Statement is one parsed statement.
type Statement struct {
	Node *pg.Node
	// Text is what the locations within Node count from.
	Text string
}

// Parse parses any number of statements. Its error is a *SyntaxError or ErrTooComplex.
func Parse(sql string) ([]*pg.RawStmt, error) {
	if err := Guard(sql); err != nil {
		return nil, err
	}
	result, err := parseTree(sql)
	if err == nil {
		return result.Stmts, nil
	}
	refusal, ok := errors.AsType[*parser.Error](err)
	if !ok || refusal.Message == "memory exhausted" {
		return nil, ErrTooComplex
	}
	return nil, &SyntaxError{Message: refusal.Message, Offset: byteOffset(sql, refusal.Cursorpos)}
}

func parseTree(sql string) (*pg.ParseResult, error) {
	json, err := parser.ParseToJSON(sql)
	if err != nil {
		return nil, err
	}
	// An escape can make bytes that the printer would later refuse.
	if tree, err := decodeTree(json); err == nil && utf8.ValidString(json) {
		return tree, nil
	}
	return pg.Parse(sql)
}

// ParseStatement parses exactly one statement or query.
func ParseStatement(sql string) (*pg.Node, error) {
	statements, err := Parse(sql)
	if err != nil {
		return nil, err
	}
	if len(statements) != 1 {
		return nil, &SyntaxError{Message: "expected one statement"}
	}
	return statements[0].Stmt, nil
}

// ExprPrefix is put before an expression to parse it, so the locations in the
// result of ParseExpr are greater by its length.
const ExprPrefix = "SELECT ("

// ParseExpr parses one expression.
func ParseExpr(sql string) (*pg.Node, error) {
	node, err := ParseStatement(ExprPrefix + sql + "\n)")
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		syntax.Offset = max(0, min(syntax.Offset-len(ExprPrefix), len(sql)))
	}
	if err != nil {
		return nil, err
	}
	targets := node.GetSelectStmt().GetTargetList()
	if len(targets) != 1 {
		return nil, &SyntaxError{Message: "expected one expression"}
	}
	return targets[0].GetResTarget().GetVal(), nil
}

// Deparse prints a statement or a query.
func Deparse(statement *pg.Node) (string, error) {
	if statement.GetNode() == nil {
		return "", errors.New("no statement to print")
	}
	return pg.Deparse(&pg.ParseResult{Version: treeVersion(), Stmts: []*pg.RawStmt{{Stmt: statement}}})
}

// treeVersion is what the printer demands. The library reveals it only in a parse result.
var treeVersion = sync.OnceValue(func() int32 {
	empty, _ := pg.Parse("")
	return empty.GetVersion()
})

// DeparseExpr prints an expression. It returns "" for one that cannot be printed.
func DeparseExpr(expr *pg.Node) string {
	if expr.GetNode() == nil {
		return ""
	}
	query := &pg.SelectStmt{
		TargetList:  []*pg.Node{pg.MakeResTargetNodeWithVal(expr, 0)},
		Op:          pg.SetOperation_SETOP_NONE,
		LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}
	sql, err := Deparse(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}})
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(sql, "SELECT ")
}

// byteOffset converts Postgres's cursor, which counts code points from 1.
func byteOffset(text string, cursor int) int {
	for offset := range text {
		if cursor--; cursor <= 0 {
			return offset
		}
	}
	return len(text)
}
