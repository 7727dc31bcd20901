package syscatalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// spelling marks SQL that means what Postgres's would, but may not read the same.
var spelling = &sqlvalue.Cause{Level: sqlvalue.Paraphrased, Why: "how Postgres spells a definition"}

func paraphrase(text string) value { return sqlvalue.Of(text).With(spelling) }

// spell prints a stored expression much as pg_get_expr does, so that a
// migration's LIKE or replace() finds what its author saw. typ may be "".
func (s *System) spell(expr *catalog.Expr, table relation, typ string) value {
	if expr == nil {
		return value{}
	}
	key := spellingKey{expr.SQL, table.ID, typ, strings.Join(s.session.SearchPath(), ",")}
	if _, done := s.spellings[key]; !done {
		s.session.Spend(len(expr.SQL))
		s.spellings[key] = s.respell(expr.SQL, table, typ)
	}
	return s.spellings[key]
}

type spellingKey struct {
	sql       string
	table     catalog.ID
	typ, path string
}

func (s *System) respell(sql string, table relation, typ string) value {
	node, err := sqlast.ParseExpr(sql)
	if err != nil {
		return paraphrase(sql)
	}
	if constant := node.GetAConst(); constant.GetBoolval() != nil || constant.GetIval() != nil {
		text, _ := sqlast.Literal(node)
		return sqlvalue.Of(text)
	}
	sqlast.Walk(node, func(each any) bool {
		path := s.session.SearchPath()
		if r, ok := each.(*pg.RangeVar); ok && s.catalog().FindRelation("", r.Relname, path) == s.catalog().FindRelation(r.Schemaname, r.Relname, path) {
			r.Schemaname = ""
		}
		if call, ok := each.(*pg.FuncCall); ok && len(call.Funcname) == 2 && slices.Contains(path, call.Funcname[0].GetString_().GetSval()) {
			call.Funcname = call.Funcname[1:]
		}
		return true
	})
	return paraphrase(speller{s, table}.print(node, typ))
}

type speller struct {
	*System
	table relation
}

// print gives a string constant the type typ, if that is known.
func (p speller) print(node *pg.Node, typ string) string {
	switch e := sqlast.Unwrap(node).(type) {
	case *pg.A_Const:
		if text := e.GetSval(); text != nil && typ != "" {
			return sqlast.QuoteLiteral(text.Sval) + "::" + p.typeName(sqlast.WithoutModifiers(typ))
		}
	case *pg.BoolExpr:
		if e.Boolop == pg.BoolExprType_NOT_EXPR {
			return "(NOT " + p.print(e.Args[0], "") + ")"
		}
		return "(" + p.list(e.Args, " "+strings.TrimSuffix(e.Boolop.String(), "_EXPR")+" ", "") + ")"
	case *pg.NullTest:
		return "(" + p.print(e.Arg, "") + " " + strings.ReplaceAll(e.Nulltesttype.String(), "_", " ") + ")"
	case *pg.A_Expr:
		return p.operation(node, e)
	case *pg.SubLink:
		query := e.Subselect.GetSelectStmt()
		if e.SubLinkType == pg.SubLinkType_EXPR_SUBLINK && len(query.FromClause) == 0 && len(query.TargetList) == 1 && query.WhereClause == nil {
			if target := query.TargetList[0].GetResTarget(); target.Val.GetFuncCall() != nil {
				return "( SELECT " + p.print(target.Val, "") + " AS " + sqlast.QuoteIdent(sqlast.TargetName(target)) + ")"
			}
		}
		if e.SubLinkType != pg.SubLinkType_EXPR_SUBLINK {
			return "(" + sqlast.DeparseExpr(node) + ")"
		}
	case *pg.BooleanTest:
		return "(" + sqlast.DeparseExpr(node) + ")"
	}
	return sqlast.DeparseExpr(node)
}

func (p speller) list(nodes []*pg.Node, separator, typ string) string {
	texts := make([]string, len(nodes))
	for i, node := range nodes {
		texts[i] = p.print(node, typ)
	}
	return strings.Join(texts, separator)
}

func (p speller) operation(node *pg.Node, e *pg.A_Expr) string {
	_, operator := sqlast.SplitName(e.Name)
	left, typ := p.print(e.Lexpr, p.typeOf(e.Rexpr)), p.typeOf(e.Lexpr)
	switch {
	case e.Kind == pg.A_Expr_Kind_AEXPR_IN:
		quantifier := map[string]string{"=": "ANY", "<>": "ALL"}[operator]
		return "(" + left + " " + operator + " " + quantifier + " (ARRAY[" + p.list(e.Rexpr.GetList().GetItems(), ", ", typ) + "]))"
	case e.Kind != pg.A_Expr_Kind_AEXPR_OP || e.Lexpr == nil:
		return "(" + sqlast.DeparseExpr(node) + ")"
	case operator == "->" || operator == "->>":
		typ = "text"
	case !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">=", "~"}, operator):
		typ = ""
	}
	return "(" + left + " " + operator + " " + p.print(e.Rexpr, typ) + ")"
}

// typeOf knows the types of the table's columns, and the usual sources of text.
func (p speller) typeOf(node *pg.Node) string {
	name := sqlast.ExprName(node)
	_, operator := sqlast.SplitName(node.GetAExpr().GetName())
	switch {
	case node.GetColumnRef() != nil && p.table.Column(name) != nil:
		return p.table.Column(name).Type
	case operator == "->>", node.GetColumnRef() == nil && (name == "role" || name == "current_setting"):
		return "text"
	}
	return ""
}
