package dbtypes

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// generated returns a schema, or nil if its types were written by hand and so show nothing of a database.
func (f *File) generated(name string) *member {
	if i := slices.IndexFunc(f.schemas, func(s *member) bool { return s.name == name && s.isGenerated() }); i >= 0 {
		return f.schemas[i]
	}
	return nil
}

func (f *File) relation(name catalog.Name) *member {
	schema := f.generated(name.Schema)
	return cmp.Or(schema.get("Tables").get(name.Name), schema.get("Views").get(name.Name))
}

// HasRelation reports whether the generator saw a table or a view.
func (f *File) HasRelation(name catalog.Name) bool { return f.relation(name) != nil }

// HasColumn reports whether the generator saw a column.
func (f *File) HasColumn(name catalog.Name, column string) bool {
	return f.relation(name).get("Row").get(column) != nil
}

// HasFunction reports whether the generator saw a function that takes some arguments.
func (f *File) HasFunction(name catalog.Name, arguments []string) bool {
	return slices.ContainsFunc(f.generated(name.Schema).get("Functions").get(name.Name).all(), func(m *member) bool {
		return m.name == "Args" && !slices.ContainsFunc(arguments, func(argument string) bool { return m.get(argument) == nil })
	})
}

// Joins reports whether the generator saw a foreign key between two relations, in either direction.
func (f *File) Joins(a, b catalog.Name) bool {
	refers := func(from, to catalog.Name) bool {
		return slices.ContainsFunc(f.relation(from).get("Relationships").all(), func(m *member) bool {
			return m.name == "referencedRelation" && len(m.words) > 0 && unquote(m.words[0]) == to.Name
		})
	}
	return refers(a, b) || refers(b, a)
}
