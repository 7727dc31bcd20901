package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// plainUser matches the owner columns that do not say what the user is to the row, as patient_id does.
var plainUser = lazy.Compile(`^(id|uid|user|user_id|userid|profile_id|account_id|auth_id|auth_user_id)$`)

// identityLinks lists the user columns that say whose a row is or who made it.
func identityLinks(t *synth.Table) []*synth.Link {
	return slices.DeleteFunc(slices.Clone(t.Links), func(l *synth.Link) bool {
		return l.Kind != synth.ToUser || l.Assignable() || l != t.Owner && !l.Authorship()
	})
}

// tryForging has each caller who may add a row add one in somebody else's name.
func (r *run) tryForging(t *synth.Table) {
	for _, l := range identityLinks(t) {
		if l == t.Owner && t.Ownership.Membership != nil && !t.Ownership.IsProfile {
			continue // whoever adds a member names another user
		}
		inserters := r.inserters(t)
		for _, p := range inserters {
			o := r.forge(t, l, p)
			r.reportError(t.Relation, catalog.Insert, p, o)
			f := Failure{
				Claim: Forgeable, Object: t.Name, Commands: catalog.Insert, Detail: l.Column(), Severity: r.weighForgery(t, l, p, inserters),
				Message: fmt.Sprintf("{who} can add a row to %s in another user's name: nothing checks %s", t.Name, l.Column()),
				Help:    fmt.Sprintf("require %s = auth.uid() in the insert policy, or set it in a trigger", l.Column()),
			}
			if f.Severity == accepted || r.failed(t, OutsiderReaches, catalog.Insert) {
				r.note(Fact{t.Name.String(), Forgeable, catalog.Insert}, o)
				continue
			}
			if r.forbid(r.soften(f, p), p, "forge "+l.Column(), o); o.allowed() {
				break
			}
		}
	}
}

// inserters lists who might forge, the least trusted first.
func (r *run) inserters(t *synth.Table) []*synth.Person {
	people := []*synth.Person{r.Stranger}
	if r.Anon.Caller.Role != "" && !t.Owner.Required() {
		people = []*synth.Person{r.Anon, r.Stranger}
	}
	if personal(t) {
		// A policy may ask for some role anywhere, and still not for whose the row is.
		return append(people, slices.DeleteFunc(r.outsiders(t), func(p *synth.Person) bool { return p.Side != synth.B })...)
	}
	candidates := r.ranked(t)
	if s := r.self(t); s != nil && s.person != r.Stranger && !slices.Contains(candidates, s.person) {
		candidates = append(candidates, s.person)
	}
	return append(people, slices.DeleteFunc(candidates, func(p *synth.Person) bool { return !r.cell(t, catalog.Insert, p).allowed() })...)
}

// victim returns somebody of side A whom a row can be made to name, other than those given.
func (r *run) victim(l *synth.Link, not ...*synth.Person) (*synth.Person, synth.Value) {
	cast := r.Cast(synth.A)
	for _, p := range []*synth.Person{cast.Author, cast.Founder, cast.Partner} {
		if value, ok := l.Naming(p); ok && !slices.Contains(not, p) {
			return p, value
		}
	}
	return nil, synth.Null
}

func (r *run) forge(t *synth.Table, l *synth.Link, p *synth.Person) *outcome {
	victim, value := r.victim(l, p)
	if victim == nil {
		return &outcome{}
	}
	spec := synth.Spec{Side: synth.A, User: p, Maker: p, Pins: map[string]synth.Value{l.Column(): value}}
	switch {
	case l == t.Owner || p == r.Anon:
		spec.User = victim
	case t.Ownership.Membership != nil:
		spec.User = r.Newcomer
	}
	if p == r.Anon {
		spec.Maker = nil
	}
	drafts := r.draftVariants(t, spec)
	// A policy that admits either party to a row lets the forger be the other one.
	for _, other := range t.Links {
		if own, ok := other.Naming(p); ok && other.Kind == synth.ToUser && other.Column() != l.Column() && other.Grants && l.Authorship() && p != r.Anon {
			spec.Pins = map[string]synth.Value{l.Column(): value, other.Column(): own}
			drafts = append(drafts, r.draftVariants(t, spec)...)
		}
	}
	return r.request(t, p, drafts).insert(true, l.Column())
}

func (r *run) weighForgery(t *synth.Table, l *synth.Link, p *synth.Person, inserters []*synth.Person) finding.Severity {
	line, _ := r.expectation(t, "self")
	column := t.Column(l.Column())
	meantOwn := line.Commands&catalog.Insert != 0 || column.Default != nil && strings.Contains(column.Default.SQL, "uid()")
	insiders := lists.Filter(inserters, func(other *synth.Person) bool { return other.Side == synth.A })
	ranked := r.ranked(t)
	switch {
	case p != r.Anon && r.Project.Config.Access.StaffOnly:
		return accepted
	case l != t.Owner && (t.Ownership.Membership != nil || !r.declared(t.Name) && !l.Grants):
		return finding.Warning
	case l.Authorship() && (l.Grants || meantOwn || r.declared(t.Name)):
		return finding.Error
	case l.Authorship():
		return finding.Warning
	case p.Side != synth.A && (l.Grants || meantOwn || r.declared(t.Name) || r.cell(t, catalog.Select, p).allowed()):
		return finding.Error
	case p.Side != synth.A:
		return finding.Warning
	// What is left is a member who adds a row about another, as staff do for a patient.
	case p != insiders[0] || r.cell(t, catalog.Insert, r.Stranger).allowed() || !meantOwn && !plainUser.MatchString(synth.Snake(l.Column())):
		return accepted
	case meantOwn || l.Grants && len(ranked) > 1 && p != ranked[len(ranked)-1] && !r.cell(t, catalog.Update, p).allowed():
		return finding.Error
	}
	return finding.Warning
}
