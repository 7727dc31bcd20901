package fix

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/lint"
)

// mostTrials bounds the time on a large project whose remedies get in each other's way.
const mostTrials = 40

// A trial replays drafts, and judges what they leave.
type trial struct {
	*drafter
	before *finding.Report
	// passed are the remedies that are known to work together.
	passed []*remedy
	// followUps are the remedies, by object, for views that a draft turned into leaks.
	followUps map[string]*remedy
	count     int
}

// A harm is something that a draft makes worse.
type harm struct {
	reason string
	// raised is the new finding, if that is what it is.
	raised *finding.Finding
	// culprit is the remedy that does it, if that is certain.
	culprit *remedy
}

func judge(unit *analysis.Unit) *finding.Report {
	return lint.Judge(&analysis.Result{Tree: unit.Tree, Units: []*analysis.Unit{unit}})
}

// admit adds to passed the remedies that do no harm. Where it cannot tell which
// one is to blame, it tries each half by itself.
func (t *trial) admit(ctx context.Context, remedies []*remedy) error {
	for {
		remedies = lists.Filter(remedies, func(r *remedy) bool { return len(r.options) > 0 })
		if len(remedies) == 0 {
			return nil
		}
		if t.count++; t.count > mostTrials {
			for _, r := range remedies {
				r.leave(`Not tried, because the draft has been replayed too often. Run "rlsvet fix" again, or with --rule.`)
			}
			return nil
		}
		draft := slices.Concat(t.passed, remedies)
		harms, err := t.try(ctx, slices.Concat(draft, t.neededBy(draft)))
		if err != nil || len(harms) == 0 {
			t.passed = draft
			return err
		}
		if !t.followUp(harms) && !blame(harms, remedies, t.neededBy(draft), t.neededBy(t.passed)) {
			half := len(remedies) / 2
			return errors.Join(t.admit(ctx, remedies[:half]), t.admit(ctx, remedies[half:]))
		}
	}
}

// followUp reports whether it has found a remedy for one of the harms. A view
// over an open table leaks nothing more, and becomes a leak when the table is closed.
func (t *trial) followUp(harms []harm) (found bool) {
	for _, h := range harms {
		if h.raised == nil || h.raised.Rule != finding.ViewBypassesRLS || t.followUps[h.raised.Object] != nil || t.kindOf(*h.raised) != closeView {
			continue
		}
		r := t.remedy([]finding.Finding{*h.raised})
		t.followUps[h.raised.Object], found = r, found || len(r.options) > 0
	}
	return found
}

// neededBy lists the follow-ups for the views that read what some remedies close.
func (t *trial) neededBy(remedies []*remedy) []*remedy {
	var needed []*remedy
	for _, view := range slices.Sorted(maps.Keys(t.followUps)) {
		r := t.followUps[view]
		closed := func(table *catalog.Relation) bool { return len(onObject(remedies, table.Name.String())) > 0 }
		if len(r.options) > 0 && slices.ContainsFunc(t.Access.ViewReads(t.relation(r.findings[0])), closed) {
			needed = append(needed, r)
		}
	}
	return needed
}

// blame rejects the options that do the harms, and reports whether it could.
// Follow-ups that have passed already are not on trial.
func blame(harms []harm, remedies, followUps, passedFollowUps []*remedy) bool {
	suspects := slices.Concat(remedies, slices.DeleteFunc(followUps, func(r *remedy) bool { return slices.Contains(passedFollowUps, r) }))
	certain, likely := map[*remedy]string{}, map[*remedy]string{}
	explained := true
	for _, h := range slices.Backward(harms) { // so that the worst harm gives the reason
		if slices.Contains(suspects, h.culprit) {
			certain[h.culprit] = h.reason
		} else if r := suspect(h, remedies); r != nil {
			likely[r] = h.reason
		} else {
			explained = false
		}
	}
	// One remedy can change the verdict on the whole project, and then a name proves nothing.
	if explained {
		maps.Copy(likely, certain)
		certain = likely
	}
	for r, reason := range certain {
		r.reject(reason)
	}
	return len(certain) > 0
}

