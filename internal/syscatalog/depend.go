package syscatalog

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// A dependency is a row of pg_depend.
type dependency struct {
	class, refClass string
	object, ref     int64
	column          int
	kind            string
}

// pgDepend has the members of extensions, what views read, and the sequences that
// columns own. A last row stands for the other dependencies.
func (s *System) pgDepend() *sqlvalue.Table {
	var rows []dependency
	member := func(class string, oid int64, extension string) {
		if extension != "" {
			rows = append(rows, dependency{class, "pg_extension", oid, s.oidOf("extension", 0, extension), 0, "e"})
		}
	}
	for _, r := range s.allRelations() {
		member("pg_class", OID(r.ID), r.Extension)
		if r.Query != nil {
			for _, use := range r.Query.Uses {
				if _, ok := s.Object(use.Object).(relation); ok {
					rows = append(rows, dependency{"pg_rewrite", "pg_class", s.oidOf("rule", r.ID, "_RETURN"), OID(use.Object), use.Column, "n"})
				}
			}
		}
		if table, ok := s.Object(r.OwnedBy.Object).(relation); ok && r.OwnedBy.Object != 0 {
			kind := "a"
			if slices.ContainsFunc(table.Columns, func(c *catalog.Column) bool { return c.Number == r.OwnedBy.Column && c.Identity != "" }) {
				kind = "i"
			}
			rows = append(rows, dependency{"pg_class", "pg_class", OID(r.ID), OID(table.ID), r.OwnedBy.Column, kind})
		}
	}
	for _, f := range s.allFunctions() {
		member("pg_proc", OID(f.ID), f.Extension)
	}
	others := sqlvalue.Unsupported("pg_depend")
	known := func(d dependency, datum any) any {
		if d.class == "" {
			return others
		}
		return datum
	}
	t := tabulate(append(rows, dependency{kind: "n"}), []column[dependency]{
		{"classid", func(d dependency) any { return known(d, s.ClassOID(d.class)) }},
		{"objid", func(d dependency) any { return known(d, d.object) }},
		fixed[dependency]("objsubid", 0),
		{"refclassid", func(d dependency) any { return known(d, s.ClassOID(d.refClass)) }},
		{"refobjid", func(d dependency) any { return known(d, d.ref) }},
		{"refobjsubid", func(d dependency) any { return known(d, d.column) }},
		{"deptype", func(d dependency) any { return d.kind }},
	})
	t.Rows[len(rows)] = sqlvalue.Presence{Cause: others.As(sqlvalue.Guessed), Absent: true}
	return t
}
