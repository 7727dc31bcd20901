package upgrade

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// A Kind says what became of the data.
type Kind string

// The kinds of loss.
const (
	TableDropped  Kind = "table"
	RowsDeleted   Kind = "rows"
	ColumnDropped Kind = "column"
	ValuesChanged Kind = "values"
)

// A Loss is data that a table had and has no more.
type Loss struct {
	Kind Kind
	// Table and Column have the names that they had before, and Now the table's present one.
	Table, Now catalog.Name
	Column     string
	// Rows of the Of that the table had are affected.
	Rows, Of int
	// Was and Is show one changed value.
	Was, Is string
}

func (l Loss) sameData(other Loss) bool { return l.Table == other.Table && l.Column == other.Column }

type comparison struct{ before, now snapshot }

func compare(before, now snapshot) []Loss {
	c := comparison{before, now}
	var losses []Loss
	for _, oid := range slices.Sorted(maps.Keys(before)) {
		if old := before[oid]; old.rows > 0 {
			losses = append(losses, c.table(oid, old)...)
		}
	}
	return losses
}

func (c comparison) table(oid uint32, old *table) []Loss {
	loss := Loss{Table: old.name, Now: old.name, Rows: old.rows, Of: old.rows}
	current, same := c.now[oid], c.now[oid] != nil
	if !same {
		current = c.successor(old)
	}
	if current == nil {
		loss.Kind = TableDropped
		return []Loss{loss}
	}
	loss.Now = current.name
	heirs := map[*column]*column{}
	for _, was := range old.columns {
		i := slices.IndexFunc(current.columns, func(is *column) bool { return same && is.number == was.number })
		if i < 0 {
			i = slices.IndexFunc(current.columns, func(is *column) bool { return is.name == was.name })
		}
		if i >= 0 {
			heirs[was] = current.columns[i]
		}
	}
	var losses []Loss
	rows := pair(old, current, heirs)
	if len(rows) < old.rows {
		loss.Kind, loss.Rows = RowsDeleted, old.rows-len(rows)
		losses = append(losses, loss)
	}
	for _, was := range old.columns {
		if lost := changes(loss, was, heirs[was], rows); lost.Rows > 0 && !c.copied(was, current, rows) {
			losses = append(losses, lost)
		}
	}
	return losses
}

// state matches the columns whose null says something: not deleted, never expires.
var state = lazy.Compile(`(?i)(deleted|revoked|removed|archived|banned|suspended|disabled|expires|published)_?(at|on)$`)

// changes counts the values that a column lost. Filling in any other null loses nothing.
func changes(loss Loss, was, is *column, rows [][2]int) Loss {
	loss.Kind, loss.Column, loss.Rows = ValuesChanged, was.name, 0
	if is == nil {
		loss.Kind = ColumnDropped
	}
	for _, row := range rows {
		old := was.values[row[0]]
		if old.null && (is == nil || !state.MatchString(was.name)) || is != nil && old.same(is.values[row[1]]) {
			continue
		}
		if loss.Rows++; loss.Rows == 1 && is != nil {
			loss.Was, loss.Is = old.shown(), is.values[row[1]].shown()
		}
	}
	return loss
}

func (v value) shown() string {
	if v.null {
		return "null"
	}
	return "'" + v.text + "'"
}

// pair matches old rows with present ones: by key, or else by the most values in common.
func pair(old, current *table, heirs map[*column]*column) [][2]int {
	var rows [][2]int
	taken := map[int]bool{}
	for was := range old.rows {
		best, most := -1, 0
		for is := range current.rows {
			alike, keyAlike := 0, len(old.keyColumns()) > 0
			for c, heir := range heirs {
				if c.values[was].same(heir.values[is]) {
					alike++
				} else if c.isKey {
					keyAlike = false
				}
			}
			if keyAlike && !slices.ContainsFunc(old.keyColumns(), func(c *column) bool { return heirs[c] == nil }) {
				alike += len(old.columns)
			} else if len(old.keyColumns()) > 0 && current.rows != old.rows {
				continue // a like row is not the same row
			}
			if alike > most && !taken[is] {
				best, most = is, alike
			}
		}
		if best >= 0 {
			rows, taken[best] = append(rows, [2]int{was, best}), true
		}
	}
	return rows
}

// successor finds the new table that took a dropped one's name, or its rows.
func (c comparison) successor(old *table) *table {
	var byRows *table
	for _, oid := range slices.Sorted(maps.Keys(c.now)) {
		candidate := c.now[oid]
		first := cmp.Or(append(old.keyColumns(), old.columns[0])...)
		switch {
		case c.before[oid] != nil:
		case candidate.name == old.name:
			return candidate
		case byRows == nil && slices.ContainsFunc(candidate.columns, func(is *column) bool { return holds(is, first) }):
			byRows = candidate
		}
	}
	return byRows
}

// copied reports whether a column's values live on in a new column: row for row
// in its own table, or all of them in another.
func (c comparison) copied(was *column, current *table, rows [][2]int) bool {
	for oid, t := range c.now {
		for _, is := range t.columns {
			old := c.before[oid]
			if old != nil && slices.ContainsFunc(old.columns, func(known *column) bool { return known.number == is.number }) {
				continue
			}
			if t == current && changes(Loss{}, was, is, rows).Rows == 0 || t != current && holds(is, was) {
				return true
			}
		}
	}
	return false
}

func holds(is, was *column) bool {
	return !slices.ContainsFunc(was.values, func(v value) bool { return !v.null && !slices.ContainsFunc(is.values, v.same) })
}
