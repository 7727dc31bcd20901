package routine

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
)

// A run is the trace of one function for one role.
type run struct {
	*eval.Trace
	access    *access.Model
	evaluator *eval.Evaluator
	// unread says why a condition was taken to stop the caller, though it was not read in full.
	unread   string
	paths    map[*eval.Path][]*route
	formulas map[*logic.Formula][]*route
}

func (a *Analysis) newRun(role string, trace func(*run) *eval.Trace) *run {
	u := &run{
		access: a.access, evaluator: a.access.Evaluator(role),
		paths: map[*eval.Path][]*route{}, formulas: map[*logic.Formula][]*route{},
	}
	u.Trace = trace(u)
	return u
}

// IsOpen reports whether a caller with no privilege can take a path.
func (u *run) IsOpen(p *eval.Path) bool { return len(u.routes(p)) > 0 }

// IsCaller reports whether an argument can only be the caller's id, or NULL, on a path.
func (u *run) IsCaller(p *eval.Path, argument *logic.Term) bool {
	routes := u.routes(p)
	isSelf := func(r *route) bool { return slices.Contains(r.self, argument.Text) }
	return slices.ContainsFunc(routes, isSelf) && !slices.ContainsFunc(routes, func(r *route) bool {
		class := r.facts.ClassOfTerm(argument)
		return !isSelf(r) && (class == nil || !class.Null)
	})
}

// routes returns none if every way along a path takes a privilege, or there is no way.
func (u *run) routes(p *eval.Path) []*route {
	routes, done := u.paths[p]
	if done || p == nil {
		return routes
	}
	routes = []*route{{facts: &logic.Way{}}}
	if len(p.Any) > 0 {
		routes = nil
		for _, each := range p.Any {
			routes = append(routes, u.routes(each)...)
		}
		routes = pruned(routes)
	}
	for _, each := range p.All {
		if len(routes) > 0 {
			routes = product(routes, u.routes(each))
		}
	}
	if p.Holds != nil && len(routes) > 0 {
		routes = product(routes, u.through(p.Holds, p.Holds.Has(callerKinds...)))
	}
	u.paths[p] = routes
	return routes
}

var callerKinds = []logic.Kind{logic.User, logic.Claim, logic.Header}

func isAboutCaller(t *logic.Term) bool { return t.Has(callerKinds...) }

// namesCaller matches "argument = auth.uid()", which changes what the rest of a condition says.
func namesCaller(f *logic.Formula) bool {
	return len(f.Conjuncts()) == 1 && len(f.Alternatives()) == 0 && f.Has(logic.User) &&
		!f.Mentions(func(t *logic.Term) bool { return t.Kind == logic.Column && t.Row.ID != logic.SubjectID })
}

// through returns the routes through a part of a condition, given whether the whole is about the caller.
func (u *run) through(f *logic.Formula, aboutCaller bool) []*route {
	routes, done := u.formulas[f]
	if done {
		return routes
	}
	// Expanding is what costs, so it is done on the smallest pieces that can be read alone.
	switch groups := logic.Independent(f.Conjuncts()); {
	case len(groups) > 1 && !slices.ContainsFunc(groups, namesCaller):
		routes = []*route{{facts: &logic.Way{}}}
		for _, group := range groups {
			if len(routes) > 0 {
				routes = product(routes, u.through(group, aboutCaller))
			}
		}
	default:
		for _, way := range u.evaluator.Expand(withoutOptions(f), f.Has(callerKinds...) || len(f.Alternatives()) > 0) {
			if r := u.read(way, aboutCaller); r != nil {
				routes = append(routes, r)
			}
		}
	}
	u.formulas[f] = pruned(routes)
	return u.formulas[f]
}

// withoutOptions leaves out all but the first few choices that do not concern the
// caller. A search with ten optional filters would have a thousand ways.
func withoutOptions(f *logic.Formula) *logic.Formula {
	const maxOptions = 4
	var kept []*logic.Formula
	options := 0
	for _, part := range f.Conjuncts() {
		if len(part.Alternatives()) > 0 && !part.Has(callerKinds...) {
			if options++; options > maxOptions {
				continue
			}
		}
		kept = append(kept, part)
	}
	if options <= maxOptions {
		return f
	}
	return logic.And(kept...)
}
