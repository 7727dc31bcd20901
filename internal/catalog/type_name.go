package catalog

// A Finder looks names up in a catalog.
type Finder interface {
	FindRelation(schema, name string, searchPath []string) *Relation
	FindFunctions(schema, name string, searchPath []string) []*Function
	// TypeNamed returns nil for a name that no type has. A relation's row type is none.
	TypeNamed(Name) *Type
}

// TypeNamed implements Finder.
func (c *Catalog) TypeNamed(name Name) *Type { return c.Types[name] }

// FindType resolves the name of a type that is not built in: an enum, a domain,
// a composite, an extension's type or a relation's row type. ID is 0 if there is none.
func FindType(in Finder, schema, name string, searchPath []string) (Name, ID) {
	if schema != "" {
		searchPath = []string{schema}
	}
	for _, candidate := range searchPath {
		full := Name{candidate, name}
		if t := in.TypeNamed(full); t != nil {
			return full, t.ID
		}
		if r := in.FindRelation(candidate, name, nil); r != nil && r.Kind != Sequence {
			return full, r.ID
		}
	}
	return Name{schema, name}, 0
}
