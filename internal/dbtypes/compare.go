package dbtypes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Difference is one way in which the types and the catalog disagree.
type Difference struct {
	// Text is a clause: "public.notes.title is missing".
	Text string
	// At is the place in the types.
	At source.Span
}

const unmigrated = " is in no migration"

// IsUnmigrated reports whether the types have what the migrations never did,
// which was then made by hand in the database.
func (d Difference) IsUnmigrated() bool { return strings.HasSuffix(d.Text, unmigrated) }

type comparison struct {
	catalog     *catalog.Catalog
	differences []Difference
	// shared and foreign count the relations of the types that the catalog has, or never had.
	shared, foreign int
}

// Compare lists the differences in the project's own schemas. Types that share
// no relation with the catalog describe another database, and have none.
func (f *File) Compare(c *catalog.Catalog) []Difference {
	result := &comparison{catalog: c}
	for _, schema := range f.schemas {
		if s := c.Schemas[schema.name]; schema.name == "public" || s != nil && s.Origin == catalog.FromProject {
			result.relations(schema)
			if schema.isGenerated() {
				result.functions(schema)
				result.enums(schema)
			}
		}
	}
	if result.shared == 0 && result.foreign > 0 {
		return nil
	}
	return result.differences
}

func (c *comparison) add(object catalog.Name, at *member, format string, args ...any) {
	c.differences = append(c.differences, Difference{object.String() + fmt.Sprintf(format, args...), at.at})
}

// removed reports whether a migration ended a name.
func (c *comparison) removed(name catalog.Name, column string) bool {
	return slices.ContainsFunc(c.catalog.Removed, func(r catalog.Removal) bool { return r.Name == name && r.Column == column })
}

func (c *comparison) relations(schema *member) {
	tables, views := schema.get("Tables"), schema.get("Views")
	for _, r := range c.catalog.SortedRelations() {
		// Generators differ on partitions and foreign tables.
		listed := (r.IsTable() || r.Kind == catalog.View) && !r.IsPartition && schema.isGenerated()
		if r.Name.Schema != schema.name || r.Origin != catalog.FromProject {
			continue
		}
		if typed := cmp.Or(tables.get(r.Name.Name), views.get(r.Name.Name)); typed != nil {
			c.columns(r, typed, schema.isGenerated())
		} else if listed {
			c.add(r.Name, tables, " is missing")
		}
	}
	for _, typed := range slices.Concat(tables.all(), views.all()) {
		name := catalog.Name{Schema: schema.name, Name: typed.name}
		switch {
		case c.catalog.Relations[name] != nil:
			c.shared++
		case c.removed(name, ""):
			c.shared++
			c.add(name, typed, " no longer exists")
		case tables.get(typed.name) != nil: // a view may be an extension's, such as pgTAP's
			c.foreign++
			c.add(name, typed, unmigrated)
		}
	}
}

func (c *comparison) columns(r *catalog.Relation, typed *member, generated bool) {
	row := typed.get("Row")
	if len(row.all()) == 0 {
		return
	}
	for _, column := range r.Columns {
		field := row.get(column.Name)
		if field == nil {
			c.add(r.Name, typed, ".%s is missing", column.Name)
		} else if fault := mistyped(r, column, field); fault != "" && generated {
			c.add(r.Name, field, ".%s %s", column.Name, fault)
		}
	}
	for _, field := range row.members {
		// A function that takes the row is listed among its columns.
		computed := len(c.catalog.Functions[catalog.Name{Schema: r.Name.Schema, Name: field.name}]) > 0
		if r.Column(field.name) != nil || r.ColumnsPartial || computed {
			continue
		}
		if c.removed(r.Name, field.name) {
			c.add(r.Name, field, ".%s no longer exists", field.name)
		} else {
			c.add(r.Name, field, ".%s"+unmigrated, field.name)
		}
	}
}

var scriptTypes = map[string]string{
	"boolean": "boolean", "smallint": "number", "integer": "number", "bigint": "number", "real": "number",
	"double precision": "number", "numeric": "number", "text": "string", "uuid": "string", "date": "string",
	"character varying": "string", "timestamp with time zone": "string", "timestamp without time zone": "string",
}

// mistyped says what is wrong with a column's type, or returns "".
func mistyped(r *catalog.Relation, column *catalog.Column, field *member) string {
	if len(field.words) == 0 || slices.Contains(field.words, "unknown") {
		return ""
	}
	base, _, _ := strings.Cut(column.Type, "(")
	want, got := scriptTypes[base], field.words[0]
	if want != "" && want != got && slices.Contains([]string{"string", "number", "boolean"}, got) {
		return fmt.Sprintf("is %s, not a %s", column.Type, got)
	}
	// Every column of a view is typed as nullable.
	switch nullable := slices.Contains(field.words, "null"); {
	case !r.IsTable() || nullable != column.NotNull:
		return ""
	case nullable:
		return "is never null"
	}
	return "may be null"
}

func (c *comparison) functions(schema *member) {
	functions := schema.get("Functions")
	for _, f := range c.catalog.SortedFunctions() {
		unnamed := slices.ContainsFunc(f.Inputs(), func(p catalog.Parameter) bool { return p.Name == "" })
		if f.Name.Schema != schema.name || f.Origin != catalog.FromProject || f.Kind != "function" || f.IsTrigger() || unnamed {
			continue
		}
		typed := functions.get(f.Name.Name)
		if typed == nil {
			c.add(f.Name, functions, "() is missing")
			continue
		}
		for _, p := range f.Inputs() {
			if !slices.ContainsFunc(typed.members, func(m *member) bool { return m.name == "Args" && m.get(p.Name) != nil }) {
				c.add(f.Name, typed, "() lacks the argument %s", p.Name)
			}
		}
	}
	for _, typed := range functions.members {
		// One that never existed may come from an extension.
		name := catalog.Name{Schema: schema.name, Name: typed.name}
		if len(c.catalog.Functions[name]) == 0 && c.removed(name, "") {
			c.add(name, typed, "() no longer exists")
		}
	}
}

func (c *comparison) enums(schema *member) {
	enums := schema.get("Enums")
	for _, name := range slices.SortedFunc(maps.Keys(c.catalog.Types), catalog.Name.Compare) {
		t := c.catalog.Types[name]
		if name.Schema != schema.name || t.Kind != "enum" || t.Origin != catalog.FromProject {
			continue
		}
		typed := enums.get(name.Name)
		if typed == nil {
			c.add(name, enums, " is missing")
			continue
		}
		for _, label := range t.Labels {
			if !slices.ContainsFunc(typed.words, func(word string) bool { return unquote(word) == label }) {
				c.add(name, typed, " lacks the value %q", label)
			}
		}
	}
}
