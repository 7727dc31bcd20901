package postgrest

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// A Schema is what PostgREST derives from a catalog. It is safe for concurrent use.
type Schema struct {
	catalog *catalog.Catalog
	// keys holds each foreign key under both of the tables that it joins.
	keys map[catalog.Name][]foreignKey
}

type foreignKey struct {
	*catalog.Constraint
	table catalog.Name
}

// other returns the table at the far end of the key.
func (k foreignKey) other(near catalog.Name) catalog.Name {
	if k.table == near {
		return k.References
	}
	return k.table
}

// isCalled reports whether a name is the key's, or that of its only column.
func (k foreignKey) isCalled(name string) bool {
	return k.Name == name || slices.Equal(k.Columns, []string{name})
}

// NewSchema indexes the relationships of a catalog.
func NewSchema(c *catalog.Catalog) *Schema {
	s := &Schema{catalog: c, keys: map[catalog.Name][]foreignKey{}}
	for _, table := range c.SortedRelations() {
		for _, constraint := range table.Constraints {
			if constraint.Kind == catalog.ForeignKey {
				key := foreignKey{constraint, table.Name}
				s.keys[table.Name] = append(s.keys[table.Name], key)
				s.keys[key.References] = append(s.keys[key.References], key)
			}
		}
	}
	return s
}

// An Embedding is what an embed leads to.
type Embedding struct {
	// Target is nil when nothing of that name is known.
	Target *catalog.Relation
	// Unrelated says that no foreign key fits, so PostgREST answers PGRST200.
	Unrelated bool
}

// Embed resolves an embed in a select on a relation.
func (s *Schema) Embed(from *catalog.Relation, embed Item) Embedding {
	if f := Computed(s.catalog, from, embed.Name); f != nil {
		return Embedding{Target: rowType(s.catalog, f.Returns)}
	}
	target := s.catalog.Relations[catalog.Name{Schema: from.Name.Schema, Name: embed.Name}]
	if target != nil && s.related(from.Name, target.Name, embed.Hint) {
		return Embedding{Target: target}
	}
	for _, key := range s.keys[from.Name] {
		// Relationships do not leave the schema, so auth.users cannot be embedded.
		if far := key.other(from.Name); key.isCalled(embed.Name) && far.Schema == from.Name.Schema && (key.table == from.Name || key.Name == embed.Name) {
			return Embedding{Target: s.catalog.Relations[far]}
		}
	}
	return Embedding{Target: target, Unrelated: showsKeys(from) && (target == nil || showsKeys(target))}
}

// showsKeys reports whether a relation's relationships can be told from its
// constraints. A view has those of the columns that it passes on.
func showsKeys(r *catalog.Relation) bool {
	return r.IsTable() && r.Origin == catalog.FromProject && !r.ColumnsPartial
}

// related reports whether a foreign key or a junction table joins two tables.
func (s *Schema) related(from, to catalog.Name, hint string) bool {
	return slices.ContainsFunc(s.keys[from], func(key foreignKey) bool {
		if key.other(from) == to && (hint == "" || key.isCalled(hint) || slices.Equal(key.RefColumns, []string{hint})) {
			return true
		}
		return key.table != from && (hint == "" || hint == key.table.Name) && s.isJunction(key, to)
	})
}

// isJunction reports whether the table of a key has another that refers to far,
// with both inside its primary key, as PostgREST requires.
func (s *Schema) isJunction(near foreignKey, far catalog.Name) bool {
	var primary []string
	for _, constraint := range s.catalog.Relations[near.table].Constraints {
		if constraint.Kind == catalog.PrimaryKey {
			primary = constraint.Columns
		}
	}
	outside := func(column string) bool { return !slices.Contains(primary, column) }
	return slices.ContainsFunc(s.keys[near.table], func(key foreignKey) bool {
		return key != near && key.table == near.table && key.References == far && !slices.ContainsFunc(slices.Concat(near.Columns, key.Columns), outside)
	})
}

// Computed returns the function that serves as a column or a relationship of a
// relation, by taking its row, or nil.
func Computed(in catalog.Finder, of *catalog.Relation, name string) *catalog.Function {
	for _, f := range in.FindFunctions("", name, []string{of.Name.Schema, "public", "extensions"}) {
		if inputs := f.Inputs(); len(inputs) > 0 && rowType(in, inputs[0].Type) == of {
			return f
		}
	}
	return nil
}

// rowType returns the relation whose rows have a type, or nil.
func rowType(in catalog.Finder, typeName string) *catalog.Relation {
	schema, name, _ := strings.Cut(typeName, ".")
	return in.FindRelation(unquote(schema), unquote(name), nil)
}

// Callable returns the overloads that /rpc/name can run.
func (s *Schema) Callable(name catalog.Name) []*catalog.Function {
	return slices.DeleteFunc(slices.Clone(s.catalog.Functions[name]), func(f *catalog.Function) bool {
		return f.Kind != "function" || f.IsTrigger()
	})
}

// Mismatch compares the names of a call's arguments with a function's. PostgREST
// picks an overload by these alone. With partial set, there may be more arguments.
func Mismatch(f *catalog.Function, arguments []string, partial bool) (unknown, missing []string) {
	inputs := f.Inputs()
	// A lone unnamed parameter takes the whole request body.
	if len(inputs) == 1 && inputs[0].Name == "" && slices.Contains([]string{"json", "jsonb", "text", "xml", "bytea"}, inputs[0].Type) {
		return nil, nil
	}
	for _, argument := range arguments {
		if !slices.ContainsFunc(inputs, func(p catalog.Parameter) bool { return p.Name == argument }) {
			unknown = append(unknown, argument)
		}
	}
	for _, p := range inputs {
		if !partial && p.Default == "" && !slices.Contains(arguments, p.Name) {
			missing = append(missing, p.Name)
		}
	}
	return unknown, missing
}
