package app

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// This file knows the checks that only a deployment can switch off. The side
// that skips one carries a doubt, which is gone if the other side proves nothing.

const (
	emptyList = " is set, since an empty list lets everybody through"
	localHost = "no request from outside can have localhost as its Host"
)

// Lapses reports whether the doubt is a way around a check that is otherwise made.
func (g Guard) Lapses() bool {
	return g.Doubt.Message == localHost || strings.HasSuffix(g.Doubt.Message, emptyList)
}

// isAllowList reports whether a symbol is a variable that lists who may come in.
func (s *symbol) isAllowList() bool {
	return s.isSetting() && admitted.has(s.name) && listOfPeople.has(s.name) && !s.isSecret()
}

// noneListed returns what holds when a list has no item, if its items are those of an allow-list.
func (m *machine) noneListed(items value) facts {
	if s, ok := first[*symbol](items); ok && len(items) == 1 && s.isAllowList() {
		return facts{m.truthOf(s).opposite}
	}
	return nil
}

var namesLoopback = lazy.Compile(`localhost|127\\?\.0\\?\.0\\?\.1|^\[?::1\]?$`)

// isLocalTest reports whether comparing a symbol with a text asks if the app runs on a
// developer's machine. Origin and Referer do not count: no proxy routes by them.
func (s *symbol) isLocalTest(spelled string) bool {
	return s.isInput() && (hostHeader.has(s.name) && (s.parent == nil || s.parent.name == "headers" || s.parent.name == "url") || isIndex(s.name) && hostHeader.has(s.top.name)) &&
		namesLoopback.MatchString(spelled)
}

func (m *machine) onLocalHost(at source.Span) value {
	m.noteEffect()
	test, doubt := m.newTest(), doubtful(at, localHost)
	test.guard = &doubt
	return verdict(test, nil)
}
