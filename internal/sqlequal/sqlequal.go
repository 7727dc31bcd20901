// Package sqlequal tells whether two pieces of SQL mean the same.
//
// Postgres stores an expression as a tree and prints it afresh: it adds casts,
// qualifies columns, expands stars and rewrites IN and BETWEEN. Both sides are
// therefore brought to one form, with names resolved in their own catalogs.
// A mismatch that reprinting could explain is Unknown, never Different.
package sqlequal

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/sqlparse"
)

// A Verdict is the outcome of a comparison. A greater one is further from Same.
type Verdict uint8

// The verdicts.
const (
	Same Verdict = iota
	Unknown
	Different
)

func (v Verdict) String() string { return [...]string{"same", "unknown", "different"}[v] }

// A Meaning is SQL in the form in which it is compared.
type Meaning struct {
	sql  string
	root *term
}

// Expr returns the meaning of an expression over the columns of table, which may be nil.
func Expr(cat *catalog.Catalog, table *catalog.Relation, sql string) Meaning {
	node, err := sqlast.ParseExpr(sql)
	if err != nil {
		return Meaning{sql, opaque()}
	}
	outermost := &scope{catalog: cat}
	if table != nil {
		// A trigger's condition calls the row OLD and NEW.
		for _, name := range []string{table.Name.Name, "old", "new"} {
			outermost.add(name, columnsOf(table), table.ColumnsPartial)
		}
	}
	return Meaning{sql, outermost.expr(node)}
}

// Query returns the meaning of a view's query.
func Query(cat *catalog.Catalog, sql string) Meaning {
	return (&scope{catalog: cat}).statements(sql)
}

// Compare tells whether two meanings are the same.
func Compare(a, b Meaning) Verdict {
	if a.sql == b.sql {
		return Same
	}
	return new(comparison).terms(a.root, b.root)
}

// Implies reports whether b surely holds wherever a does, or returns every row that a does.
func Implies(a, b Meaning) bool { return a.sql == b.sql || new(comparison).implies(a.root, b.root) }

// A Body is a function and the catalog that holds it.
type Body struct {
	Catalog  *catalog.Catalog
	Function *catalog.Function
}

// CompareBodies tells whether two functions do the same, comments and layout aside.
func CompareBodies(a, b Body) Verdict {
	x, y := a.Function, b.Function
	switch {
	case x.Language != y.Language:
		return Different
	case x.Language != "sql" && x.Language != "plpgsql":
		return verdictOf(slices.Equal(strings.Fields(x.Body), strings.Fields(y.Body)))
	case slices.Equal(bodyTokens(x.Body), bodyTokens(y.Body)):
		return Same
	case x.Language == "plpgsql":
		return Different
	}
	verdict := Compare(a.meaning(), b.meaning())
	// Postgres reprints a bound body, and keeps any other as it was written.
	if x.BodyIsBound || y.BodyIsBound {
		return verdict
	}
	return verdictOf(verdict == Same)
}

func bodyTokens(body string) []string {
	tokens := sqlparse.Tokens(body)
	if last := len(tokens) - 1; last >= 0 && tokens[last] == ";" {
		return tokens[:last]
	}
	return tokens
}

func (b Body) meaning() Meaning {
	var parameters []column
	for _, p := range b.Function.Inputs() {
		parameters = append(parameters, column{p.Name, p.Type})
	}
	outermost := &scope{catalog: b.Catalog}
	outermost.add(b.Function.Name.Name, parameters, false)
	return outermost.statements(b.Function.Body)
}

func (s *scope) statements(sql string) Meaning {
	statements, err := sqlast.Parse(sql)
	if err != nil {
		return Meaning{sql, opaque()}
	}
	root := node(opStatements)
	for _, statement := range statements {
		if query := statement.Stmt.GetSelectStmt(); query != nil {
			root.args = append(root.args, s.query(query).term)
		} else {
			root.args = append(root.args, opaque())
		}
	}
	return Meaning{sql, root}
}

func verdictOf(same bool) Verdict {
	if same {
		return Same
	}
	return Different
}
