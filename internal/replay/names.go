package replay

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// objectName joins a table, columns and a label as Postgres does, shortening
// the longer of the first two until the whole fits.
func objectName(table, columns, label string) string {
	room := sqlast.MaxNameLength - len(label) - 1
	if columns != "" {
		room--
	}
	first, second := len(table), len(columns)
	for first+second > room {
		if first > second {
			first--
		} else {
			second--
		}
	}
	if columns == "" {
		return sqlast.Clip(table, first) + "_" + label
	}
	return sqlast.Clip(table, first) + "_" + sqlast.Clip(columns, second) + "_" + label
}

// chooseName numbers the label until the name is free in the owner's schema.
func chooseName(owner catalog.Name, columns []string, label string, taken func(catalog.Name) bool) string {
	joined := strings.Join(columns, "_")
	name := catalog.Name{Schema: owner.Schema, Name: objectName(owner.Name, joined, label)}
	for n := 1; taken(name); n++ {
		name.Name = objectName(owner.Name, joined, label+strconv.Itoa(n))
	}
	return name.Name
}

// distinctNames numbers the repeats among the names of an index's columns.
func distinctNames(names []string) []string {
	var distinct []string
	for _, name := range names {
		candidate := name
		for n := 1; slices.Contains(distinct, candidate); n++ {
			candidate = sqlast.Clip(name, sqlast.MaxNameLength-len(strconv.Itoa(n))) + strconv.Itoa(n)
		}
		distinct = append(distinct, candidate)
	}
	return distinct
}

// relationNameTaken covers all that shares the namespace of tables.
func (r *replayer) relationNameTaken(name catalog.Name) bool {
	t := r.Catalog.Types[name]
	return r.Catalog.Relations[name] != nil || r.indexTables[name] != nil || t != nil && t.Kind == "composite"
}

func (r *replayer) constraintNameTaken(name catalog.Name) bool { return r.constraints[name] > 0 }

// claimRelationName refuses a name that a table, a view, a sequence or an index has.
func (r *replayer) claimRelationName(name catalog.Name) {
	if !r.relationNameTaken(name) {
		return
	}
	var earlier source.Span
	class := "relation"
	if rel := r.Catalog.Relations[name]; rel != nil {
		earlier = rel.CreatedAt
	} else if rel := r.indexTables[name]; rel != nil {
		class, earlier = "index", indexNamed(rel, name.Name).CreatedAt
	}
	refuseDuplicate(Subject{Class: class, Object: name}, earlier, duplicateTable, `relation "%s" already exists`, name.Name)
}

// claimTypeName refuses a name that a type has. Every table and view is one too.
func (r *replayer) claimTypeName(name catalog.Name) {
	var earlier source.Span
	if t := r.Catalog.Types[name]; t != nil {
		earlier = t.CreatedAt
	} else if rel := r.Catalog.Relations[name]; rel != nil && rel.Kind != catalog.Sequence {
		earlier = rel.CreatedAt
	} else {
		return
	}
	refuseDuplicate(Subject{Class: "type", Object: name}, earlier, duplicateObject, `type "%s" already exists`, name.Name)
}
