// Package fix drafts one migration that mends the findings with one right answer.
//
// Each remedy offers a few options, the best first. The draft is replayed and
// judged; an option that leaves its findings, raises a new one or locks users
// out gives way to the next, and at last to a commented suggestion.
package fix

import (
	"cmp"
	"context"
	"slices"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/usage"
)

// A draft is a migration, and what it does about each finding.
type draft struct {
	// sql is "" when there is nothing to mend or to suggest.
	sql string
	// mended are the findings that it clears, and undecided those for which it has a comment.
	mended, undecided []finding.Finding
	// elsewhere are the findings that no migration can mend, such as those in code.
	elsewhere []finding.Finding
}

// A drafter works on one project.
type drafter struct {
	*analysis.Unit
	uses  *usage.Index
	style style
}

// plan drafts the migration for a project, baselined findings included.
func plan(ctx context.Context, unit *analysis.Unit, rules []finding.RuleID) (*draft, error) {
	d := &drafter{Unit: unit, uses: usage.New(unit, "."), style: learnStyle(unit)}
	before := judge(unit)
	result := &draft{}
	var remedies []*remedy
	for _, group := range d.group(before.Findings, rules) {
		if r := d.remedy(group); r != nil {
			remedies = append(remedies, r)
		} else {
			result.elsewhere = append(result.elsewhere, group...)
		}
	}
	// The simplest remedies go first, in case the trials run out.
	simplest := slices.SortedStableFunc(slices.Values(remedies), func(a, b *remedy) int {
		return cmp.Compare(d.kindOf(b.findings[0]), d.kindOf(a.findings[0]))
	})
	t := &trial{drafter: d, before: before, followUps: map[string]*remedy{}}
	if err := t.admit(ctx, simplest); err != nil {
		return nil, err
	}
	for _, r := range remedies {
		if len(r.options) > 0 {
			result.mended = append(result.mended, r.findings...)
		} else {
			result.undecided = append(result.undecided, r.findings...)
		}
	}
	result.sql = d.write(slices.Concat(remedies, t.neededBy(t.passed)))
	return result, nil
}
