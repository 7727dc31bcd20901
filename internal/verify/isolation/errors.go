package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// judgeErrors reports the requests that ended in the project's own error, and
// the commands that the policies allow but a trigger lets nobody finish.
func (r *run) judgeErrors(t *synth.Table) {
	for _, command := range commands {
		outcomes := map[*synth.Person]*outcome{}
		people := slices.Concat(r.insiders(t), r.outsiders(t))
		for _, p := range people {
			outcomes[p] = r.cell(t, command, p)
		}
		if s := r.self(t); s != nil {
			outcomes[s.person] = new(outcome).add(r.selfCell(t, s, command)).add(r.cell(t, command, s.person))
			people = append([]*synth.Person{s.person}, people...)
		}
		var blocked *synth.Person
		works := false
		for _, p := range people {
			o := outcomes[p]
			if works = works || o.allowed(); !o.validated() {
				r.reportError(t.Relation, command, p, o)
			}
			// A BEFORE INSERT trigger runs ahead of the policies, so an outsider's refusal shows nothing.
			if blocked == nil && o.verdict == rejected && (command != catalog.Insert || p.Side == synth.A && r.couldPass(t, command, p)) {
				blocked = p
			}
			if fact := (Fact{t.Name.String(), Recurses, command}); o.verdict != notTried && p != r.Anon {
				r.conclude(fact, o.failure != nil && o.failure.recursed())
			}
		}
		switch {
		case works || !t.RLS || !r.meantToWork(t, command):
		case blocked != nil:
			r.reportBlocked(t, command, blocked, outcomes[blocked])
		default:
			r.reportStuck(t, command, people, outcomes)
		}
	}
}

// meantToWork reports whether nobody's being able to use a command would be news.
func (r *run) meantToWork(t *synth.Table, command catalog.Privilege) bool {
	reported := slices.ContainsFunc(r.Failures, func(f *Failure) bool {
		return f.Object == t.Name && f.Rule == finding.OperationBroken && f.Commands&command != 0
	})
	return !reported && (!r.declared(t.Name) || slices.ContainsFunc(r.Model.Expectations(t.Name), allows(command)))
}

// reportStuck looks for the refusals that no policy meant: a right that the policy itself lacks, or a trigger that drops the change.
func (r *run) reportStuck(t *synth.Table, command catalog.Privilege, people []*synth.Person, outcomes map[*synth.Person]*outcome) {
	for i, p := range people {
		o := outcomes[p]
		if p.Side != synth.A || o.verdict != refused || !r.couldPass(t, command, p) {
			continue
		}
		f := Failure{Rule: finding.OperationBroken, Claim: Fails, Object: t.Name, Commands: command}
		if o.err != nil && lackedRight.MatchString(o.err.Message) && !strings.HasSuffix(o.err.Message, " "+t.Name.Name) {
			f.Fold = "tables have a policy that fails with: " + o.err.Message
			f.Detail, f.Help = o.err.Message, "grant that right to the role, or move the lookup into a security definer function"
			f.Message = fmt.Sprintf("Nobody can {commands} rows of %s, although a policy allows it: %s", t.Name, o.err)
			r.mustAllow(t.Name, p.Name+" can "+access.Verbs(command), o, r.fail(f, p, o))
			return
		}
		if o.err != nil || !hasTrigger(t, command) || r.inspectsValues(t, command) {
			continue
		}
		untriggered := func(q request) *outcome {
			return q.after(arrange("set local session_replication_role = replica")).do(command)
		}
		without := untriggered(r.request(t, p, r.targets(t, command, p)))
		if s := r.self(t); s != nil && i == 0 && command != catalog.Insert {
			without = r.asSelf(t, s, untriggered)
		}
		if without.allowed() {
			f.Detail, f.Help = "discarded", "return NEW from a trigger before an insert or an update, and OLD before a delete"
			f.Message = fmt.Sprintf("Nobody can {commands} rows of %s, although a policy allows it: a trigger discards the change", t.Name)
			r.mustAllow(t.Name, p.Name+" can "+access.Verbs(command), o, r.fail(f, p, o))
			return
		}
	}
}

