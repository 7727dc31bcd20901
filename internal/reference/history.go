package reference

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// Removal returns the last statement that dropped, renamed or moved what a
// missing reference names, or nil if it never existed.
func (b *Binder) Removal(ref Ref) *catalog.Removal { return removalOf(b.catalog, ref) }

func removalOf(c *catalog.Catalog, ref Ref) *catalog.Removal {
	table := c.Relations[ref.Name]
	return lastRemoval(c, func(r *catalog.Removal) bool {
		switch ref.Kind {
		case Column:
			return r.Kind == "column" && r.Column == ref.Column && (r.Name == ref.Name || table != nil && r.Object == table.ID)
		case Function:
			return r.Kind == "function" && r.Name == ref.Name
		default:
			return r.Kind == "relation" && r.Name == ref.Name
		}
	})
}

// lastRemoval returns the latest removal that a test accepts, or nil.
func lastRemoval(c *catalog.Catalog, accepts func(*catalog.Removal) bool) *catalog.Removal {
	for i := range slices.Backward(c.Removed) {
		if r := &c.Removed[i]; accepts(r) {
			return r
		}
	}
	return nil
}

// Successor returns what a removed object is called now, through any later
// renames, or "" if it is gone.
func (b *Binder) Successor(removal *catalog.Removal) string {
	name, column := removal.NewName, removal.NewColumn
	later := false
	for i := range b.catalog.Removed {
		r := &b.catalog.Removed[i]
		if later && r.Object == removal.Object && r.Kind == removal.Kind && r.Column == column {
			name, column = r.NewName, r.NewColumn
		}
		later = later || r == removal
	}
	if removal.Kind == "column" || name == (catalog.Name{}) {
		return column
	}
	return name.String()
}

// Doubt returns a statement that could not be replayed and that names what a
// missing reference does, and so may have made it. It returns nil if there is none.
func (b *Binder) Doubt(ref Ref) *catalog.Doubt {
	for i, doubt := range b.catalog.Doubts {
		if doubt.Aspects&catalog.AspectDefinition == 0 {
			continue
		}
		text := strings.ToLower(b.tree.Slice(doubt.At))
		names := func(name string) bool { return (&locator{text: text}).find(strings.ToLower(name)) }
		table := b.catalog.Relations[ref.Name]
		touches := names(ref.Name.Name) || table != nil && slices.Contains(doubt.Objects, table.ID)
		if touches && (ref.Kind != Column || names(ref.Column)) {
			return &b.catalog.Doubts[i]
		}
	}
	return nil
}
