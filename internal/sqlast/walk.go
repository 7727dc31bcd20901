package sqlast

import (
	"reflect"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Walk calls visit for root and everything below it, parents first, and goes
// into a node only if visit returns true.
//
// Root is a *pg.Node, a []*pg.Node or a bare node such as a *pg.SelectStmt.
// Visit always gets the bare node: *pg.ColumnRef, *pg.RangeVar, *pg.TypeName.
func Walk(root any, visit func(node any) bool) {
	switch root := root.(type) {
	case nil:
	case *pg.Node:
		Walk(Unwrap(root), visit)
	case []*pg.Node:
		for _, node := range root {
			Walk(Unwrap(node), visit)
		}
	default:
		if !reflect.ValueOf(root).IsNil() && visit(root) {
			walkChildren(root, visit)
		}
	}
}

// walkChildren walks what lies below a bare node.
func walkChildren(node any, visit func(node any) bool) {
	EachChild(node, func(child any) { Walk(child, visit) })
}

// EachChild calls visit for each direct child of a bare node, as the tree holds
// it: a *pg.Node, or a bare node.
func EachChild(node any, visit func(child any)) {
	switch node.(type) {
	case *pg.String, *pg.A_Const:
		return
	}
	value := reflect.ValueOf(node).Elem()
	for _, index := range childFields(value.Type()) {
		switch field := value.Field(index); {
		case field.IsNil():
		case field.Kind() == reflect.Slice:
			for _, child := range *field.Addr().Interface().(*[]*pg.Node) {
				visit(child)
			}
		default:
			visit(field.Interface())
		}
	}
}

// Unwrap returns the bare node that a *pg.Node holds, or nil.
func Unwrap(node *pg.Node) any {
	if node.GetNode() == nil {
		return nil
	}
	return reflect.ValueOf(node.Node).Elem().Field(0).Interface()
}

// Find lists the nodes of one type at or below root.
func Find[T any](root any) []T {
	var found []T
	Walk(root, func(node any) bool {
		if match, ok := node.(T); ok {
			found = append(found, match)
		}
		return true
	})
	return found
}

var childFieldCache sync.Map // reflect.Type to []int

func childFields(node reflect.Type) []int {
	if cached, ok := childFieldCache.Load(node); ok {
		return cached.([]int)
	}
	var indexes []int
	for i := range node.NumField() {
		field := node.Field(i)
		if field.IsExported() && (field.Type.Kind() == reflect.Pointer || field.Type == reflect.TypeFor[[]*pg.Node]()) {
			indexes = append(indexes, i)
		}
	}
	childFieldCache.Store(node, indexes)
	return indexes
}