var lackedRight = lazy.Compile(`^permission denied for (function|table|sequence|view|schema)`)

func (r *run) reportBlocked(t *synth.Table, command catalog.Privilege, p *synth.Person, o *outcome) {
	trigger := triggerOf(t.Relation, o.err)
	f := Failure{
		Rule: finding.OperationBroken, Claim: Fails, Object: t.Name, Commands: command, Detail: trigger.Name, Trigger: trigger.Function,
		Message: fmt.Sprintf("Nobody can {commands} rows of %s, although a policy allows it: the trigger %s fails with %s", t.Name, trigger.Name, o.err),
		Help:    "let the trigger pass ordinary changes, or drop the policy if none is meant",
	}
	source := r.TriggerSource(t.Relation, command)
	switch conditional := source.Mentions("if") || source.Mentions("case") || trigger.When != nil; {
	case !conditional || o.err.Code == insufficientPrivilege && !o.err.Raised():
	case command == catalog.Update && !r.inspectsValues(t, command):
	case command == catalog.Update:
		f.Severity = finding.Warning
	default:
		r.untested(t.Name.String(), fmt.Sprintf("%s could not be tried: the trigger %s refuses our rows: %s", command, trigger.Name, o.err))
		return
	}
	r.mustAllow(t.Name, p.Name+" can "+access.Verbs(command), o, r.fail(f, p, o))
}

// inspectsValues reports whether a table's triggers read a value that we made up, and so may rightly refuse it.
func (r *run) inspectsValues(t *synth.Table, command catalog.Privilege) bool {
	source := r.TriggerSource(t.Relation, command)
	return source.Mentions("select") || source.Mentions("to_jsonb") || slices.ContainsFunc(t.Ordinary(), func(column string) bool {
		return strings.Contains(strings.ReplaceAll(source.Text, `"`, ""), "."+strings.ToLower(column))
	})
}

var recursiveRelation = lazy.Compile(`for relation "(.*)"$`)

// reportError reports the probe of an outcome that failed, if one did.
func (r *run) reportError(on *catalog.Relation, command catalog.Privilege, p *synth.Person, o *outcome) {
	if o = o.failure; o == nil {
		return
	}
	f := Failure{
		Rule: finding.OperationBroken, Claim: Fails, Object: on.Name, Commands: command, Detail: o.err.Code,
		Message: fmt.Sprintf("A request to {commands} rows of %s ends in an error that is no refusal: %s", on.Name, o.err),
		Help:    "mend the policy or the trigger; to refuse a change, raise SQLSTATE 42501, P0001 or 23514",
	}
	if trigger := triggerOf(on, o.err); trigger != nil {
		f.Trigger = trigger.Function
	}
	if o.recursed() && f.Trigger == (catalog.Name{}) {
		f.Claim, f.Help = Recurses, "move the lookup into a security definer function, which the table's policies do not apply to"
		f.Message = fmt.Sprintf("A request to {commands} rows of %s fails: %s", on.Name, o.err)
		// One policy breaks every table that consults its own, and is reported once.
		if match := recursiveRelation.FindStringSubmatch(o.err.Message); match != nil && match[1] != on.Name.Name {
			culprit := r.Table(catalog.Name{Schema: on.Name.Schema, Name: match[1]})
			if slices.Contains(r.tables, culprit) && r.cell(culprit, catalog.Select, p).recursed() {
				return
			}
		}
	}
	known := len(r.Failures)
	if failure := r.fail(f, p, o); len(r.Failures) > known {
		o.verdict = refused
		r.mustRefuse(on.Name, fmt.Sprintf("%s gets no error from %s", p.Name, command), o, failure)
	}
}
