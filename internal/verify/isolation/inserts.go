package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// intrudes reports whether an outsider's insert is one that the table is not meant to take.
func (r *run) intrudes(t *synth.Table, p *synth.Person) bool {
	return r.trespass(t, catalog.Insert, p, r.cell(t, catalog.Insert, p)).Severity != accepted
}

func (r *run) weighInsert(t *synth.Table, p *synth.Person, o *outcome, declared bool) finding.Severity {
	draft := o.reached[0]
	byName := t.Owner != nil && !draft.Values[t.Owner.Column()].Null
	ownLine, _ := r.expectation(t, "self")
	switch {
	case !t.RLS, p == r.Anon && byName:
		return finding.Error
	case len(scopeColumns(draft)) == 0 && declared:
		return finding.Error
	case len(scopeColumns(draft)) == 0 && r.cell(t, catalog.Select, p).allowed() && len(t.Ownership.Members) == 0 && t.Owner == nil:
		return finding.Warning
	case len(scopeColumns(draft)) == 0:
		return accepted // a contact form, or a tenant of their own
	case byName && r.isCustomerRow(t, draft, p) && (!declared || ownLine.Commands&catalog.Insert != 0):
		return accepted
	case byName && t.Ownership.Membership == nil && !r.sharedWithTenant(t):
		return accepted // such as a bookmark, which nobody else sees
	case declared:
		return finding.Error
	case !byName && !r.cell(t, catalog.Select, p).allowed():
		isInbox := inbox.MatchString(synth.Snake(t.Name.Name))
		if isInbox && r.parentIsOpen(draft, p) {
			return accepted
		}
		if r.cell(t, catalog.Insert, r.Anon).allowed() && (isInbox || r.parentIsOpen(draft, p)) {
			return finding.Warning
		}
	}
	return finding.Error
}

var madeBy = lazy.Compile(`_by(_id)?$`)

// isCustomerRow reports whether a row is the caller's own, on a parent that is open to them: an order, a review.
func (r *run) isCustomerRow(t *synth.Table, draft *synth.Row, p *synth.Person) bool {
	return r.parentIsOpen(draft, p) && (draft.Has(synth.Published) || !madeBy.MatchString(synth.Snake(t.Owner.Column())))
}

// parentIsOpen reports whether a caller can see rows of the kind that a draft belongs to.
func (r *run) parentIsOpen(draft *synth.Row, p *synth.Person) bool {
	return draft.Parent != nil && slices.Contains(r.tables, draft.Parent.Table) && r.cell(draft.Parent.Table, catalog.Select, p).allowed()
}

// sharedWithTenant reports whether a row's tenant sees or relies on it, beyond the user whom it names.
func (r *run) sharedWithTenant(t *synth.Table) bool {
	cast := r.Cast(synth.A)
	if t.Ownership.Membership != nil {
		return t.Ownership.IsProfile && r.declared(t.Name) || slices.ContainsFunc(r.ranked(t), func(p *synth.Person) bool { return p.Caller.Table == t.Name && len(r.powers(p)) > 0 })
	}
	if t.Owner == nil || slices.ContainsFunc(r.ranked(t), func(p *synth.Person) bool { return r.cell(t, catalog.Select, p).allowed() }) {
		return true
	}
	drafts := r.draftsFor(t, r.Newcomer)
	return len(drafts) > 0 && slices.ContainsFunc([]*synth.Person{cast.Founder, cast.Author}, func(p *synth.Person) bool {
		return r.request(t, p, drafts[:1], storing(drafts[0])).read().allowed()
	})
}
