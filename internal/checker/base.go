package checker

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// known is what a comparison needs of the earlier side.
type known struct {
	findings []finding.Finding
	gaps     []finding.Gap
}

// judgeBase returns the findings of a revision, which is rarely new to the cache.
func judgeBase(ctx context.Context, base *source.Tree, opts Options) (*finding.Report, error) {
	if base.Cache != nil {
		if k, found := cache.Get[known](base.Cache, baseKey(base, opts)); found {
			return (&finding.Report{Findings: k.findings, Gaps: k.gaps}).Clone(), nil
		}
	}
	opts.Base, opts.Lenient = nil, true
	r, err := judge(ctx, base, opts)
	if err == nil {
		rememberAsBase(base, opts, r)
	}
	return r, err
}

func rememberAsBase(tree *source.Tree, opts Options, r *finding.Report) {
	if tree.Cache == nil {
		return
	}
	k := known{gaps: slices.Clone(r.Gaps)}
	for _, f := range r.Findings {
		if f.Rule != finding.MigrationEdited { // that is about a change, and not about these files
			k.findings = append(k.findings, finding.Finding{Rule: f.Rule, Severity: f.Severity, At: f.At, Identity: f.Identity, Reach: f.Reach})
		}
	}
	cache.Put(tree.Cache, baseKey(tree, opts), k)
}

// baseKey passes over prose, so that a commit which the hook had no need to
// judge does not make the next one slow.
func baseKey(tree *source.Tree, opts Options) cache.Key {
	parts := []string{fmt.Sprintf("base %q %q %q %q", opts.Start, opts.Project, opts.Migrations, opts.Layout)}
	for _, file := range tree.Paths() {
		if parts = append(parts, file); analysis.Matters(tree, file) {
			parts = append(parts, tree.Digest(file))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tree.Unlisted)) {
		parts = append(parts, name, tree.Unlisted[name].Error())
	}
	return cache.KeyOf(parts...)
}

// followMove gives the findings of a project whose folder is gone to the one
// whose folder is new, so that moving a project does not make them all new.
func followMove(before, after *finding.Report, base, tree *source.Tree) {
	gone, added := projectsNotIn(tree, before), projectsNotIn(base, after)
	if len(gone) != 1 || len(added) != 1 {
		return
	}
	for i, f := range before.Findings {
		if f.Project == gone[0] {
			before.Findings[i].Project = added[0]
		}
	}
}

func projectsNotIn(tree *source.Tree, r *finding.Report) (dirs []string) {
	for _, f := range r.Findings {
		if f.Project != "" && !slices.Contains(dirs, f.Project) && !tree.Has(f.Project) && len(tree.Under(f.Project)) == 0 {
			dirs = append(dirs, f.Project)
		}
	}
	return dirs
}
