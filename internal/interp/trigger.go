package interp

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// definingTriggers lists the functions that a write to a table may set off, and that hold DDL.
func (s *Session) definingTriggers(table catalog.Name) []*catalog.Function {
	c := s.host.Catalog()
	r := c.FindRelation(table.Schema, table.Name, s.host.SearchPath())
	if r == nil {
		return nil
	}
	var functions []*catalog.Function
	for _, t := range r.Triggers {
		for _, f := range c.Functions[t.Function] {
			if !t.Disabled && f.IsTrigger() && f.Language == "plpgsql" && s.holdsDefinition(f) && !slices.Contains(functions, f) {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

// walkTriggers leaves a doubt for the DDL in a table's triggers. They are not run, since their rows are not known.
func (s *Session) walkTriggers(table catalog.Name) {
	for _, f := range s.definingTriggers(table) {
		if s.frame.isRunning(f) {
			continue
		}
		doubt := &cause{Level: sqlvalue.Unknown, Why: "the rows that trigger function " + f.Name.String() + " is given"}
		callee := s.bind(f, nil)
		for _, name := range []string{"new", "old"} {
			callee.declare(name, nil, sqlvalue.Of(doubt))
		}
		callee.declare("tg_table_name", nil, sqlvalue.Of(table.Name))
		s.under(skipped(doubt), func() { s.invoke(callee) })
	}
}
