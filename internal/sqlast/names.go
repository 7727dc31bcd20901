package sqlast

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Strings returns the parts of a dotted name or a list of names. A star is "*".
func Strings(nodes []*pg.Node) []string {
	if len(nodes) == 0 {
		return nil
	}
	parts := make([]string, len(nodes))
	for i, node := range nodes {
		parts[i] = namePart(node)
	}
	return parts
}

// SplitName returns the last part of a dotted name and the part before it, or
// "": a function's or type's schema and name, a column's table and name.
func SplitName(nodes []*pg.Node) (qualifier, name string) {
	for _, node := range nodes {
		qualifier, name = name, namePart(node)
	}
	return qualifier, name
}

func namePart(node *pg.Node) string {
	if node.GetAStar() != nil {
		return "*"
	}
	return node.GetString_().GetSval()
}

// Uncast returns the expression beneath any casts.
func Uncast(expr *pg.Node) *pg.Node {
	for expr.GetTypeCast() != nil {
		expr = expr.GetTypeCast().Arg
	}
	return expr
}

// Literal returns the text of a string, number or boolean, whether it is a
// constant in an expression or the value of an option. NULL is not one.
func Literal(node *pg.Node) (string, bool) {
	switch value := Unwrap(node).(type) {
	case *pg.A_Const:
		return constantText(value)
	case *pg.String:
		return value.Sval, true
	case *pg.Integer:
		return strconv.Itoa(int(value.Ival)), true
	case *pg.Float:
		return value.Fval, true
	case *pg.Boolean:
		return strconv.FormatBool(value.Boolval), true
	}
	return "", false
}

func constantText(constant *pg.A_Const) (string, bool) {
	switch value := constant.Val.(type) {
	case *pg.A_Const_Sval:
		return value.Sval.GetSval(), true
	case *pg.A_Const_Ival:
		return strconv.Itoa(int(value.Ival.GetIval())), true
	case *pg.A_Const_Fval:
		return value.Fval.GetFval(), true
	case *pg.A_Const_Boolval:
		return strconv.FormatBool(value.Boolval.GetBoolval()), true
	}
	return "", false
}

// Option returns the last option of that name in a list of DefElems, or nil.
func Option(options []*pg.Node, name string) *pg.DefElem {
	var found *pg.DefElem
	for _, node := range options {
		if option := node.GetDefElem(); option.GetDefname() == name {
			found = option
		}
	}
	return found
}
