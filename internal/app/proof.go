package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// This file says what a test proves: which comparisons are guards, and which tie
// a value to the caller.

// minSecretLength tells a secret written into the code from a scheme or a flag.
const minSecretLength = 12

const serviceVouches = "the service that is asked first vouches for the request"

// truthOf returns the fact that a symbol is truthy.
func (m *machine) truthOf(s *symbol) *fact { return m.testOf(s, nil) }

// testOf returns the fact that a symbol equals a constant, or for nil is truthy.
func (m *machine) testOf(s *symbol, constant thing) *fact {
	if test := s.tests[constant]; test != nil {
		if test.guard != nil || s.isInput() && s.sample != "" {
			m.noteEffect()
		}
		return test
	}
	if s.provenance == fromRow && !slices.Contains(s.query.use.Inspected, s.name) {
		s.query.use.Inspected = append(s.query.use.Inspected, s.name)
	}
	if m.request != nil && s.isInput() && selfDeclared.has(s.top.name) && (constant != nil && (s.holdsRole() || s.namesCaller()) || staffFlag.has(s.name)) {
		m.request.selfDeclared = cmp.Or(m.testAt.span(), m.request.entry.At)
	}
	test := m.opaqueTest(s)
	if test == nil {
		test = m.newTest()
		test.guard = m.provedBy(s, constant)
	}
	if constant == nil && (s.isSecret() && s.provenance == fromEnv || s.isRow() && lockName.has(s.name)) {
		unset := doubtful(s.at, fmt.Sprintf("%s is set, since nothing is checked without it", s.name))
		test.opposite.guard = &unset
	}
	if constant == nil && s.isAllowList() {
		unset := doubtful(s.at, s.name+emptyList)
		test.opposite.guard = &unset
	}
	if role, ok := constant.(text); ok && lowestRole.has(string(role)) && test.opposite.guard == nil && s.holdsRole() && m.staff(s) != nil {
		others := doubtful(m.testAt.span(), fmt.Sprintf("every role but %q is staff", role))
		test.opposite.guard = &others
	}
	if s.tests == nil {
		s.tests = map[thing]*fact{}
	}
	s.tests[constant] = test
	return test
}

// provedBy returns the guard that a symbol's being truthy, or a constant, amounts to.
func (m *machine) provedBy(s *symbol, constant thing) *Guard {
	spelled, isText := constant.(text)
	// The secret is written into the code.
	if isText && len(spelled) >= minSecretLength && s.draws(func(s *symbol) bool { return s.isCredential() && secretHeader.has(s.name) }) {
		return &Guard{Kind: GuardSecret, At: m.testAt.span()}
	}
	if unless := s.mayAdmit(constant); unless != "" && m.request != nil {
		doubt := doubtful(cmp.Or(s.at, m.testAt.span()), unless)
		return &doubt
	}
	if s.provenance == fromIdentity && s.name == "role" && spelled == "service_role" {
		return &Guard{Kind: GuardSecret, At: m.testAt.span()}
	}
	_, isNumber := number(constant)
	switch {
	case constant == nil && (staffFlag.has(s.name) || s.name == anyKey || s.parent != nil && s.parent.holdsPermissions()),
		isText && s.holdsRole() && !ordinaryRole.has(string(spelled)),
		isText && (staffFlag.has(string(spelled)) || spelled == "allow"),
		isNumber && s.holdsRole(),
		isText && s.namesCaller() && spelled != "",
		isText && strings.Contains(string(spelled), ".") && s.draws((*symbol).namesCaller):
		guard := m.staff(s)
		if guard != nil {
			guard.Staff = staffFlag.has(string(spelled)) || constant == nil && staffFlag.has(s.name)
		}
		return guard
	}
	return m.mayBeRole(s, constant)
}

