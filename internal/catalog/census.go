package catalog

// Census counts the project's tables and functions, and the policies on any table.
func (c *Catalog) Census() (tables, policies, functions int) {
	for _, r := range c.Relations {
		policies += len(r.Policies)
		if r.Origin == FromProject && r.IsTable() {
			tables++
		}
	}
	for _, overloads := range c.Functions {
		for _, f := range overloads {
			if f.Origin == FromProject {
				functions++
			}
		}
	}
	return tables, policies, functions
}
