package checker

import (
	"context"
	"fmt"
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
	return cache.KeyOf(parts...)
}
