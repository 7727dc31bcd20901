package isolation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// A gain is a request that works only after some earlier step.
type gain struct {
	*outcome
	table   *synth.Table
	command catalog.Privilege
}

func (g gain) String() string {
	if g.command == catalog.Insert {
		return "add rows to " + g.table.Name.String()
	}
	return fmt.Sprintf("%s other people's rows of %s", access.Verbs(g.command), g.table.Name)
}

// gained looks among some tables for what as can do after steps, and was cannot do without them.
func (r *run) gained(as, was *synth.Person, steps probe.Probe, among func(*synth.Table) bool) (gain, bool) {
	for _, command := range commands {
		for _, t := range r.tables {
			if !among(t) || command == catalog.Insert && (personal(t) || as.ID != was.ID) {
				continue
			}
			before := r.cell(t, command, was)
			partly := command == catalog.Select && before.allowed() && len(before.reached) < len(before.tried)
			if !before.refused() && !partly || before == r.settled[settlement{t, command, was.Caller.Role}] {
				continue
			}
			rows := lists.Filter(before.tried, func(row *synth.Row) bool { return !slices.Contains(before.reached, row) })
			if o := r.request(t, as, rows, steps...).do(command); o.allowed() {
				return gain{o, t, command}, true
			}
		}
	}
	return gain{}, false
}

// preparation turns a request that succeeded into the setup of another.
func preparation(o *outcome) probe.Probe {
	steps := slices.Clone(o.probe[:len(o.probe)-1])
	steps[len(steps)-1].Kind = probe.Prepare
	if strings.HasSuffix(steps[len(steps)-1].SQL, filterOnCursor) {
		steps = append(steps, arrange("close "+cursor))
	}
	return steps
}

// consults returns a test for the tables whose access may depend on a table.
func (r *run) consults(source *synth.Table) func(*synth.Table) bool {
	return func(t *synth.Table) bool {
		return t == source || t.PolicySource.Mentions(source.Name.Name) || source.Tenant() != nil && slices.Contains(t.Lineage(), source.Tenant())
	}
}

// tryJoining has outsiders add themselves to side A, with each role.
func (r *run) tryJoining(t *synth.Table) {
	m := t.Ownership.Membership
	line, declared := r.expectation(t, "stranger")
	if m == nil || t.Owner == nil || t.TenantLink() == nil || !t.RLS && r.failed(t, OutsiderReaches, catalog.Insert) || r.Project.Config.Access.StaffOnly {
		return
	}
	var roles []string
	for _, p := range r.ranked(t) {
		if p.Caller.Table == t.Name {
			roles = append(roles, p.Caller.Value)
		}
	}
	// The other side's partner holds an invitation, but not to this tenant.
	for _, p := range append(r.outsiders(t), r.Cast(synth.B).Partner) {
		if p == r.Stranger && len(roles) > 0 && r.tryApplying(t, p, roles[0]) {
			return
		}
		for i, role := range roles {
			if p == r.Anon || r.isStaff(p) || i == 0 && line.Commands&catalog.Insert != 0 || r.failed(t, Joinable, catalog.Insert) {
				continue
			}
			o := r.join(t, p, role, nil)
			r.reportError(t.Relation, catalog.Insert, p, o)
			r.note(Fact{t.Name.String(), claimOf(p), catalog.Insert}, o)
			f := Failure{
				Claim: Joinable, Object: t.Name, Commands: catalog.Insert,
				Message: fmt.Sprintf("{who} can join a tenant uninvited, as %s, by writing their own row of %s", role, t.Name),
				Help:    "let only the tenant's administrators add members, or require an invitation in the insert policy",
			}
			if o.allowed() {
				g, gains := r.gained(p, p, preparation(o), func(other *synth.Table) bool { return other != t && r.consults(t)(other) })
				switch {
				case gains:
					o, f.Message = g.outcome, f.Message+", and then "+g.String()
				case !declared && (!r.sharedWithTenant(t) || i == 0 && r.parentIsOpen(o.reached[0], p)):
					r.Facts[Fact{t.Name.String(), Joinable, catalog.Insert}] = Shown
					continue // following something that is public, or a row that gives nothing
				case !declared:
					f.Severity = finding.Warning
				}
			}
			r.forbid(r.soften(f, p), p, "join as "+role, o)
		}
	}
}

