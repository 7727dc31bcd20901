package app

import "strings"

// This file remembers that a stored key was compared with one that is not yet
// known to be the caller's, so that a later check of either holds for both.

// An equality says that a symbol is the same as another while a fact holds.
type equality struct {
	to    *symbol
	while *fact
}

func (s *symbol) isStoredKey() bool {
	return s.isRow() && s.parent != nil && (strings.HasSuffix(s.name, "_id") || strings.HasSuffix(s.name, "Id"))
}

// pin returns what follows from a stored key's being empty: no other row's key differs from it.
func (m *machine) pin(s *symbol) facts {
	if m.request == nil || !s.isStoredKey() {
		return nil
	}
	if s.pinned == nil {
		s.pinned = m.newFact(fact{})
	}
	return facts{s.pinned}
}

// equate returns what follows from a stored key's being equal to another symbol.
func (m *machine) equate(key, other *symbol) facts {
	if !other.isInput() && !other.isRow() {
		return nil
	}
	pinned := m.pin(key)
	if pinned == nil {
		return nil
	}
	same := m.newFact(fact{})
	key.top.equals = append(key.top.equals, equality{other, same})
	if other.isRow() {
		other = other.top
	}
	other.equals = append(other.equals, equality{key, key.pinned})
	return pinned.and(facts{same})
}
