package synth

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/lists"
)

// A Change is a new value for one ordinary column.
type Change struct {
	Column string
	Value  Value
}

// Changes lists harmless edits of a table's rows, those likeliest to be allowed first.
func (w *World) Changes(t *Table) []Change {
	if t.changes != nil {
		return t.changes
	}
	columns := lists.Filter(t.columns, func(c *column) bool {
		return c.link == nil && c.Identity == "" && !slices.Contains(t.primaryKey, c.Name) && !touchedColumn.in(c.Name)
	})
	slices.SortStableFunc(columns, func(a, b *column) int { return a.sensitivity() - b.sensitivity() })
	t.changes = []Change{}
	for _, c := range columns {
		// A value is of use only if some row does not have it yet.
		candidates := slices.DeleteFunc(c.candidates(t.serial+2), func(text string) bool {
			return c.plain != nil && c.plain.Text == text || c.plain == nil && c.preset != nil && c.preset.Text == text
		})
		for _, value := range w.fitting(c, candidates, max(1, min(len(c.choices), 4))) {
			t.changes = append(t.changes, Change{c.Name, value})
		}
	}
	return t.changes
}

func (c *column) sensitivity() int {
	score := 0
	for weight, holds := range []bool{
		!c.kind.isText() || c.plain != nil, c.table.inUniqueKey(c.Name), c.table.inJointCheck(c.Name),
		c.kind.isTime() || c.table.PolicySource.Mentions(c.Name), privilegedName.in(c.Name),
	} {
		if holds {
			score += 1 << weight
		}
	}
	return score
}
