package sqlbind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

const boolean = "boolean"

// expr binds an expression and returns its type. A bare string counts as text.
func (b *binder) expr(node *pg.Node, s *scope) string {
	switch e := sqlast.Unwrap(node).(type) {
	case nil:
		return ""
	case *pg.ColumnRef:
		return b.column(e, s)
	case *pg.A_Const:
		return constantType(e)
	case *pg.TypeCast:
		b.expr(e.Arg, s)
		typ := b.typeName(e.TypeName)
		b.expect(e.Arg, typ)
		return typ
	case *pg.FuncCall:
		return b.call(e, s)
	case *pg.A_Expr:
		return b.operator(e, s)
	case *pg.SubLink:
		return b.subLink(e, s)
	case *pg.CaseExpr:
		return b.caseExpr(e, s)
	case *pg.CoalesceExpr:
		return b.alternatives(e.Args, s)
	case *pg.MinMaxExpr:
		return b.alternatives(e.Args, s)
	case *pg.List:
		return b.alternatives(e.Items, s)
	case *pg.A_ArrayExpr:
		return arrayOf(b.alternatives(e.Elements, s))
	case *pg.A_Indirection:
		return b.indirection(e, s)
	case *pg.NamedArgExpr:
		return b.expr(e.Arg, s)
	case *pg.CollateClause:
		return b.expr(e.Arg, s)
	case *pg.SQLValueFunction:
		return valueFunctionTypes[sqlast.ExprName(node)]
	case *pg.BoolExpr, *pg.NullTest, *pg.BooleanTest:
		b.within(e, s)
		return boolean
	case *pg.SelectStmt, *pg.InsertStmt, *pg.UpdateStmt, *pg.DeleteStmt, *pg.MergeStmt:
		b.query(node, s)
		return ""
	default:
		b.within(e, s)
		return ""
	}
}

var valueFunctionTypes = map[string]string{
	"current_date": "date", "current_time": "time with time zone", "localtime": "time without time zone",
	"current_timestamp": timestamptz, "localtimestamp": timestamp,
	"current_user": "name", "current_role": "name", "session_user": "name", "user": "name", "current_schema": "name",
}

// within binds the expressions below a node that has no rule of its own.
func (b *binder) within(node any, s *scope) {
	sqlast.EachChild(node, func(child any) {
		if wrapped, ok := child.(*pg.Node); ok {
			b.expr(wrapped, s)
		} else if call, ok := child.(*pg.FuncCall); ok {
			b.call(call, s)
		} else {
			b.within(child, s)
		}
	})
}

func (b *binder) exprs(nodes []*pg.Node, s *scope) []string {
	types := make([]string, len(nodes))
	for i, node := range nodes {
		types[i] = b.expr(node, s)
	}
	return types
}

// alternatives binds expressions that Postgres brings to one type.
func (b *binder) alternatives(nodes []*pg.Node, s *scope) string {
	typ, typed := "", false
	for i, each := range b.exprs(nodes, s) {
		switch {
		case isUntyped(nodes[i]):
		case typed:
			typ = commonType(typ, each)
		default:
			typ, typed = each, true
		}
	}
	if !typed {
		return "text"
	}
	for _, node := range nodes {
		b.expect(node, typ)
	}
	return typ
}

// isUntyped reports whether a constant takes its type from where it stands.
func isUntyped(node *pg.Node) bool {
	return node.GetAConst().GetSval() != nil || node.GetAConst().GetIsnull()
}

func constantType(constant *pg.A_Const) string {
	switch value := constant.Val.(type) {
	case *pg.A_Const_Ival:
		return "integer"
	case *pg.A_Const_Fval:
		if _, err := strconv.ParseInt(value.Fval.Fval, 10, 64); err == nil {
			return "bigint"
		}
		return "numeric"
	case *pg.A_Const_Boolval:
		return boolean
	case *pg.A_Const_Bsval:
		return ""
	}
	return "text"
}

func (b *binder) typeName(node *pg.TypeName) string {
	if typ := sqlast.BuiltinType(node, true); typ != "" {
		return typ
	}
	c := b.env.Catalog
	typ, id := sqlast.SpellType(c, b.env.SearchPath, node, true)
	ref := TypeRef{Node: node}
	if name, ok := sqlast.ParseTypeSpelling(typ); ok && id != 0 {
		ref.Type, ref.Relation = c.TypeNamed(name), c.FindRelation(name.Schema, name.Name, nil)
	}
	b.Types = append(b.Types, ref)
	return typ
}

