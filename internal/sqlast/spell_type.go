package sqlast

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// SpellType spells a type as the catalog does. It also returns the type's ID,
// which is 0 for one that is built in or not known; the latter is spelled as written.
func SpellType(c catalog.Finder, searchPath []string, name *pg.TypeName, withModifiers bool) (string, catalog.ID) {
	if builtin := BuiltinType(name, withModifiers); builtin != "" {
		return builtin, 0
	}
	if name.GetPctType() {
		return columnType(c, searchPath, name.Names), 0
	}
	schema, base := SplitName(name.GetNames())
	full, id := catalog.FindType(c, schema, base, searchPath)
	spelled := Quoted(full)
	if withModifiers {
		spelled += typeModifiers(name.GetTypmods())
	}
	if len(name.GetArrayBounds()) > 0 {
		spelled += "[]"
	}
	return spelled, id
}

// columnType resolves table.column%TYPE, to "" if it cannot.
func columnType(c catalog.Finder, searchPath []string, names []*pg.Node) string {
	schema, table := SplitName(names[:len(names)-1])
	if r := c.FindRelation(schema, table, searchPath); r != nil {
		if column := r.Column(lastField(names)); column != nil {
			return column.Type
		}
	}
	return ""
}

// ParseTypeSpelling returns the name in a type that SpellType spelled, or in an
// array of it. It reports false for a built-in type.
func ParseTypeSpelling(spelled string) (catalog.Name, bool) {
	if !strings.Contains(spelled, ".") {
		return catalog.Name{}, false
	}
	if parts, _ := DottedName(spelled, 0); len(parts) == 2 {
		return catalog.Name{Schema: parts[0], Name: parts[1]}, true
	}
	return catalog.Name{}, false
}

// WithoutModifiers drops the length or precision from a spelled type.
func WithoutModifiers(spelled string) string {
	open, end := strings.LastIndexByte(spelled, '('), strings.LastIndexByte(spelled, ')')
	if open < 0 || end < open || strings.Contains(spelled[end:], `"`) {
		return spelled
	}
	return spelled[:open] + spelled[end+1:]
}
