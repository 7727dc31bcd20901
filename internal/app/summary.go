package app

import (
	"slices"
	"strconv"
	"strings"
)

// Most of the code that a request runs logs, formats or computes. A function
// that has been seen to do only that is not run again.
const (
	// cheapCall is the number of steps up to which a function is always run.
	cheapCall = 60
	// cheapCheck is the same for one that is given the caller or a row, and so
	// may be a check that earlier arguments did not bring out.
	cheapCheck = 600
	// maxIdleSteps is how long code that has nothing to do with clients is followed.
	maxIdleSteps = 4000
)

// A summary is what the runs of one function have shown.
type summary struct {
	steps int
	// matters says that it has queried, checked, answered or thrown, or returned more than data.
	matters bool
	// givesClient says that it has returned a client or a function.
	givesClient bool
	// readsSettings says that it has returned an environment variable.
	readsSettings bool
	// results holds what it has returned for constant arguments.
	results map[string]value
	// searched holds the arguments that a search has run it with.
	searched map[string]bool
}

// noteEffect marks the running code as code that matters.
func (m *machine) noteEffect() { m.effects, m.lastEffect = m.effects+1, m.steps }

// callClosure runs a function of the project's, unless that would show nothing new.
func (m *machine) callClosure(c *closure, call *invocation) value {
	s := m.summaries[c.node]
	if s != nil && s.results != nil && !s.matters && c.scope.parent == nil {
		if key, ok := constantKey(call); ok && s.results[key] != nil {
			return s.results[key]
		}
	}
	if m.canSkip(s, c, call) {
		return m.skipped(call)
	}
	effects, steps := m.effects, m.steps
	v := m.decide(c, call)
	if m.request == nil && m.search == nil {
		return v
	}
	if s == nil {
		s = &summary{}
		m.summaries[c.node] = s
	}
	s.steps = max(s.steps, m.steps-steps)
	s.matters = s.matters || m.effects > effects || m.dead
	if s.steps > cheapCall/3 && !s.givesClient && (!s.matters || m.search != nil) {
		m.noteResult(s, v, call)
	}
	return v
}

// noteResult records whether a result is more than data computed from the arguments.
func (m *machine) noteResult(s *summary, v value, call *invocation) {
	given := m.sources(append([]value{call.this}, call.args...)...)
	isNew := func(part *symbol) bool {
		return part.provenance != fromParts && part.provenance != fromPackage && part.provenance != fromEnv &&
			!slices.ContainsFunc(given, func(arg *symbol) bool { return arg.root == part.root })
	}
	fixed := true
	m.walk(v, nil, 3, func(t thing, _ facts) {
		switch t := t.(type) {
		case *object:
			s.givesClient = s.givesClient || t.class != nil && !t.class.isError()
		case *symbol:
			s.matters = s.matters || t.draws(isNew)
			s.readsSettings = s.readsSettings || t.draws((*symbol).isSetting)
			fixed = fixed && t.provenance == fromEnv
		default:
			s.givesClient = s.givesClient || isFunction(t) || is[responder](t)
			s.matters = s.matters || t == response || t == onward
		}
	})
	s.matters = s.matters || s.givesClient
	if key, ok := constantKey(call); ok && fixed && !s.matters && !v.any(isAwaitable) {
		if s.results == nil {
			s.results = map[string]value{}
		}
		s.results[key] = v
	}
}

// constantKey spells a call's arguments, if each is a constant or the request.
func constantKey(call *invocation) (string, bool) {
	var key strings.Builder
	for _, arg := range call.args {
		if len(arg) != 1 {
			return "", false
		}
		switch t := arg[0].thing.(type) {
		case text:
			key.WriteString(strconv.Quote(string(t)))
		case literal:
			key.WriteString(string(t))
		default:
			if o, ok := t.(*object); !ok || !o.isRequest {
				return "", false
			}
		}
		key.WriteByte(',')
	}
	return key.String(), call.this == nil
}

func (m *machine) canSkip(s *summary, c *closure, call *invocation) bool {
	switch {
	case m.search != nil:
		return m.searchedBefore(s, c, call)
	case m.request == nil, c.scope.parent != nil && c.owner == nil:
		// A nested function may read and write the variables around it.
		return false
	case s == nil:
		return m.steps-m.lastEffect > maxIdleSteps && m.frame.depth > 3 && !m.traitsOf(c.scope.module.file.Path).calls && !m.isHanded(call)
	case s.matters, s.readsSettings, s.steps <= cheapCall, m.isHanded(call):
		return false
	}
	if _, constant := constantKey(call); constant && s.steps <= cheapCheck {
		return false
	}
	return s.steps > cheapCheck || !m.carries(func(s *symbol) bool {
		return s.provenance == fromIdentity || s.provenance == fromRow || s.credential || s.sample != ""
	}, call.args...)
}

// isHanded reports whether a call is given a client or a function.
func (m *machine) isHanded(call *invocation) bool {
	for _, arg := range call.args {
		if arg.any(func(t thing) bool { return isFunction(t) || is[*client](t) || is[*query](t) }) {
			return true
		}
	}
	return false
}

// searchedBefore reports whether a search has run a function with the same clients and names.
func (m *machine) searchedBefore(s *summary, c *closure, call *invocation) bool {
	if s == nil || s.givesClient || s.readsSettings || s.steps <= cheapCall || c.scope.module.file == m.search.file && m.search.holdsTarget(c.node) {
		return false
	}
	var key strings.Builder
	for _, arg := range append([]value{call.this}, call.args...) {
		m.walk(arg, nil, 2, func(t thing, _ facts) {
			switch t := t.(type) {
			case *client:
				key.WriteString(t.Role.String())
			case *query, *closure:
				key.WriteString(strconv.Itoa(len(s.searched)))
			}
		})
		if name, ok := arg.text(); ok && m.traitsOf(c.scope.module.file.Path).calls {
			key.WriteString(name)
		}
	}
	if key.Len() == 0 && call.this == nil || s.searched[key.String()] {
		return true
	}
	if s.searched == nil {
		s.searched = map[string]bool{}
	}
	s.searched[key.String()] = true
	return false
}

func (m *machine) skipped(call *invocation) value {
	if m.search != nil {
		return unknown
	}
	return m.blend(call.args...)
}