// expect notes the strings in an expression that its type makes into references.
func (b *binder) expect(node *pg.Node, typ string) {
	if elements := append(node.GetAArrayExpr().GetElements(), node.GetList().GetItems()...); len(elements) > 0 {
		for _, element := range elements {
			b.expect(element, strings.TrimSuffix(typ, "[]"))
		}
		return
	}
	constant := cmp.Or(node.GetNamedArgExpr().GetArg(), node).GetAConst()
	if constant.GetSval() == nil {
		return
	}
	text, c := constant.GetSval().Sval, b.env.Catalog
	if typ == "regclass" {
		if r := c.FindRelation(b.splitRegclass(text)); r != nil {
			b.literals = append(b.literals, literal{location: int(constant.Location), relation: r})
		}
	} else if name, ok := sqlast.ParseTypeSpelling(typ); ok && c.TypeNamed(name) != nil && c.TypeNamed(name).Kind != "domain" {
		enum := c.TypeNamed(name)
		if enum.Kind == "enum" && !slices.Contains(enum.Labels, text) && !strings.Contains(text, "{") {
			b.UnknownLabels = append(b.UnknownLabels, LabelRef{enum, text})
		}
		b.literals = append(b.literals, literal{location: int(constant.Location), enum: enum, label: slices.Index(enum.Labels, text)})
	}
}

func (b *binder) splitRegclass(text string) (schema, name string, searchPath []string) {
	switch parts, _ := sqlast.DottedName(text, 0); len(parts) {
	case 1:
		return "", parts[0], b.env.SearchPath
	case 2:
		return parts[0], parts[1], nil
	}
	return "", "", nil
}

func (b *binder) operator(e *pg.A_Expr, s *scope) string {
	left, right := b.expr(e.Lexpr, s), b.expr(e.Rexpr, s)
	_, name := sqlast.SplitName(e.Name)
	if !isComparison(name) && e.Kind == pg.A_Expr_Kind_AEXPR_OP {
		return operatorType(name, left, right, e)
	}
	if e.Kind == pg.A_Expr_Kind_AEXPR_OP_ANY || e.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL {
		b.expect(e.Lexpr, strings.TrimSuffix(right, "[]"))
	} else {
		b.expect(e.Lexpr, right)
	}
	b.expect(e.Rexpr, left)
	if e.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
		return left
	}
	return boolean
}

func (b *binder) subLink(link *pg.SubLink, s *scope) string {
	b.expr(link.Testexpr, s)
	stars := len(b.stars)
	output, _ := b.query(link.Subselect, s)
	first := ""
	if len(output.fields) > 0 {
		first = output.fields[0].typ
	}
	switch link.SubLinkType {
	case pg.SubLinkType_EXPR_SUBLINK:
		return first
	case pg.SubLinkType_ARRAY_SUBLINK:
		return arrayOf(first)
	case pg.SubLinkType_EXISTS_SUBLINK:
		// What EXISTS selects means nothing, so its star is left as it is.
		for _, t := range link.Subselect.GetSelectStmt().GetTargetList() {
			own := func(st star) bool { return st.location == int(t.GetResTarget().Location) }
			b.stars = append(b.stars[:stars], slices.DeleteFunc(b.stars[stars:], own)...)
		}
	}
	return boolean
}

func (b *binder) caseExpr(e *pg.CaseExpr, s *scope) string {
	subject := b.expr(e.Arg, s)
	var results []*pg.Node
	for _, node := range e.Args {
		when := node.GetCaseWhen()
		b.expr(when.Expr, s)
		b.expect(when.Expr, subject)
		results = append(results, when.Result)
	}
	if e.Defresult != nil {
		results = append(results, e.Defresult)
	}
	return b.alternatives(results, s)
}

func (b *binder) indirection(e *pg.A_Indirection, s *scope) string {
	typ := b.expr(e.Arg, s)
	for _, step := range e.Indirection {
		if index := step.GetAIndices(); index != nil {
			b.within(index, s)
			if !index.IsSlice {
				typ = strings.TrimSuffix(typ, "[]")
			}
		} else if name := step.GetString_(); name != nil {
			columns := b.rowOf(typ)
			typ = cmp.Or(columns.find(name.Sval), &field{}).typ
		}
	}
	return typ
}
