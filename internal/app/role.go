package app

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// This file says which tests of the verified caller let only staff through.

// mayBeRole returns a doubt for a test of the caller's own row or claims that
// only some users pass, whatever language its names are in.
func (m *machine) mayBeRole(s *symbol, constant thing) *Guard {
	if s.provenance != fromIdentity && (!s.isRow() || !s.query.aboutCaller) {
		return nil
	}
	name := s.name
	if s.parent == nil && s.isRow() && s.query.kind == RPCCall {
		name = s.query.object.Name
	}
	spelled, isText := constant.(text)
	isTest := isText && !ordinaryRole.has(string(spelled)) && !everydayState.has(string(spelled)) || constant == nil && predicateName.has(name)
	if !isTest || name == "" || everydayState.has(name) || notAGate.has(name) {
		return nil
	}
	m.noteEffect()
	doubt := doubtful(s.at, fmt.Sprintf("the test of the caller's %s lets only staff through", name))
	return &doubt
}

// holdsPermissions reports whether each member of a symbol is a right that can be had or not.
func (s *symbol) holdsPermissions() bool {
	return permissionName.has(s.name) || s.parent != nil && s.parent.holdsPermissions()
}

func (s *symbol) holdsRole() bool {
	for ; s != nil; s = s.parent {
		if roleName.has(s.name) || s.parent == nil && s.query != nil && roleName.has(s.query.object.Name) && s.query.kind == RPCCall {
			return true
		}
	}
	return false
}

// namesCaller reports whether a symbol picks out one user, so that comparing it
// with a constant or a setting is a list of staff.
func (s *symbol) namesCaller() bool {
	return s.name == "email" || s.provenance == fromIdentity && slices.Contains([]string{"id", "sub", "userId"}, s.name)
}

// staff returns the guard for a role that a symbol shows, if it is the verified
// caller's own and does not hold only in a tenant that the request picked.
func (m *machine) staff(s *symbol) *Guard {
	m.noteEffect()
	for _, source := range append([]*symbol{s}, s.parts...) {
		switch {
		case source.provenance == fromIdentity && !isTenantClaim(source), source.provenance == fromSession && m.facts.proves(GuardUser):
			m.attempted = max(m.attempted, GuardRole)
			return &Guard{Kind: GuardRole, At: source.at}
		case source.provenance == fromRow && source.query.aboutCaller:
			m.attempted = max(m.attempted, GuardRole)
			return &Guard{Kind: GuardRole, At: source.at, On: Column{source.query.object, source.column()}}
		}
	}
	return nil
}

func isTenantClaim(s *symbol) bool { return s.name == "orgRole" || s.name == "org_role" }

// atDomain matches a pattern for the addresses at one domain.
var atDomain = lazy.Compile(`@\(?(\?:)?[a-z]`)

// matchesStaff tests the caller's role or address against a pattern. It returns nil for any other test.
func (m *machine) matchesStaff(pattern regex, s *symbol) value {
	if s.holdsRole() && staffFlag.has(string(pattern)) || s.namesCaller() && atDomain.MatchString(string(pattern)) {
		if guard := m.staff(s); guard != nil {
			return verdict(m.newTest(), m.proof(*guard))
		}
	}
	return nil
}

// amongStaff returns what follows from the caller's being in a row, if it was found as a row of staff.
func (m *machine) amongStaff(row *symbol) facts {
	if !row.isRow() || row.query.kind != TableCall || slices.ContainsFunc(row.query.keys, (*symbol).isInput) {
		return nil
	}
	column, ok := row.query.picksStaff()
	if !ok {
		return nil
	}
	return m.proof(Guard{Kind: GuardRole, At: row.at, On: Column{row.query.object, column}})
}

// doubtList adds a doubt to finding what a user asks for in a list that the
// server has read, which is often that of the teams or people they may see.
func (m *machine) doubtList(found value, call *invocation) value {
	items := m.items(call.this)
	if m.request == nil || !m.facts.proves(GuardUser) || !items.any(is[*symbol]) && !items.may(anything) {
		return found
	}
	if listed := m.origin(items, m.facts); listed != OriginServer && listed != OriginUnknown || m.origin(call.arg(0), m.facts) != OriginRequest {
		return found
	}
	present, missing := m.split(found)
	return append(present.given(m.proof(doubtful(call.span(), "the list that it must be in holds only what the caller may see"))), missing...)
}

// mayBeStaffRole reports whether a part of the request was compared with a role of staff, and may still be it.
func mayBeStaffRole(t thing, known facts) bool {
	s, ok := t.(*symbol)
	if !ok || !s.isInput() {
		return false
	}
	for constant, test := range s.tests {
		if role, isText := constant.(text); isText && staffFlag.has(string(role)) && !known.has(test.opposite) {
			return true
		}
	}
	return false
}
