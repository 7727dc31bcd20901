package isolation

import (
	"cmp"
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
		r.Facts[Fact{f.Object.String(), f.Claim, command}] = true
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

// Access is what one kind of caller could do to one tenant's rows of a table or view.
type Access struct {
	Object string `json:"object"`
	Caller string `json:"caller"`
	// Each is "yes", "some", "no", "error" or "untested", or "" if it was not tried.
	Select string `json:"select"`
	Insert string `json:"insert"`
	Update string `json:"update"`
	Delete string `json:"delete"`
}

var answers = []string{"", "no", "untested", "error", "some", "yes"}

// enter puts an outcome in the matrix. Of several callers of one kind, the one that got furthest counts.
func (r *run) enter(object, caller string, command catalog.Privilege, o *outcome) {
	i := len(r.Matrix) - 1
	for i >= 0 && r.Matrix[i].Object == object && r.Matrix[i].Caller != caller {
		i--
	}
	if i < 0 || r.Matrix[i].Object != object {
		i, r.Matrix = len(r.Matrix), append(r.Matrix, Access{Object: object, Caller: caller})
	}
	line := &r.Matrix[i]
	place := map[catalog.Privilege]*string{
		catalog.Select: &line.Select, catalog.Insert: &line.Insert, catalog.Update: &line.Update, catalog.Delete: &line.Delete,
	}[command]
	if answer := o.answer(command); slices.Index(answers, answer) > slices.Index(answers, *place) {
		*place = answer
	}
}

func (o *outcome) answer(command catalog.Privilege) string {
	switch {
	case o.allowed() && (o.onlyPublished() || command == catalog.Select && len(o.reached) < len(o.tried)):
		return "some"
	case o.allowed():
		return "yes"
	case o.refused():
		return "no"
	case o.verdict == failed:
		return "error"
	case o.verdict == untested:
		return "untested"
	}
	return ""
}

func (r *run) tabulate(t *synth.Table) {
	for _, p := range slices.Concat(r.outsiders(t), r.insiders(t)) {
		for _, command := range commands {
			// What somebody adds to a personal table is their own, and not the tenant's.
			if command != catalog.Insert || p == r.Anon || !personal(t) {
				r.enter(t.Name.String(), key(p), command, r.cell(t, command, p))
			}
		}
	}
	if s := r.self(t); s != nil {
		for _, command := range commands {
			r.enter(t.Name.String(), "self", command, r.selfCell(t, s, command))
		}
	}
}