// mayAdmit says how a test that proves nothing of who calls may still keep
// strangers out, and completes "unless". It is "" for any other test.
func (s *symbol) mayAdmit(constant thing) string {
	spelled, isText := constant.(text)
	switch {
	case spelled != "" && s.isInput() && passwordName.has(s.name):
		return "the password, which is written into the code, cannot be guessed"
	case s.isSetting() && optIn.has(s.name) && (constant == nil || spelled == "true" || spelled == "1"):
		return s.name + " is off in production"
	case spelled != "" && s.isInput() && (senderAddress.has(s.name) || senderAddress.has(s.top.name)) && !loopback.has(string(spelled)):
		return "the sender's address, which must be in a list, cannot be forged"
	case s.provenance == fromPackage && s.draws((*symbol).isInput) && (isText && approval.has(string(spelled)) || constant == nil && vouches.has(s.name)):
		return serviceVouches
	}
	return ""
}

// opaqueTest returns a fact for testing a value that was computed in a way that
// is not modelled, if the test could be a guard.
func (m *machine) opaqueTest(s *symbol) *fact {
	switch {
	case s.gate != nil && (s.provenance == fromAmbient || m.request != nil):
		return m.eitherWay(*s.gate)
	case s.provenance != fromParts:
		return nil
	case s.draws((*symbol).isSecret) && s.draws((*symbol).isInput):
		m.noteEffect()
		return m.eitherWay(Guard{Kind: GuardSecret, At: m.testAt.span()})
	}
	for _, part := range s.parts {
		if part.holdsRole() || staffFlag.has(part.name) {
			if guard := m.staff(part); guard != nil {
				return m.eitherWay(*guard)
			}
		}
		if rankName.has(part.name) && m.staff(part) != nil {
			return m.eitherWay(doubtful(part.at, fmt.Sprintf("the test of the caller's %s lets only staff through", part.name)))
		}
		if part.gate != nil {
			return m.eitherWay(*part.gate)
		}
		if part.sample != "" && m.request != nil {
			m.request.undecided = true
		}
	}
	return nil
}

// isSecret reports whether a symbol is a setting that callers do not know.
func (s *symbol) isSecret() bool {
	return (s.provenance == fromEnv || s.provenance == fromPackage && s.parent != nil && len(s.parts) == 0) &&
		secretVariable.has(s.name) && !publicVariable.has(s.name)
}

func (s *symbol) isSetting() bool { return s.provenance == fromEnv }

// isStoredSetting reports whether a symbol lies in a row of the whole app's settings.
func (s *symbol) isStoredSetting() bool {
	return s.isRow() && len(s.query.keys) == 0 && !s.query.own && settingsTable.has(s.query.object.Name) && !ownerName.has(s.name)
}

// isPassword reports whether a symbol is a part of the request that is named as a secret is.
func (s *symbol) isPassword() bool {
	return s.isInput() && (passwordName.has(s.name) || s.credential && (secretHeader.has(s.name) || secretVariable.has(s.name)))
}

func (s *symbol) isStoredSecret() bool {
	return s.provenance == fromRow && (unguessable.has(s.name) || s.query.holdsSecrets())
}

func (m *machine) unsureSecret() Guard {
	return doubtful(m.testAt.span(), "the value that the caller's is compared with, which could not be traced, is a secret")
}

