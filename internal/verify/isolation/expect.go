package isolation

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

func (r *run) line(object catalog.Name, caller string) (access.Expectation, bool) {
	for _, line := range r.Model.Expectations(object) {
		if line.Caller == caller {
			return line, true
		}
	}
	return access.Expectation{}, false
}

func (r *run) expectation(t *synth.Table, caller string) (access.Expectation, bool) {
	return r.line(t.Name, caller)
}

func (r *run) declared(object catalog.Name) bool { return len(r.Model.Expectations(object)) > 0 }

// A performer is somebody who can be asked to do what an [expect] line says.
type performer struct {
	person *synth.Person
	does   func(catalog.Privilege) *outcome
	edits  func([]synth.Change) *outcome
	// standby marks one who may have more than the role gives, so that only their successes count.
	standby bool
}

func (r *run) judgeExpectations(t *synth.Table) {
	for _, line := range r.Model.Expectations(t.Name) {
		performers := r.performers(t, line.Caller)
		if len(performers) == 0 {
			r.untested(t.Name.String(), fmt.Sprintf("[expect] names the caller %s, and no such role was found for it", line.Caller))
			continue
		}
		for _, command := range commands {
			switch {
			case command == catalog.Insert && !insertIsJudged(t, line.Caller, line.Commands&command != 0):
			case line.Commands&command != 0:
				r.expectAllowed(t, line.Caller, command, "", performers, func(p performer) *outcome { return p.does(command) })
			case line.Caller != "anon" && line.Caller != "stranger":
				r.expectRefused(t, line.Caller, command, performers)
			}
		}
		for _, column := range line.Columns {
			changes := lists.Filter(r.Changes(t), func(c synth.Change) bool { return c.Column == column })
			if len(changes) == 0 {
				r.untested(t.Name.String(), fmt.Sprintf("update(%s) could not be tried: it is no ordinary column, or no other value fits it", column))
				continue
			}
			r.expectAllowed(t, line.Caller, catalog.Update, column, performers, func(p performer) *outcome { return p.edits(changes) })
		}
	}
}

// insertIsJudged leaves out the inserts that add nothing to a tenant.
func insertIsJudged(t *synth.Table, caller string, listed bool) bool {
	outsider := caller == "anon" || caller == "stranger"
	switch {
	case t.Ownership.Membership != nil && !t.Ownership.IsProfile:
		return outsider
	case len(t.Ownership.Members) > 0:
		return listed && (outsider || caller == "self")
	}
	return !personal(t) || caller == "self" || listed
}

func (r *run) performers(t *synth.Table, caller string) []performer {
	as := func(p *synth.Person, standby bool) performer {
		return performer{
			person: p, standby: standby,
			does: func(command catalog.Privilege) *outcome { return r.cell(t, command, p) },
			edits: func(changes []synth.Change) *outcome {
				return r.request(t, p, t.RowsOf(synth.A)).update(changes)
			},
		}
	}
	switch s := r.self(t); {
	case caller == "anon":
		return []performer{as(r.Anon, false)}
	case caller == "stranger":
		return []performer{as(r.Stranger, false)}
	case caller == "self" && s != nil:
		return []performer{{
			person: s.person,
			does:   func(command catalog.Privilege) *outcome { return r.selfCell(t, s, command) },
			edits: func(changes []synth.Change) *outcome {
				return r.asSelf(t, s, func(q request) *outcome { return q.update(changes) })
			},
		}}
	}
	var performers []performer
	holders := r.holders(t, caller)
	for _, p := range holders {
		performers = append(performers, as(p, p.Understudy))
	}
	// Policies often go by the tenant's own owner column, and then its founder is the only owner.
	founder := r.Cast(synth.A).Founder
	for _, p := range holders {
		if source := r.Table(p.Caller.Table); source != nil && slices.Contains(founder.Seats, synth.Seat{Table: source, Role: caller}) && caller == "owner" {
			first := as(founder, true)
			first.does = func(command catalog.Privilege) *outcome {
				if t == source.Tenant() && command != catalog.Insert {
					return r.request(t, founder, t.RowsOf(synth.A)).do(command)
				}
				return r.cell(t, command, founder)
			}
			return append(performers, first)
		}
	}
	return performers
}

// holders lists the people with a role. Where two membership tables have it, the one nearest the row counts.
func (r *run) holders(t *synth.Table, role string) []*synth.Person {
	all := slices.DeleteFunc(slices.Clone(r.People), func(p *synth.Person) bool {
		return p.Caller.Name != role || p.Side == synth.B || p.Caller.Kind != access.Member && p.Caller.Kind != access.Global
	})
	for _, tenant := range t.Lineage() {
		near := lists.Filter(all, func(p *synth.Person) bool { return len(p.Seats) > 0 && p.Seats[0].Table.Tenant() == tenant })
		if len(near) > 0 {
			return near
		}
	}
	return all
}

