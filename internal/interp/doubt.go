package interp

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A doubtKey keeps a loop from reporting the same doubt on every round. Object is
// 0 for the gap itself.
type doubtKey struct {
	at      source.Span
	aspects catalog.Aspect
	object  catalog.ID
}

func (s *Session) report(d catalog.Doubt) {
	d.At = s.at
	d.Objects = slices.DeleteFunc(d.Objects, func(id catalog.ID) bool {
		key := doubtKey{d.At, d.Aspects, id}
		seen := s.doubts[key]
		s.doubts[key] = true
		return seen
	})
	if key := (doubtKey{at: d.At}); len(d.Objects) > 0 || !s.doubts[key] {
		s.doubts[key] = true
		s.host.Doubt(d)
	}
}

// gap notes something amiss that leaves no object in doubt.
func (s *Session) gap(reason string) { s.report(catalog.Doubt{Reason: reason}) }

// abandon notes code that was not run to its end.
func (s *Session) abandon(code, reason string) {
	if !s.mayChangeSchema(code, s.host.SearchPath()) {
		s.gap(reason)
		return
	}
	d := catalog.Doubt{Reason: reason, Objects: s.matching("*", "*", anything)}
	calls := s.callsSchemaChange(code, s.host.SearchPath())
	for aspect, words := range aspectWords {
		if calls || words.MatchString(code) {
			d.Aspects |= aspect
		}
	}
	s.report(d)
}

// aspectWords has what code must say, in a statement or in a string, to change each aspect.
var aspectWords = map[catalog.Aspect]lazy.Regexp{
	catalog.AspectRLS:      lazy.Compile(`(?i)\bsecurity\b`),
	catalog.AspectPolicies: lazy.Compile(`(?i)\b(policy|cascade)\b`),
	catalog.AspectGrants:   lazy.Compile(`(?i)\b(grant|revoke|owner)\b`),
	catalog.AnyAspect:      lazy.Compile(`(?i)\b(view|function|trigger|rename|schema|drop\s+table|pg_get_functiondef)\b`),
}

// doubt notes a command that may or may not run. Its text may have holes, so it
// is read word by word and not parsed.
func (s *Session) doubt(sql string, reached presence) {
	words := readWords(sql)
	if words.start("set") || words.start("reset") || words.start("truncate") || words.start("comment") || words.has("temp", "temporary") && words.start("create") {
		return
	}
	d := catalog.Doubt{Reason: "the statement was taken to run, but that depends on " + reached.Cause.Why}
	if reached.Absent {
		d.Reason = "the statement was not run, because it depends on " + reached.Cause.Why
	}
	d.Aspects, d.Objects = s.touchedBy(words)
	s.report(d)
}
