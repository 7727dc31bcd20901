package isolation

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// An ending is one way for a membership to be over.
type ending struct {
	// how completes "after their row in the table".
	how  string
	step probe.Step
	// trait is set if the row stays.
	trait *synth.Trait
}

// tryOutstaying ends each member's membership, and repeats what it had let them do.
func (r *run) tryOutstaying(t *synth.Table) {
	if t.Ownership.Membership == nil || t.TenantLink() == nil {
		return
	}
	tried := map[cell]bool{}
	for _, p := range r.ranked(t) {
		if p.Caller.Table != t.Name || p.Row(t) == nil || p.Founded {
			continue
		}
		// A write is tried with the lowest role that has it.
		powers := slices.DeleteFunc(r.powers(p), func(c cell) bool { return tried[c] && c.command != catalog.Select })
		former := r.Detached(p)
		for _, e := range r.endings(t, p) {
			for _, power := range powers {
				tried[power] = true
				r.repeat(power, p, former, t, e)
			}
			r.tryReviving(t, p, former, e)
		}
	}
}

func (r *run) endings(t *synth.Table, p *synth.Person) []ending {
	row := p.Row(t)
	update := func(values map[string]synth.Value) string {
		return fmt.Sprintf("update %s set %s where %s", t.SQL(), t.Assignments(values), row.Where())
	}
	var endings []ending
	add := func(how, sql string, trait *synth.Trait) {
		// A trigger may refuse the change from anybody but the tenant's founder, or from everybody.
		q := r.request(t, p, []*synth.Row{row})
		for _, step := range []probe.Step{{Kind: probe.Arrange, As: r.Cast(synth.A).Founder, SQL: sql}, arrange(synth.Unchecked(sql))} {
			if q.probe(step, q.inspection(q.stored(wholeRow))).err == nil {
				endings = append(endings, ending{how, step, trait})
				return
			}
		}
	}
	switch link := t.TenantLink(); {
	case !t.Ownership.IsProfile:
		add("is deleted", "delete from "+t.SQL()+" where "+row.Where(), nil)
	case !link.Required():
		add("has no "+link.Column(), update(map[string]synth.Value{link.Column(): synth.Null}), nil)
	}
	for _, trait := range t.Endings() {
		// The owner's change must stand even if a trigger would undo it.
		endings = append(endings, ending{"has " + trait.Condition, arrange(synth.Unchecked(update(trait.Values))), &trait})
	}
	return endings
}

func (r *run) repeat(power cell, p, former *synth.Person, members *synth.Table, e ending) {
	t, command := power.table, power.command
	rows := slices.DeleteFunc(beyond(r.cell(t, command, p), r.cell(t, command, r.Stranger), command), func(row *synth.Row) bool {
		return command != catalog.Insert && row.Names(p)
	})
	// Access that outsiders have too, or that another of their rows gives, is not the membership's doing.
	if len(rows) == 0 || r.failed(t, OutsiderReaches, command) || r.otherwiseTied(p, members) {
		return
	}
	r.forbid(Failure{
		Claim: Outlasts, Object: t.Name, Commands: command, Detail: members.Name.String() + " " + e.how,
		Message: fmt.Sprintf("A former member can still {commands} the tenant's rows of %s, after their row in %s %s", t.Name, members.Name, e.how),
		Help:    "make the policies and their helpers accept only a live row of " + members.Name.String(),
		Fold:    fmt.Sprintf("tables stay open to a former member whose row in %s %s", members.Name, e.how),
	}, p, fmt.Sprintf("%s once their row in %s %s", access.Verbs(command), members.Name.Name, e.how), r.request(t, former, rows, e.step).do(command))
}

// otherwiseTied reports whether a foreign key made a person a member of something else too.
func (r *run) otherwiseTied(p *synth.Person, members *synth.Table) bool {
	return slices.ContainsFunc(r.Tables, func(t *synth.Table) bool {
		row := p.Row(t)
		return t != members && t.Ownership.Membership != nil && row != nil && row.Side == synth.A
	})
}

// tryReviving has a former member undo the change that ended their membership.
func (r *run) tryReviving(t *synth.Table, p, former *synth.Person, e ending) {
	if e.trait == nil || len(r.powers(p)) == 0 {
		return
	}
	live := map[string]synth.Value{}
	for column := range e.trait.Values {
		live[column] = p.Row(t).Values[column]
	}
	columns := columnList(live)
	r.forbid(Failure{
		Claim: Escalates, Object: t.Name, Commands: catalog.Update, Detail: columns,
		Message: fmt.Sprintf("A former member can bring back their own row in %s, by changing %s", t.Name, columns),
		Help:    "grant update on the other columns only, or let the update policy accept only a live row",
	}, p, "come back from "+e.trait.Condition, r.request(t, former, []*synth.Row{p.Row(t)}, e.step).set(live))
}
