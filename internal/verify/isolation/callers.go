package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// outsiders lists the callers who have no tie to side A.
func (r *run) outsiders(t *synth.Table) []*synth.Person {
	people := []*synth.Person{r.Anon, r.Stranger}
	if r.Anon.Caller.Role == "" {
		people = people[1:]
	}
	other := r.Cast(synth.B)
	for _, p := range slices.Concat(other.Members, []*synth.Person{other.Founder, other.Author}) {
		if t == nil && !p.Privileged || t != nil && !p.TrustedOn(t) && r.bearsOn(p, t) {
			people = append(people, p)
		}
	}
	for _, p := range r.globals(synth.B, t) {
		if r.tenantRoles[p.Caller.Name] {
			people = append(people, p)
		}
	}
	return people
}

// insiders lists the holders of roles in side A, and of global ones.
func (r *run) insiders(t *synth.Table) []*synth.Person {
	members := lists.Filter(r.Cast(synth.A).Members, func(p *synth.Person) bool { return r.bearsOn(p, t) })
	return slices.Concat(members, r.globals(synth.A, t), r.globals(synth.Neither, t))
}

func (r *run) globals(side synth.Side, t *synth.Table) []*synth.Person {
	return slices.DeleteFunc(slices.Clone(r.People), func(p *synth.Person) bool {
		return p.Side != side || p.Caller.Kind != access.Global || t != nil && !r.bearsOn(p, t)
	})
}

// bearsOn reports whether a person's role can make a difference on a table.
func (r *run) bearsOn(p *synth.Person, t *synth.Table) bool {
	source := r.Table(p.Caller.Table)
	return source == nil || source == t || p.Caller.Claim != "" || t.PolicySource.Mentions(source.Name.Name) || source.Tenant() != nil && slices.Contains(t.Lineage(), source.Tenant()) ||
		slices.ContainsFunc(r.Model.Callers(t.Name), func(c access.Caller) bool { return c.Table == source.Name }) ||
		slices.ContainsFunc(r.Model.Expectations(t.Name), func(e access.Expectation) bool { return e.Caller == p.Caller.Name })
}