// match compares two symbols.
func (m *machine) match(a, b *symbol) value {
	at := m.testAt.span()
	var proved facts
	for range 2 {
		switch {
		case a.draws((*symbol).isSecret) && b.draws((*symbol).isInput):
			proved = proved.and(m.proof(Guard{Kind: GuardSecret, At: at}))
		case a.draws((*symbol).isStoredSecret) && b.draws((*symbol).isInput):
			proved = proved.and(m.proof(Guard{Kind: GuardToken, At: at})).and(m.tie(a))
		case a.draws((*symbol).isStoredSetting) && b.namesCaller() && m.staff(b) != nil,
			a.draws((*symbol).isSetting) && (b.draws((*symbol).namesCaller) || b.holdsRole()) && m.staff(b) != nil:
			proved = proved.and(m.proof(*m.staff(b)))
		case m.originOf(a, m.facts) == OriginCaller:
			proved = proved.and(m.tie(b)).and(m.amongStaff(b))
		case a.isSetting() && strings.Contains(a.name, "SECRET") && b.draws((*symbol).isInput):
			proved = proved.and(m.proof(doubtful(at, a.name+", which has a public prefix, never reaches a browser")))
		case a.isSetting() && !publicVariable.has(a.name) && !addressVariable.has(a.name) && b.draws((*symbol).isInput) && b.sample == "":
			proved = proved.and(m.proof(doubtful(at, "strangers cannot send what "+a.name+" holds")))
		case a.provenance == fromPackage && len(a.parts) == 0 && b.draws((*symbol).isCredential), a.isRow() && b.isPassword():
			proved = proved.and(m.proof(m.unsureSecret()))
		case a.gate != nil:
			proved = proved.and(m.proof(*a.gate))
		case a.provenance == fromPackage && a.parent != nil && a.name == "email" && a.draws((*symbol).isInput) && b.draws((*symbol).isInput):
			proved = proved.and(m.proof(doubtful(at, serviceVouches)))
		case a.isRow() && a.name == "email" && b.isInput() && a.query.foundByOther(b) && !m.facts.proves(GuardUser):
			proved = proved.and(m.proof(doubtful(at, "only its owner knows both the row's key and its email")))
		default:
			proved = proved.and(m.equate(a, b))
		}
		a, b = b, a
	}
	if len(proved) == 0 {
		return trueOrFalse
	}
	return verdict(m.newTest(), proved)
}

// tie returns the facts that follow from a symbol being the caller's. If a
// column of a row is, so is the row, and so is the key that found the row.
func (m *machine) tie(s *symbol) facts {
	tied := m.tieThrough(s, catalog.Name{})
	if len(tied) > 0 && !s.credential {
		m.attempted = max(m.attempted, GuardRole)
	}
	for _, f := range tied {
		f.tied.compared = true
		if e := f.tied.query; e != nil && m.frame.function != nil && m.frame.function.node != e.in {
			e.use.CheckedIn = m.testAt.span()
		}
	}
	return tied
}

// nobodys returns what follows from a symbol being empty, if it says whose a row
// is. Such a row is not another user's, and such a filter matches none.
func (m *machine) nobodys(s *symbol) facts {
	if m.request == nil || !s.isInput() && !s.isRow() || !ownerName.has(s.name) || !m.facts.proves(GuardUser) {
		return nil
	}
	if s.isRow() {
		// This is no check of the rows that do have an owner.
		defer func(before bool) { s.query.use.CheckedLater = before }(s.query.use.CheckedLater)
	}
	return m.tieThrough(s, s.top.vouchedBy)
}

// tieThrough is tie when the evidence is only that RLS shows a row of a table.
func (m *machine) tieThrough(s *symbol, table catalog.Name) facts {
	m.noteEffect()
	var tied facts
	var visit func(s *symbol, depth int)
	visit = func(s *symbol, depth int) {
		if s.provenance == fromRow {
			s = s.top
		}
		if s.provenance == fromIdentity || s.provenance == fromEnv || s.provenance == fromRow && s.query.aboutCaller || depth > maxNesting {
			return
		}
		if s.provenance == fromRow {
			s.query.use.CheckedLater = true
		}
		if s.tie == nil {
			s.tie, s.vouchedBy = m.newFact(fact{tied: s}), table
		} else if s.vouchedBy != table {
			s.vouchedBy = catalog.Name{}
		}
		if tied.has(s.tie) {
			return
		}
		tied = tied.and(facts{s.tie})
		for _, source := range s.tiedWith() {
			visit(source, depth+1)
		}
		for _, same := range s.equals {
			if m.facts.has(same.while) {
				visit(same.to, depth+1)
			}
		}
	}
	visit(s, 0)
	return tied
}

