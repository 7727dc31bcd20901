package catalog

// FindType resolves the name of a type that is not built in: an enum, a domain,
// a composite, an extension's type or a relation's row type. ID is 0 if there is none.
func (c *Catalog) FindType(schema, name string, searchPath []string) (Name, ID) {
	if schema != "" {
		searchPath = []string{schema}
	}
	for _, candidate := range searchPath {
		full := Name{candidate, name}
		if t := c.Types[full]; t != nil {
			return full, t.ID
		}
		if r := c.Relations[full]; r != nil && r.Kind != Sequence {
			return full, r.ID
		}
	}
	return Name{schema, name}, 0
}
