package isolation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// fail records a failure, or adds a caller and a command to the one with the same cause.
func (r *run) fail(f Failure, who *synth.Person, o *outcome) *Failure {
	f.Rule, f.Severity = cmp.Or(f.Rule, finding.IsolationBroken), cmp.Or(f.Severity, finding.Error)
	f.who, f.Probe = who, o.probe
	for _, command := range f.Commands.Each() {
		r.Facts[Fact{f.Object.String(), f.Claim, command}] = Shown
		if f.Caller != "" {
			r.Facts[Fact{f.Object.String(), Breaks(f.Caller), command}] = Shown
		}
	}
	i := slices.IndexFunc(r.Failures, func(other *Failure) bool {
		return other.Object == f.Object && other.Function == f.Function && other.Rule == f.Rule && other.Claim == f.Claim &&
			other.Detail == f.Detail && other.Severity == f.Severity
	})
	if i < 0 {
		i, r.Failures = len(r.Failures), append(r.Failures, &f)
	}
	known := r.Failures[i]
	if known.Commands |= f.Commands; known.who == who {
		known.whoCould |= f.Commands
	}
	if who != nil && !slices.Contains(known.Callers, key(who)) {
		known.Callers = append(known.Callers, key(who))
	}
	return known
}

// Text returns the failure's message.
func (f *Failure) Text() string {
	text := strings.NewReplacer("{who}", describe(f.who), "{commands}", verbs(f.whoCould)).Replace(f.Message)
	return strings.ToUpper(text[:1]) + text[1:]
}

// mustRefuse makes a check of an outcome. With no failure, the rows that it reached are accepted.
func (r *run) mustRefuse(object catalog.Name, name string, o *outcome, f *Failure) {
	// A later policy may let only one of the drafts in.
	if f == nil && len(o.drafts) > 1 {
		for i, draft := range o.drafts {
			r.mustRefuse(object, fmt.Sprintf("%s (%d)", name, i+1), draft, nil)
		}
		return
	}
	var rows []int
	for i, row := range o.atStake {
		if f != nil || !slices.Contains(o.reached, row) {
			rows = append(rows, i)
		}
	}
	if len(rows) > 0 && (o.allowed() || o.refused()) {
		r.Checks = append(r.Checks, Check{probe.Check{Object: object.String(), Name: name, Probe: o.probe, Rows: rows}, f})
	}
}

func (r *run) mustAllow(object catalog.Name, name string, o *outcome, f *Failure) {
	rows := make([]int, max(len(o.atStake), 1))
	for i := range rows {
		rows[i] = i
	}
	r.Checks = append(r.Checks, Check{probe.Check{Object: object.String(), Name: name, Probe: o.probe, Rows: rows, Allowed: true}, f})
}

// forbid reports an outcome if it was allowed, and makes a check of it either way.
func (r *run) forbid(f Failure, who *synth.Person, what string, o *outcome) {
	var failure *Failure
	if r.note(Fact{f.Object.String(), f.Claim, f.Commands}, o); o.allowed() {
		failure = r.fail(f, who, o)
	}
	r.mustRefuse(f.Object, who.Name+" cannot "+what, o, failure)
}

// key names a caller as an [expect] table or the matrix does.
func key(p *synth.Person) string {
	switch {
	case p.Side == synth.B:
		return "other tenant"
	case p.Caller.Name == "":
		return "self"
	}
	return p.Caller.Name
}

func describe(p *synth.Person) string {
	switch {
	case p == nil:
		return "anybody"
	case p.Caller.Name == "" && p.Side == synth.B:
		return "a user with rows of their own"
	case p.Caller.Name == "":
		return "a signed-in user"
	case p.Caller.Kind == access.Anon:
		return "anybody who is not signed in"
	case p.Caller.Kind == access.Stranger:
		return "any signed-in user"
	case p.Side == synth.B:
		return "another tenant's " + p.Caller.Name
	}
	return "a user with the role " + p.Caller.Name
}

func verbs(commands catalog.Privilege) string {
	names := commands.Names()
	if i := slices.Index(names, "select"); i >= 0 {
		names[i] = "read"
	}
	return list(names)
}

func list(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
