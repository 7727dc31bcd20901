package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const mostDrafts = 5

type draftKey struct {
	table  *synth.Table
	person *synth.Person
}

// draftsFor returns new rows for side A in a person's own name. What a member
// adds to a membership table is a newcomer.
func (r *run) draftsFor(t *synth.Table, p *synth.Person) []*synth.Row {
	if drafts, made := r.drafts[draftKey{t, p}]; made {
		return drafts
	}
	spec := synth.Spec{Side: synth.A, User: p, Maker: p}
	switch m := t.Ownership.Membership; {
	case p == r.Anon && t.Owner != nil && !t.Owner.Required():
		spec.User, spec.Maker, spec.Pins = nil, nil, map[string]synth.Value{t.Owner.Column(): synth.Null}
	case p == r.Anon:
		spec.User, spec.Maker = r.Cast(synth.A).Author, nil
	case m != nil && t.Ownership.IsProfile:
		spec.Side = p.Side
	case m != nil && p.Side == synth.A:
		spec.User = r.Newcomer
	}
	r.drafts[draftKey{t, p}] = r.draftVariants(t, spec)
	return r.drafts[draftKey{t, p}]
}

// draftVariants drafts a plain row, and those that differ in ways that a policy may ask for.
func (r *run) draftVariants(t *synth.Table, plain synth.Spec) []*synth.Row {
	plain.Minimal = true
	specs := []synth.Spec{plain}
	for _, variant := range t.Variants(plain.Side) {
		if variant.Parent != nil || slices.ContainsFunc(variant.Traits, func(trait synth.Trait) bool { return tests(t, trait) }) {
			spec := plain
			spec.Parent, spec.Traits = variant.Parent, variant.Traits
			specs = append(specs, spec)
		}
	}
	specs = specs[:min(len(specs), mostDrafts)]
	if slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool { return !c.NotNull && t.InsertSource.Mentions(c.Name) }) || hasTrigger(t, catalog.Insert) {
		plain.Minimal = false
		specs = append(specs, plain)
	}
	var drafts []*synth.Row
	for _, spec := range specs {
		if draft, err := r.Draft(t, spec); err == nil {
			drafts = append(drafts, draft)
		}
	}
	return drafts
}

func tests(t *synth.Table, trait synth.Trait) bool {
	for column := range trait.Values {
		if t.InsertSource.Mentions(column) {
			return trait.Kind != synth.Ended
		}
	}
	return false
}
