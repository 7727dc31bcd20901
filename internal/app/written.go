package app

import (
	"slices"
	"strings"
)

// This file knows what the row that a write returns is, and what it holds.

// claimWritten notes that a write returns the caller's own row or account, as
// find-or-create does on a first visit.
func (m *machine) claimWritten(q *query, e *execution) {
	use := e.use
	if use.Call.Operation == "createUser" {
		e.aboutCaller = e.aboutCaller || !m.isChosen(q.payload) && m.carries(m.identifiesCaller, q.payload)
		return
	}
	if use.Call.Operation != "insert" && use.Call.Operation != "upsert" || use.Whole || slices.ContainsFunc(use.Values, isChosenRight) {
		return
	}
	for _, b := range use.Values {
		if b.Name != "id" && !userKey.has(b.Name) || q.conflict != "" && !containsWord(q.conflict, b.Name) {
			continue
		}
		if v := m.member(m.rows(q.payload), b.Name); b.Origin == OriginCaller && !m.isChosen(v) {
			e.own = true
			e.aboutCaller = e.aboutCaller || b.Name == "id" || accountTable.has(e.object.Name)
		}
	}
}

// isChosenRight reports whether the request sets a key or a role, which then says nothing of the caller.
func isChosenRight(b Binding) bool {
	isKey := b.Name == "id" || strings.HasSuffix(snakeCase(b.Name), "_id")
	return isKey && b.Origin != OriginCaller && b.Origin != OriginServer || b.Makeup >= Sent && (roleName.has(b.Name) || staffFlag.has(b.Name))
}

// A copiedColumn is a column of a new row, or "" for any, and what it was given.
type copiedColumn struct {
	name  string
	value value
}

// noteCopy remembers what an insert takes from another row of its table, since
// returning the copy shows the original.
func (m *machine) noteCopy(q *query, e *execution) {
	if e.use.Call.Operation != "insert" || q.site.Select == nil {
		return
	}
	isOriginal := func(t thing) bool {
		s, ok := t.(*symbol)
		return ok && s.isRow() && s.query.object == e.object && !s.query.own && !s.isStoredKey() && s.name != "id"
	}
	selected := q.site.Select.Value
	for _, row := range m.rows(q.payload) {
		o, ok := row.thing.(*object)
		if !ok {
			continue
		}
		for _, key := range o.keys {
			if v := m.get(&o.field(key).cell).filter(isOriginal); len(v) > 0 && (strings.Contains(selected, "*") || containsWord(selected, key)) {
				e.copied = append(e.copied, copiedColumn{key, v})
			}
		}
		if v := m.get(&o.rest).filter(isOriginal); len(v) > 0 && strings.Contains(selected, "*") {
			e.copied = append(e.copied, copiedColumn{"", v})
		}
	}
}

// originals returns what a new row, or a column of it, was copied from.
func (m *machine) originals(s *symbol) (all value) {
	if !s.isRow() {
		return nil
	}
	for _, c := range s.query.copied {
		if s.parent == nil || c.name == s.column() {
			all = m.union(all, c.value)
		}
	}
	return all
}
