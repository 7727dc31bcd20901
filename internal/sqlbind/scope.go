package sqlbind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// maxFields is Postgres's limit on the columns of a join. It stops a chain of
// queries that each double their columns.
const maxFields = 32767

// A field is a column of something in a FROM clause.
type field struct {
	name, typ string
	// from is the item whose name qualifies it. It is nil for a column merged by USING.
	from   *item
	column *catalog.Column // if it is directly a column of from.relation
}

// A row is the columns of a FROM item or of a query.
type row struct {
	fields  []field
	partial bool
}

func (r *row) extend(fields []field, partial bool) {
	if len(r.fields)+len(fields) > maxFields {
		fields, partial = nil, true
	}
	r.fields, r.partial = append(r.fields, fields...), r.partial || partial
}

func (r *row) find(name string) *field {
	for i := range r.fields {
		if r.fields[i].name == name {
			return &r.fields[i]
		}
	}
	return nil
}

// An item is something in a FROM clause that has a name.
type item struct {
	alias    string
	relation *catalog.Relation
	row
}

func (i *item) name() string {
	if i.alias == "" && i.relation != nil {
		return i.relation.Name.Name
	}
	return i.alias
}

func relationItem(r *catalog.Relation, alias *pg.Alias) *item {
	i := &item{alias: alias.GetAliasname(), relation: r}
	i.partial = r.ColumnsPartial || r.Kind == catalog.Sequence
	i.fields = make([]field, len(r.Columns))
	for n, c := range r.Columns {
		i.fields[n] = field{name: c.Name, typ: c.Type, from: i, column: c}
	}
	i.rename(alias.GetColnames())
	return i
}

// derivedItem names the output of a subquery, a function or a join.
func derivedItem(name string, output row, alias *pg.Alias) *item {
	i := &item{alias: cmp.Or(alias.GetAliasname(), name), row: row{slices.Clone(output.fields), output.partial}}
	for n := range i.fields {
		i.fields[n].from, i.fields[n].column = i, nil
	}
	i.rename(alias.GetColnames())
	return i
}

func (i *item) rename(columns []*pg.Node) {
	for n, name := range sqlast.Strings(columns) {
		if n == len(i.fields) {
			i.fields = append(i.fields, field{from: i})
		}
		i.fields[n].name, i.fields[n].column = name, nil
	}
}

// A scope is the names that one level of a query sees.
type scope struct {
	outer *scope
	items []*item
	// row holds the columns that need no qualifier, in the order of a star.
	row
	ctes map[string]row
}

func (s *scope) add(i *item) {
	s.items = append(s.items, i)
	s.extend(i.fields, i.partial)
}

func (s *scope) item(name string) *item {
	for ; s != nil; s = s.outer {
		for _, i := range s.items {
			if i.name() == name {
				return i
			}
		}
	}
	return nil
}

func (s *scope) cte(name string) (row, bool) {
	for ; s != nil; s = s.outer {
		if output, found := s.ctes[name]; found {
			return output, true
		}
	}
	return row{}, false
}

// lookUp finds the innermost column of that name. It is unsure if the search
// meets an item whose columns are not all known.
func (s *scope) lookUp(name string) (f *field, unsure bool) {
	for ; s != nil; s = s.outer {
		if f := s.find(name); f != nil {
			return f, false
		}
		if s.partial {
			return nil, true
		}
	}
	return nil, false
}

// refTo describes a use of f from within s.
func (s *scope) refTo(f *field, location int32) ColumnRef {
	ref := ColumnRef{Location: int(location), Name: f.name, from: f.from, nested: s.outer != nil}
	if f.from != nil {
		ref.qualifiable = f.from.name() != "" && s.item(f.from.name()) == f.from
	}
	if f.column != nil {
		ref.Relation, ref.Column = f.from.relation, f.column
	}
	return ref
}

var systemColumns = []string{"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}

// column resolves a reference and returns its type.
func (b *binder) column(node *pg.ColumnRef, s *scope) string {
	qualifier, name := sqlast.SplitName(node.Fields)
	ref := ColumnRef{Location: int(node.Location), Name: name}
	var f *field
	var unsure bool
	if qualifier == "" {
		f, unsure = s.lookUp(name)
		if whole := s.item(name); f == nil && whole != nil {
			ref.from, ref.wholeRow = whole, true
		}
	} else if ref.from = s.item(qualifier); ref.from != nil {
		f, unsure, ref.wholeRow = ref.from.find(name), ref.from.partial, name == "*"
	} else {
		ref.NoTable = true
	}
	typ := ""
	switch {
	case f != nil:
		ref, typ = s.refTo(f, node.Location), f.typ
		if qualifier != "" {
			ref.from, ref.qualifiable = s.item(qualifier), true
		}
	case ref.wholeRow:
		if ref.Relation = ref.from.relation; ref.Relation != nil {
			typ = sqlast.Quoted(ref.Relation.Name)
		}
	default:
		ref.Relation = s.soleRelation(ref.from, qualifier)
		ref.Missing = !unsure && name != "*" && !slices.Contains(systemColumns, name) && !b.isRowFunction(ref.from, name) || ref.NoTable
	}
	ref.Qualifier = qualifier
	b.Columns = append(b.Columns, ref)
	return typ
}

// soleRelation returns the one relation that a column which was not found can be meant to be of.
func (s *scope) soleRelation(from *item, qualifier string) *catalog.Relation {
	switch {
	case from != nil:
		return from.relation
	case qualifier == "" && len(s.items) == 1 && (s.outer == nil || s.outer.isEmpty()):
		return s.items[0].relation
	}
	return nil
}

func (s *scope) isEmpty() bool {
	return s == nil || len(s.items) == 0 && s.outer.isEmpty()
}

// isRowFunction allows for t.f, which is another way to write f(t).
func (b *binder) isRowFunction(from *item, name string) bool {
	return from != nil && slices.ContainsFunc(b.env.Catalog.FindFunctions("", name, b.env.SearchPath), func(f *catalog.Function) bool {
		return len(f.Inputs()) > 0 && b.rowOf(f.Inputs()[0].Type).fields != nil
	})
}
