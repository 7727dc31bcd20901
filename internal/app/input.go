package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
)

// This file says how much say a request has in a value, and what has looked at it.

func (m *machine) makeup(v value) Makeup {
	switch {
	case v.any(isUnexamined):
		return Raw
	case m.carries((*symbol).isInput, v):
		return Sent
	case v.may(anything), v.present().any(isConstant), len(v.present()) == 0:
		return Fixed
	}
	return Derived
}

// examine notes that a test may have narrowed what some values can be.
func examine(values ...value) {
	for _, v := range values {
		for _, o := range v {
			if s, ok := o.thing.(*symbol); ok {
				s.examined = true
			}
		}
	}
}

// isUnexamined reports whether a thing is a part of the request, or one of its
// keys, that may be whatever the caller likes.
func isUnexamined(t thing) bool {
	s, ok := t.(*symbol)
	if !ok || s.examined {
		return false
	}
	for constant := range s.tests {
		if constant != nil {
			return false
		}
	}
	if s.provenance == fromParts && s.pattern == "" && len(s.parts) == 1 && s.keyOf {
		s = s.parts[0]
	}
	for outer := s; outer != nil; outer = outer.parent {
		if outer.unvalidated != nil || outer.validated {
			return false
		}
	}
	return s.isInput()
}

// keysOfSymbol stands for the keys of a value whose fields are not known.
func (m *machine) keysOfSymbol(v value) value {
	keys := m.blend(v)
	if s, ok := first[*symbol](keys); ok {
		s.keyOf = true
		if whole, ok := first[*symbol](v); ok {
			whole.keys = append(whole.keys, s)
		}
	}
	return keys
}

// nearMiss returns a check that a reader may take for the one that a call lacks.
func (m *machine) nearMiss(use *Use, known facts) finding.Place {
	if use.Scope == OriginCaller {
		return finding.Place{}
	}
	if at := m.request.selfDeclared; at.IsValid() {
		return finding.Place{At: at, Message: "the check before it accepts user_metadata, which users set themselves"}
	}
	i := slices.IndexFunc(known, func(f *fact) bool {
		return f.tied != nil && f.tied.isInput() && !f.tied.credential && f.tied.name != "" && !isIndex(f.tied.name)
	})
	if i < 0 {
		return finding.Place{}
	}
	name := known[i].tied.name
	if strings.Contains(name, " ") {
		name = "another argument"
	}
	return finding.Place{Message: fmt.Sprintf("the check before it is of %s, which does not pick these rows", name)}
}

func (s *symbol) isCookie() bool {
	return s.isInput() && s.parent != nil && (s.parent.name == "cookies" || s.parent.isCookie())
}

func isFetched(t thing) bool {
	s, ok := t.(*symbol)
	return ok && s.provenance == fromPackage && !isPure(s.module)
}