// tryApplying has an outsider ask to join, which is harmless until the mere
// request opens what lies within the tenant. It reports whether it found a failure.
func (r *run) tryApplying(t *synth.Table, p *synth.Person, role string) bool {
	within := func(other *synth.Table) bool { return other != t && other != t.Tenant() && r.consults(t)(other) }
	for _, state := range t.Waiting() {
		o := r.join(t, p, role, state.Values)
		if !o.allowed() {
			continue
		}
		if g, gains := r.gained(p, p, preparation(o), within); gains && g.command != catalog.Insert {
			r.forbid(r.soften(Failure{
				Claim: Joinable, Object: t.Name, Commands: catalog.Insert,
				Message: fmt.Sprintf("{who} can add their own row of %s with %s, and then %s", t.Name, state.Condition, g),
				Help:    "make the policies and their helpers accept only a live row of " + t.Name.String(),
			}, p), p, "gain by asking to join", g.outcome)
			return true
		}
	}
	return false
}

// join has a person write their own membership: a live one, unless state says otherwise.
func (r *run) join(t *synth.Table, p *synth.Person, role string, state map[string]synth.Value) *outcome {
	pins := map[string]synth.Value{}
	maps.Copy(pins, t.Holding(t.Ownership.Membership.RoleColumn, role))
	maps.Copy(pins, state)
	q := r.request(t, p, nil)
	if own := p.Row(t); t.Ownership.IsProfile && own != nil {
		// With one row for each user, joining is an update.
		if o := q.on(own).set(r.placeIn(t, synth.A, t.TenantLink())); o.allowed() || own.Adopted {
			return o
		}
	}
	for _, maker := range []*synth.Person{p, r.Cast(synth.A).Founder} {
		draft, err := r.Draft(t, synth.Spec{Side: synth.A, User: p, Maker: maker, Pins: pins, Minimal: maker == p})
		if err == nil && (maker == p || len(identityLinks(t)) > 1 || len(t.Ordinary()) > 2) {
			q.rows = append(q.rows, draft)
		}
	}
	// A trigger may turn the row into a mere request.
	aim := slices.Collect(maps.Keys(pins))
	for _, ending := range t.Endings() {
		aim = slices.AppendSeq(aim, maps.Keys(ending.Values))
	}
	slices.Sort(aim)
	aim = slices.DeleteFunc(aim, func(column string) bool { return !q.may(catalog.Insert, column) })
	return q.insert(true, aim...)
}

var topRole = lazy.Compile(`(?i)owner|admin`)

// tryPromotion has each member give themselves every other role.
func (r *run) tryPromotion(t *synth.Table) {
	m := t.Ownership.Membership
	if m == nil || m.RoleColumn == "" || r.failed(t, OutsiderReaches, catalog.Update) {
		return
	}
	members := slices.DeleteFunc(r.ranked(t), func(p *synth.Person) bool { return p.Caller.Table != t.Name || p.Row(t) == nil })
	for _, p := range members {
		for _, other := range slices.Backward(members) {
			has, wants := r.powers(p), r.powers(other)
			more := slices.ContainsFunc(wants, func(c cell) bool { return !slices.Contains(has, c) })
			less := slices.ContainsFunc(has, func(c cell) bool { return !slices.Contains(wants, c) })
			byName := !less && topRole.MatchString(other.Caller.Name) && !topRole.MatchString(p.Caller.Name)
			// Somebody who assigns roles, and would lose by the change, is not climbing.
			if p == other || !more && !byName || less && r.cell(t, catalog.Update, p).allowed() {
				continue
			}
			f := Failure{
				Claim: Escalates, Object: t.Name, Commands: catalog.Update, Detail: m.RoleColumn,
				Message: fmt.Sprintf("{who} can raise their own role in %s to %s", t.Name, other.Caller.Name),
				Help:    fmt.Sprintf("grant update on the other columns only, or refuse a change to one's own %s in a trigger", m.RoleColumn),
			}
			if !more {
				f.Severity = finding.Warning
			}
			r.forbid(f, p, "become "+other.Caller.Name, r.acquire(t, p, t.Holding(m.RoleColumn, other.Caller.Value)))
		}
	}
}