// tiedWith lists the symbols that are the caller's when this one is.
func (s *symbol) tiedWith() []*symbol {
	if s.provenance == fromRow {
		return s.query.keys
	}
	if s.unvalidated != nil {
		return []*symbol{s.unvalidated}
	}
	// Whose a path is goes by its first folder.
	if s.isInput() && s.name == "0" && s.parent == s.top {
		return s.parts
	}
	// One member of what was computed says nothing of the others.
	return slices.DeleteFunc(slices.Clone(s.parts), func(part *symbol) bool {
		return part.provenance != fromRow && (s.parent != nil || len(part.members) > 0 && part.isInput())
	})
}

// originOf says who chose a symbol's value, given what has been checked.
func (m *machine) originOf(s *symbol, known facts) Origin {
	if s.isTied(known) {
		return OriginCaller
	}
	switch s.provenance {
	case fromIdentity:
		return OriginCaller
	case fromRequest:
		if len(s.parts) == 1 && s.parts[0].isTied(known) {
			return OriginCaller
		}
		return OriginRequest
	case fromSession:
		if known.proves(GuardUser) {
			return OriginCaller
		}
		return OriginSession
	case fromEnv:
		return OriginServer
	case fromAmbient:
		return OriginUnknown
	case fromRow:
		return m.rowOrigin(s.query, known)
	}
	return m.originOfParts(s, known)
}

func (s *symbol) isTied(known facts) bool {
	for ; s != nil; s = s.parent {
		if known.has(s.tie) {
			return true
		}
	}
	return false
}

// originOfParts gives a computed value the best origin among its parts: a path
// that starts with the caller's id is theirs, whatever follows.
func (m *machine) originOfParts(s *symbol, known facts) Origin {
	best := OriginServer
	if s.provenance == fromPackage && (s.gate != nil || !isPure(s.module)) {
		best = OriginUnknown
	}
	// A field of what is decrypted with a secret is not the caller's to choose.
	if s.provenance == fromParts && s.parent != nil && s.draws((*symbol).isSecret) && s.draws((*symbol).isInput) {
		best = OriginUnknown
	}
	for _, part := range s.parts {
		// The parts of a part are listed too.
		if part.provenance == fromParts && !part.isTied(known) {
			continue
		}
		best = max(best, m.originOfPart(part, known))
	}
	return best
}

func (m *machine) originOfPart(part *symbol, known facts) Origin {
	if part.provenance != fromPackage || part.isTied(known) {
		return m.originOf(part, known)
	}
	if part.gate != nil || !isPure(part.module) {
		return OriginUnknown
	}
	return OriginServer
}

func (m *machine) rowOrigin(e *execution, known facts) Origin {
	if e.own {
		return OriginCaller
	}
	best := OriginServer
	for _, pick := range e.picks {
		if !m.spend() {
			return OriginUnknown
		}
		best = max(best, m.filterOrigin(pick, known))
	}
	return best
}

// origin returns the least trusted origin that a value may have. An option that
// only staff can reach does not count, nor does one that matches no row.
func (m *machine) origin(v value, known facts) Origin {
	worst, counted, excused := OriginCaller, false, false
	for _, o := range v {
		if known.contradicts(o.given) && len(v) > 1 {
			continue
		}
		if o.given.proves(GuardRole) && !known.proves(GuardRole) {
			excused = true
			continue
		}
		if isConstant(o.thing) && o.thing != absent {
			continue
		}
		worst, counted = min(worst, m.originOfThing(o.thing, known.and(o.given))), true
	}
	if !counted && !excused {
		return OriginServer
	}
	return worst
}

func (m *machine) originOfThing(t thing, known facts) Origin {
	switch t := t.(type) {
	case *symbol:
		return m.originOf(t, known)
	case *list:
		if items := m.get(&t.items); len(items) > 0 && m.spend() && !items.any(is[*list]) {
			return m.origin(items, known)
		}
		return OriginCaller // an empty list matches nothing
	case *object, *promise:
		best := OriginServer
		m.symbols(one(t), func(s *symbol, given facts) { best = max(best, m.originOf(s, known.and(given))) })
		return best
	}
	if t == anything {
		return OriginUnknown
	}
	return OriginServer
}
