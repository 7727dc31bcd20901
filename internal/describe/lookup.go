package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

// Named describes the relations, functions and types of a name, whoever made
// them. The name may have a schema, and may be quoted as in SQL.
func (s Subject) Named(name string) (*Document, error) {
	d := s.newDocument()
	var known []string
	matches := func(candidate catalog.Name) bool {
		known = append(known, candidate.String(), candidate.Name)
		return refersTo(name, candidate)
	}
	for _, rel := range s.Catalog.SortedRelations() {
		if matches(rel.Name) {
			table := s.table(rel)
			table.ReferencedBy = s.referencesTo(rel)
			for i, column := range rel.Columns {
				table.ColumnDetails[i].AddedAt = s.locateLater(rel.CreatedAt, column.CreatedAt)
			}
			d.Tables = append(d.Tables, table)
			s.addParts(d, rel)
		}
	}
	for _, f := range s.Catalog.SortedFunctions() {
		if matches(f.Name) {
			function := s.function(f)
			// In a replayed catalog, the platform's bodies are only those of our stand-in.
			if f.Origin == catalog.FromProject || s.live {
				function.Body = f.Body
			}
			d.Functions = append(d.Functions, function)
		}
	}
	for _, t := range sortedTypes(s.Catalog) {
		if matches(t.Name) {
			d.Types = append(d.Types, s.userType(t))
		}
	}
	if len(d.Tables)+len(d.Functions)+len(d.Types) > 0 {
		return d, nil
	}
	return nil, fmt.Errorf("there is no table, view, function or type %q%s", name, s.hint(name, known))
}

func (s Subject) referencesTo(target *catalog.Relation) (references []Reference) {
	for _, rel := range s.Catalog.SortedRelations() {
		keys := slices.DeleteFunc(lists.OrEmpty(rel.Constraints), func(c *catalog.Constraint) bool { return c.References != target.Name })
		for _, key := range constraints(keys) {
			references = append(references, Reference{rel.Name.String(), key})
		}
	}
	return references
}

func refersTo(name string, candidate catalog.Name) bool {
	if name == candidate.Name || name == candidate.String() {
		return true
	}
	parts, end := sqlast.DottedName(name, 0)
	return end == len(name) && slices.Contains([]string{candidate.Name, candidate.String()}, strings.Join(parts, "."))
}

func (s Subject) hint(name string, known []string) string {
	for _, removal := range slices.Backward(s.Catalog.Removed) {
		at := s.locate(removal.At)
		if removal.Column != "" || !refersTo(name, removal.Name) || at == nil {
			continue
		}
		if removal.NewName.Name != "" {
			return fmt.Sprintf("; it became %s at %s", removal.NewName, place(at))
		}
		return "; it was dropped at " + place(at)
	}
	return suggest.DidYouMean(name, known)
}
