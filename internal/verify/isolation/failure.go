package isolation

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// A Failure is one thing that went wrong, for all the callers and commands that show it.
type Failure struct {
	Rule     finding.RuleID
	Severity finding.Severity
	Claim    Claim
	Object   catalog.Name
	// Function is set when the object is one.
	Function *catalog.Function
	// Detail tells failures of one claim on one object apart.
	Detail   string
	Callers  []string
	Commands catalog.Privilege
	// Message has {who} for the first caller and {commands} for what they can do.
	Message, Help, Fold string
	// Caller is the line of an [expect] table that it goes against, if any.
	Caller string
	// Trigger is the function that raised the error, if one did.
	Trigger catalog.Name
	// Probe shows it.
	Probe probe.Probe

	who      *synth.Person
	whoCould catalog.Privilege
}

// Text returns the failure's message.
func (f *Failure) Text() string {
	text := strings.NewReplacer("{who}", describe(f.who), "{commands}", access.Verbs(f.whoCould)).Replace(f.Message)
	return strings.ToUpper(text[:1]) + text[1:]
}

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

// failed reports whether a failure of some claim and command is already known on a table.
func (r *run) failed(t *synth.Table, claim Claim, command catalog.Privilege) bool {
	return slices.ContainsFunc(r.Failures, func(f *Failure) bool {
		return f.Object == t.Name && f.Claim == claim && f.Commands&command != 0 && f.Severity == finding.Error
	})
}

func columnList(values map[string]synth.Value) string {
	return phrase.List(slices.Sorted(maps.Keys(values)), len(values))
}