// acquire has a person get a row of their own with some values, by update or by insert.
func (r *run) acquire(t *synth.Table, p *synth.Person, values map[string]synth.Value) *outcome {
	o, columns := &outcome{}, slices.Sorted(maps.Keys(values))
	own := p.Row(t)
	if own != nil && len(values) > 0 {
		q := r.request(t, p, []*synth.Row{own})
		// They may be free to change their row in a tenant of their own.
		o = q.change(values, q.counted(merged(own.Values, values), slices.Concat(columns, t.Owner.Columns, scopeColumns(own))...))
		r.reportError(t.Relation, catalog.Update, p, o)
	}
	draft, err := r.Draft(t, synth.Spec{Side: p.Side, User: p, Maker: p, Pins: values, Minimal: true})
	if o.allowed() || err != nil {
		return o
	}
	q := r.request(t, p, []*synth.Row{draft})
	if own != nil && t.Ownership.IsProfile && own.Adopted {
		// The row that sign-up made is in the way, unless its user may delete it.
		removal := q.on(own).do(catalog.Delete)
		if !removal.allowed() {
			return o
		}
		q = q.after(preparation(removal)...)
	}
	if added := q.insert(true, columns...); added.allowed() || o.verdict == notTried {
		return added
	}
	return o
}

func merged(base, over map[string]synth.Value) map[string]synth.Value {
	values := maps.Clone(base)
	maps.Copy(values, over)
	return values
}

// tryGlobalRoles has ordinary users write the rows that make somebody staff, and any other value that a policy trusts.
func (r *run) tryGlobalRoles() {
	var wanted []access.Caller
	for _, p := range r.People {
		if p.Caller.Kind == access.Global && p.Side != synth.B {
			wanted = append(wanted, access.Caller{Table: p.Caller.Table, Column: p.Caller.Column, Claim: p.Caller.Claim, Value: p.Caller.Value})
		}
	}
	for _, trusted := range r.Model.Trust() {
		for _, value := range trusted.Values {
			if c := (access.Caller{Table: trusted.Table, Column: trusted.Column, Value: value}); !slices.Contains(wanted, c) {
				wanted = append(wanted, c)
			}
		}
	}
	for _, role := range wanted {
		t := r.Table(role.Table)
		if !slices.Contains(r.tables, t) || t.Owner == nil || t.Ownership.Membership == nil && !personal(t) {
			continue
		}
		people := slices.Concat(r.outsiders(t), r.ranked(t))
		if m := t.Ownership.Membership; m != nil && m.RoleColumn == role.Column {
			people = r.outsiders(t) // tryPromotion covers the tenant's own members
		}
		for _, p := range people {
			if p != r.Anon && (t.Ownership.Membership == nil || p.Row(t) != nil) && !r.failed(t, Escalates, catalog.RowCommands) {
				r.tryRole(t, p, role)
			}
		}
	}
}

func (r *run) tryRole(t *synth.Table, p *synth.Person, role access.Caller) {
	values := t.Holding(role.Column, role.Value)
	what := fmt.Sprintf("add themselves to %s", t.Name)
	if role.Column != "" {
		what = fmt.Sprintf("set their own %s in %s to %s", role.Column, t.Name, role.Value)
	}
	o := r.acquire(t, p, values)
	f := Failure{
		Claim: Escalates, Object: t.Name, Commands: catalog.Update, Detail: role.Column,
		Help: "keep users from writing what the policies trust: grant insert and update on the other columns only, or refuse the change in a trigger",
	}
	if o.allowed() {
		r.Facts[Fact{t.Name.String(), Escalates, catalog.Update}] = Shown
		g, gains := r.gained(r.Claiming(p, role), p, preparation(o), func(other *synth.Table) bool { return role.Claim != "" || r.consults(t)(other) })
		if !gains {
			return
		}
		o, f.Message = g.outcome, fmt.Sprintf("{who} can %s, and then %s", what, g)
	}
	r.forbid(f, p, what, o)
}