// suspect returns the remedy for the object that a harm is on, or else that its reason names.
func suspect(h harm, remedies []*remedy) *remedy {
	if len(remedies) == 1 {
		return remedies[0]
	}
	if h.raised == nil {
		return nil
	}
	alike := onObject(remedies, h.raised.Object)
	for word := range strings.FieldsSeq(h.raised.Message) {
		if len(alike) == 0 {
			alike = onObject(remedies, strings.TrimRight(word, ".,:;"))
		}
	}
	if len(alike) != 1 {
		return nil
	}
	return alike[0]
}

// try replays the best option of each remedy.
func (t *trial) try(ctx context.Context, remedies []*remedy) ([]harm, error) {
	file := path.Join(t.Project.Dir, "rlsvet-draft.sql")
	var sql strings.Builder
	var ends []int
	for _, r := range remedies {
		sql.WriteString(r.options[0].sql() + "\n")
		ends = append(ends, sql.Len())
	}
	unit, err := t.WithDraft(ctx, file, sql.String())
	if err != nil {
		return nil, err
	}
	after := judge(unit)
	t.Tree.Cache.Flush()

	var harms []harm
	for _, f := range finding.Since(t.before.Findings, after.Findings) {
		// An ignore that the draft makes needless is no harm.
		if f.Severity == finding.Note || f.Rule == finding.IgnoreUnused {
			continue
		}
		h := harm{raised: &f, reason: fmt.Sprintf("it would raise %s. %s", f.Rule, f.Message)}
		if f.At.File == file {
			i, _ := slices.BinarySearch(ends, f.At.Start+1)
			h.culprit = remedies[min(i, len(remedies)-1)]
		}
		harms = append(harms, h)
	}
	// A recursion denies every table that leads into it, which is not their remedies' fault.
	if slices.ContainsFunc(harms, func(h harm) bool { return h.raised.Rule == finding.PolicyRecursion }) {
		return harms, nil
	}
	return slices.Concat(harms, uncleared(remedies, after), t.lockouts(unit, remedies)), nil
}

func onObject(remedies []*remedy, object string) []*remedy {
	return lists.Filter(remedies, func(r *remedy) bool { return r.findings[0].Object == object })
}

func uncleared(remedies []*remedy, after *finding.Report) []harm {
	left := map[string]finding.Severity{}
	for _, f := range after.Findings {
		left[f.Subject()] = max(left[f.Subject()], f.Severity)
	}
	var harms []harm
	for _, r := range remedies {
		for _, f := range r.findings {
			if left[f.Subject()] >= min(f.Severity, finding.Warning) {
				harms = append(harms, harm{reason: "the finding would remain.", culprit: r})
			}
		}
	}
	return harms
}

// lockouts finds the relations that lose their rightful users. No rule need
// fire for that: a policy that reads a table which has just been closed simply
// admits nobody.
func (t *trial) lockouts(after *analysis.Unit, remedies []*remedy) []harm {
	var harms []harm
	for _, r := range t.Access.Relations() {
		h := harm{reason: fmt.Sprintf("those who are meant to use %s would get no rows.", r.Name)}
		own := onObject(remedies, r.Name.String())
		if i := slices.IndexFunc(own, func(own *remedy) bool { return own.serves == r.Name }); i >= 0 {
			reads := func(c access.Caller) bool { return after.Access.Reach(r.Name, catalog.Select, c).Extent != access.None }
			if slices.ContainsFunc(t.Access.Roles(), func(role string) bool { return t.Access.Privileges(r, role)&catalog.Select != 0 }) &&
				!slices.ContainsFunc(after.Access.Callers(r.Name), reads) {
				h.culprit = own[i]
				harms = append(harms, h)
			}
		} else if len(own) == 0 && t.losesUsers(after.Access, r) {
			harms = append(harms, h)
		}
	}
	return harms
}

func (t *trial) losesUsers(after *access.Model, r *catalog.Relation) bool {
	if !r.RLS && !r.SecurityInvoker {
		return false
	}
	for _, caller := range t.Access.Callers(r.Name) {
		if caller.Kind == access.Anon || caller.Kind == access.Stranger {
			continue
		}
		for _, command := range catalog.RowCommands.Each() {
			if after.Reach(r.Name, command, caller).Extent == access.None && t.Access.Reach(r.Name, command, caller).Extent != access.None {
				return true
			}
		}
	}
	return false
}