func (r *run) expectAllowed(t *synth.Table, caller string, command catalog.Privilege, column string, performers []performer, do func(performer) *outcome) {
	o, who := &outcome{}, performers[0].person
	for _, p := range performers {
		if o.add(do(p)); o.allowed() {
			break
		}
	}
	what := access.Verbs(command)
	if column != "" {
		what += " " + column
	}
	var failure *Failure
	switch {
	case o.verdict == failed:
		r.reportError(t.Relation, command, who, o)
		return
	case o.verdict == notTried, o.verdict == untested, o.verdict == rejected && command == catalog.Insert && r.refusesOurRows(t):
		r.untested(t.Name.String(), fmt.Sprintf("%s by %s could not be tried%s", what, caller, because(o)))
		return
	case o.verdict == refused && r.couldPass(t, command, who) && turnsOnValues(t, command):
		r.untested(t.Name.String(), fmt.Sprintf("%s by %s was refused, but a policy tests values that our rows may lack", what, caller))
		return
	case !o.allowed():
		f := Failure{
			Rule: finding.OperationBroken, Claim: Unexpected, Object: t.Name, Commands: command, Detail: caller + " " + column, Caller: caller,
			Message: fmt.Sprintf("The caller %s cannot {commands} rows of %s, although [expect] says so%s", caller, t.Name, because(o)),
			Help:    "add the policy or the grant that it lacks, or correct rlsvet.toml",
		}
		if column != "" {
			f.Message = fmt.Sprintf("The caller %s cannot update the column %s of %s, although [expect] says so%s", caller, column, t.Name, because(o))
		}
		if o.verdict == rejected {
			f.Trigger, f.Help = triggerOf(t.Relation, o.err).Function, "let the trigger pass this change, or correct rlsvet.toml"
		}
		failure = r.fail(f, who, o)
	}
	r.conclude(Fact{t.Name.String(), Breaks(caller), command}, failure != nil)
	r.mustAllow(t.Name, caller+" can "+what, o, failure)
}

// openToAll reports whether an outcome is no more than a stranger rightly gets.
func (r *run) openToAll(t *synth.Table, command catalog.Privilege, o *outcome) bool {
	stranger := r.cell(t, command, r.Stranger)
	return stranger.allowed() && (command != catalog.Insert || !personal(t)) && (!stranger.onlyPublished() || o.onlyPublished()) &&
		r.trespass(t, command, r.Stranger, stranger).Severity == accepted
}

var inequality = lazy.Compile(` (<|<=|>|>=|~|~~|~\*|~~\*) `)

// turnsOnValues reports whether a command's policies test a value that we made up without regard to them, such as a date.
func turnsOnValues(t *synth.Table, command catalog.Privilege) bool {
	return slices.ContainsFunc(t.Policies, func(p *catalog.Policy) bool {
		return p.Commands&command != 0 && slices.ContainsFunc([]*catalog.Expr{p.Using, p.WithCheck}, func(e *catalog.Expr) bool {
			return e != nil && inequality.MatchString(e.SQL) && slices.ContainsFunc(e.Uses, func(use catalog.Use) bool { return use.Object == t.ID && t.IsArbitrary(use.Column) })
		})
	})
}

func because(o *outcome) string {
	if o.err == nil {
		return ""
	}
	return ": " + o.err.String()
}

func (r *run) expectRefused(t *synth.Table, caller string, command catalog.Privilege, performers []performer) {
	for _, p := range performers {
		if p.standby {
			continue
		}
		o := p.does(command)
		var failure *Failure
		// What is published to everybody is not the role's doing.
		if o.allowed() && (command != catalog.Select || !o.onlyPublished()) && !r.openToAll(t, command, o) {
			whose := "the tenant's"
			if caller == "self" {
				whose = "their own"
			}
			failure = r.fail(Failure{
				Claim: Unexpected, Object: t.Name, Commands: command, Detail: caller, Caller: caller,
				Message: fmt.Sprintf("The caller %s can {commands} %s rows of %s, which [expect] does not allow", caller, whose, t.Name),
				Help:    "narrow the policy that lets them, or correct rlsvet.toml",
			}, p.person, o)
		} else if !o.allowed() {
			r.note(Fact{t.Name.String(), Breaks(caller), command}, o)
		}
		if o.verdict == untested {
			r.untested(t.Name.String(), fmt.Sprintf("%s by %s could not be tried%s", access.Verbs(command), caller, because(o)))
		}
		r.mustRefuse(t.Name, fmt.Sprintf("%s cannot %s", caller, access.Verbs(command)), o, failure)
	}
}

func allows(command catalog.Privilege) func(access.Expectation) bool {
	return func(line access.Expectation) bool { return line.Commands&command != 0 }
}
