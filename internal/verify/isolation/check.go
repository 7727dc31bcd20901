package isolation

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// mustRefuse makes a check of an outcome. With no failure, the rows that it reached are accepted.
func (r *run) mustRefuse(object catalog.Name, name string, o *outcome, f *Failure) {
	// A later policy may let only one of the drafts in.
	if f == nil && len(o.drafts) > 1 {
		for i, draft := range o.drafts {
			r.mustRefuse(object, fmt.Sprintf("%s (%d)", name, i+1), draft, nil)
		}
		return
	}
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

// A Check is a probe with the outcome that it should have.
type Check struct {
	probe.Check
	// Failure is nil if it had that outcome.
	Failure *Failure
}
