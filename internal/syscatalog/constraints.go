package syscatalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

type constraint = part[*catalog.Constraint]

var (
	constraintTypes = map[catalog.ConstraintKind]string{
		catalog.PrimaryKey: "p", catalog.Unique: "u", catalog.ForeignKey: "f", catalog.Check: "c", catalog.Exclusion: "x",
	}
	actionCodes = map[string]string{"no action": "a", "restrict": "r", "cascade": "c", "set null": "n", "set default": "d"}
)

func (s *System) constraints(kinds ...catalog.ConstraintKind) []constraint {
	all := partsOf(s, func(r relation) []*catalog.Constraint { return r.Constraints })
	return lists.Filter(all, func(c constraint) bool { return len(kinds) == 0 || slices.Contains(kinds, c.it.Kind) })
}

func (s *System) constraintTable(name string) *sqlvalue.Table {
	named := []column[constraint]{
		{"constraint_schema", func(c constraint) any { return c.table.Name.Schema }},
		{"constraint_name", func(c constraint) any { return c.it.Name }},
		fixed[constraint]("constraint_catalog", databaseName),
	}
	switch name {
	case "pg_constraint":
		return s.pgConstraint()
	case "information_schema.table_constraints":
		rows := s.constraints(catalog.PrimaryKey, catalog.Unique, catalog.ForeignKey, catalog.Check)
		return tabulate(rows, located("table_schema", "table_name", append(named, []column[constraint]{
			{"constraint_type", func(c constraint) any { return strings.ToUpper(string(c.it.Kind)) }},
			{"is_deferrable", func(c constraint) any { return yesNo(c.it.Deferrable) }},
		}...)))
	case "information_schema.check_constraints":
		return tabulate(s.constraints(catalog.Check), append(named, column[constraint]{
			"check_clause", func(c constraint) any { return s.spell(c.it.Check, c.table, "") },
		}))
	case "information_schema.referential_constraints":
		return tabulate(s.constraints(catalog.ForeignKey), append(named, []column[constraint]{
			{"unique_constraint_schema", func(c constraint) any { return c.it.References.Schema }},
			{"unique_constraint_name", func(c constraint) any {
				if found, ok := s.Object(c.it.RefIndex).(index); ok {
					return found.it.Name
				}
				return nil
			}},
			{"update_rule", func(c constraint) any { return strings.ToUpper(cmp.Or(c.it.OnUpdate, "no action")) }},
			{"delete_rule", func(c constraint) any { return strings.ToUpper(cmp.Or(c.it.OnDelete, "no action")) }},
		}...))
	case "information_schema.key_column_usage":
		return columnUsage(s.constraints(catalog.PrimaryKey, catalog.Unique, catalog.ForeignKey), false)
	case "information_schema.constraint_column_usage":
		return columnUsage(s.constraints(), true)
	}
	return nil
}

// constrained lists the columns of a constraint, which for a check are those that it reads.
func constrained(c constraint) []string {
	if c.it.Check == nil {
		return c.it.Columns
	}
	var names []string
	for _, each := range c.table.Columns {
		if slices.Contains(c.it.Check.Uses, catalog.Use{Object: c.table.ID, Column: each.Number}) {
			names = append(names, each.Name)
		}
	}
	return names
}

// columnUsage has a row for each column of a constraint or, if referenced is
// set, for each that a foreign key points at.
func columnUsage(constraints []constraint, referenced bool) *sqlvalue.Table {
	type usage struct {
		constraint
		of       catalog.Name
		column   string
		position int
	}
	var rows []usage
	for _, c := range constraints {
		of, columns := c.table.Name, constrained(c)
		if referenced && c.it.Kind == catalog.ForeignKey {
			of, columns = c.it.References, c.it.RefColumns
		}
		for i, name := range columns {
			rows = append(rows, usage{c, of, name, i + 1})
		}
	}
	return tabulate(rows, []column[usage]{
		fixed[usage]("constraint_catalog", databaseName),
		{"constraint_schema", func(u usage) any { return u.table.Name.Schema }},
		{"constraint_name", func(u usage) any { return u.it.Name }},
		{"table_schema", func(u usage) any { return u.of.Schema }},
		{"table_name", func(u usage) any { return u.of.Name }},
		{"column_name", func(u usage) any { return u.column }},
		{"ordinal_position", func(u usage) any { return u.position }},
	})
}

// columnNumbers has 0 for an expression, as pg_index does.
func columnNumbers(r relation, names []string) any {
	if r == nil || len(names) == 0 {
		return nil
	}
	numbers := make(sqlvalue.Array, len(names))
	for i, name := range names {
		numbers[i] = sqlvalue.Of(0)
		if c := r.Column(name); c != nil {
			numbers[i] = sqlvalue.Of(c.Number)
		}
	}
	return numbers
}

func (s *System) pgConstraint() *sqlvalue.Table {
	rows := s.constraints()
	for _, t := range s.allTypes() {
		for _, each := range t.Constraints {
			rows = append(rows, constraint{&catalog.Relation{ID: t.ID, Name: t.Name}, each})
		}
	}
	ofDomain := func(c constraint) bool { return c.table.Kind == "" }
	return tabulate(rows, []column[constraint]{
		{"oid", func(c constraint) any { return s.oidOf("constraint", c.table.ID, c.it.Name) }},
		{"conname", func(c constraint) any { return c.it.Name }},
		{"connamespace", func(c constraint) any { return s.schemaOID(c.table.Name.Schema) }},
		{"contype", func(c constraint) any { return constraintTypes[c.it.Kind] }},
		{"condeferrable", func(c constraint) any { return c.it.Deferrable }},
		fixed[constraint]("convalidated", sqlvalue.Of(true).With(sqlvalue.Unsupported("convalidated").As(sqlvalue.Guessed))),
		{"conrelid", func(c constraint) any {
			if ofDomain(c) {
				return 0
			}
			return OID(c.table.ID)
		}},
		{"contypid", func(c constraint) any {
			if ofDomain(c) {
				return s.typeOID(sqlast.Quoted(c.table.Name))
			}
			return 0
		}},
		{"confrelid", func(c constraint) any {
			if r := s.catalog().Relations[c.it.References]; r != nil {
				return OID(r.ID)
			}
			return 0
		}},
		{"confupdtype", func(c constraint) any { return cmp.Or(actionCodes[c.it.OnUpdate], " ") }},
		{"confdeltype", func(c constraint) any { return cmp.Or(actionCodes[c.it.OnDelete], " ") }},
		{"conislocal", func(c constraint) any { return !c.it.Inherited }},
		{"conkey", func(c constraint) any { return columnNumbers(c.table, constrained(c)) }},
		{"confkey", func(c constraint) any { return columnNumbers(s.catalog().Relations[c.it.References], c.it.RefColumns) }},
		{"conbin", func(c constraint) any { return s.spell(c.it.Check, c.table, "") }},
	})
}
