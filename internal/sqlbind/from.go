package sqlbind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (b *binder) fromList(nodes []*pg.Node, s *scope) {
	for _, node := range nodes {
		items, columns := b.from(node, s)
		s.items = append(s.items, items...)
		s.extend(columns.fields, columns.partial)
	}
}

// from binds one entry of a FROM clause. s holds the entries to its left.
func (b *binder) from(node *pg.Node, s *scope) ([]*item, row) {
	var i *item
	switch entry := sqlast.Unwrap(node).(type) {
	case *pg.JoinExpr:
		return b.join(entry, s)
	case *pg.RangeTableSample:
		b.exprs(entry.Args, s)
		return b.from(entry.Relation, s)
	case *pg.RangeVar:
		i = b.relation(entry, s)
	case *pg.RangeSubselect:
		visible := s
		if !entry.Lateral {
			visible = &scope{outer: s.outer, ctes: s.ctes}
		}
		output, _ := b.query(entry.Subquery, visible)
		i = derivedItem("", output, entry.Alias)
	case *pg.RangeFunction:
		i = b.rangeFunction(entry, s)
	case interface{ GetAlias() *pg.Alias }: // JSON_TABLE and XMLTABLE
		b.within(entry, s)
		i = derivedItem("", row{partial: true}, entry.GetAlias())
	default:
		return nil, row{partial: true}
	}
	return []*item{i}, i.row
}

func (b *binder) relation(node *pg.RangeVar, s *scope) *item {
	if output, found := s.cte(node.Relname); found && node.Schemaname == "" {
		return derivedItem(node.Relname, output, node.Alias)
	}
	r := b.env.Catalog.FindRelation(node.Schemaname, node.Relname, b.env.SearchPath)
	if r != nil || !builtin.IsSystemRelation(node.Schemaname, node.Relname) && !slices.Contains(b.env.SearchPath, "information_schema") {
		b.Relations = append(b.Relations, RelationRef{Node: node, Relation: r})
	}
	if r == nil {
		return derivedItem(node.Relname, row{partial: true}, node.Alias)
	}
	return relationItem(r, node.Alias)
}

func (b *binder) join(join *pg.JoinExpr, s *scope) ([]*item, row) {
	leftItems, left := b.from(join.Larg, s)
	lateral := &scope{outer: s.outer, ctes: s.ctes, items: slices.Concat(s.items, leftItems)}
	lateral.extend(s.fields, s.partial)
	lateral.extend(left.fields, left.partial)
	rightItems, right := b.from(join.Rarg, lateral)

	on := &scope{outer: s.outer, ctes: s.ctes, items: slices.Concat(leftItems, rightItems)}
	shared := sqlast.Strings(join.UsingClause)
	for _, f := range left.fields {
		if join.IsNatural && right.find(f.name) != nil {
			shared = append(shared, f.name)
		}
	}
	for _, name := range shared {
		on.fields = append(on.fields, b.mergedField(name, on, left, right))
	}
	if join.JoinUsingAlias != nil {
		on.items = append(on.items, derivedItem("", on.row, join.JoinUsingAlias))
	}
	rest := slices.DeleteFunc(slices.Concat(left.fields, right.fields), func(f field) bool { return slices.Contains(shared, f.name) })
	on.extend(rest, left.partial || right.partial)
	b.expr(join.Quals, on)
	if join.Alias != nil {
		whole := derivedItem("", on.row, join.Alias)
		return []*item{whole}, whole.row
	}
	return on.items, on.row
}

func (b *binder) mergedField(name string, on *scope, sides ...row) field {
	merged := field{name: name}
	for _, side := range sides {
		if f := side.find(name); f != nil {
			ref := on.refTo(f, -1)
			ref.implied = true
			b.Columns = append(b.Columns, ref)
			merged.typ = cmp.Or(merged.typ, f.typ)
		}
	}
	return merged
}

func (b *binder) rangeFunction(entry *pg.RangeFunction, s *scope) *item {
	var output row
	name := ""
	for _, node := range entry.Functions {
		parts := node.GetList().GetItems()
		name = cmp.Or(name, sqlast.ExprName(parts[0]))
		columns := b.functionColumns(parts[0], cmp.Or(entry.Alias.GetAliasname(), name), s)
		if definitions := append(parts[1].GetList().GetItems(), entry.Coldeflist...); len(definitions) > 0 {
			columns = row{}
			for _, definition := range definitions {
				column := definition.GetColumnDef()
				columns.fields = append(columns.fields, field{name: column.Colname, typ: b.typeName(column.TypeName)})
			}
		}
		output.extend(columns.fields, columns.partial || len(entry.Functions) > 1)
	}
	if entry.Ordinality {
		output.extend([]field{{name: "ordinality", typ: "bigint"}}, false)
	}
	return derivedItem(name, output, entry.Alias)
}

// functionColumns returns what a call yields in FROM. A scalar takes the item's name.
func (b *binder) functionColumns(call *pg.Node, name string, s *scope) row {
	typ := b.expr(call, s)
	if last := len(b.Functions) - 1; last >= 0 && b.Functions[last].Node == call.GetFuncCall() && b.Functions[last].Function != nil {
		if output := outputParameters(b.Functions[last].Function); len(output.fields) > 0 {
			return output
		}
		if b.Functions[last].Function.Origin == catalog.FromProject && !strings.Contains(typ, ".") && typ != "record" {
			return row{fields: []field{{name: name, typ: typ}}}
		}
	}
	if output := b.rowOf(typ); len(output.fields) > 0 {
		return output
	}
	switch function := sqlast.ExprName(call); {
	case function == "generate_series", function == "unnest" && typ != "" && len(call.GetFuncCall().GetArgs()) == 1:
		return row{fields: []field{{name: name, typ: typ}}}
	case slices.Contains([]string{"json_each", "json_each_text", "jsonb_each", "jsonb_each_text"}, function):
		value, _, _ := strings.Cut(function, "_")
		if strings.HasSuffix(function, "_text") {
			value = "text"
		}
		return row{fields: []field{{name: "key", typ: "text"}, {name: "value", typ: value}}}
	case slices.Contains([]string{"json_object_keys", "jsonb_object_keys", "regexp_split_to_table", "string_to_table"}, function):
		return row{fields: []field{{name: name, typ: "text"}}}
	case strings.HasPrefix(function, "json") && strings.Contains(function, "_array_elements"):
		// The column is called value, and the item's name stands for it too.
		return row{fields: []field{{name: "value", typ: typ}}}
	}
	return row{partial: true}
}

func outputParameters(f *catalog.Function) row {
	var output row
	for _, p := range f.Parameters {
		if !p.IsInput() || p.Mode == "inout" {
			output.extend([]field{{name: p.Name, typ: p.Type}}, p.Name == "")
		}
	}
	return output
}

// rowOf returns the columns of a composite type or of a relation's row type.
func (b *binder) rowOf(typ string) row {
	name, ok := sqlast.ParseTypeSpelling(typ)
	if !ok || strings.HasSuffix(typ, "[]") {
		return row{partial: true}
	}
	if r := b.env.Catalog.FindRelation(name.Schema, name.Name, nil); r != nil {
		return derivedItem("", relationItem(r, nil).row, nil).row
	}
	output := row{partial: true}
	if t := b.env.Catalog.TypeNamed(name); t != nil && t.Kind == "composite" {
		output.partial = false
		for _, attribute := range t.Attributes {
			output.fields = append(output.fields, field{name: attribute.Name, typ: attribute.Type})
		}
	}
	return output
}
