// Package checker runs a check of a workspace: of the files on disk, of the
// git index against HEAD, or of a branch against its base.
package checker

import (
	"context"
	"fmt"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/baseline"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
	"github.com/rlsvet/rlsvet/lint"
)

// Options says which files to judge.
type Options struct {
	analysis.Options
	// Staged judges the index, and compares it with HEAD.
	Staged bool
	// Revision compares the files on disk with their merge base with it.
	Revision string
	// Adjust, if set, may change the models before they are judged.
	Adjust func(*analysis.Result) error
}

// An Outcome is the result of a check.
type Outcome struct {
	// All has every finding, and New those that the base did not have. With no
	// base they are alike.
	All, New *finding.Report
	// Skipped says that nothing relevant is staged, so nothing was judged.
	Skipped bool
}

// Run checks a workspace.
func Run(ctx context.Context, w *workspace.Workspace, opts Options) (*Outcome, error) {
	tree, base, err := trees(ctx, w, opts)
	if err != nil {
		return nil, err
	}
	if tree == nil {
		return &Outcome{All: &finding.Report{}, New: &finding.Report{ComparedWith: "HEAD"}, Skipped: true}, nil
	}
	var accepted baseline.Baseline
	if !opts.NoBaseline {
		if accepted, err = baseline.Load(tree); err != nil {
			return nil, err
		}
	}
	opts.Base, opts.NoBaseline = base, true
	all, err := judge(ctx, tree, opts)
	if err != nil {
		return nil, err
	}
	if opts.Staged {
		rememberAsBase(tree, opts, all) // it is about to become HEAD
	}
	accepted.Apply(all)
	outcome := &Outcome{All: all, New: all.Clone()}
	if base == nil {
		return outcome, nil
	}
	if outcome.New.ComparedWith = opts.Revision; opts.Staged {
		outcome.New.ComparedWith = "HEAD"
	}
	if len(all.Findings)+len(all.Gaps) == 0 {
		return outcome, nil
	}
	before, err := judgeBase(ctx, base, opts)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", outcome.New.ComparedWith, err)
	}
	// Today's baseline applies to both sides, or one old finding could excuse two.
	accepted.Apply(before)
	followMove(before, all, base, tree)
	outcome.New.KeepNew(before)
	return outcome, nil
}

// trees returns the files to judge, and those to compare them with, if any.
func trees(ctx context.Context, w *workspace.Workspace, opts Options) (tree, base *source.Tree, err error) {
	if opts.Staged {
		return w.Staged(ctx, analysis.Matters)
	}
	if opts.Revision != "" {
		if base, err = w.MergeBase(ctx, opts.Revision); err != nil {
			return nil, nil, err
		}
	}
	tree, err = w.WorkingTree(ctx)
	return tree, base, err
}

func judge(ctx context.Context, tree *source.Tree, opts Options) (*finding.Report, error) {
	result, err := analysis.Run(ctx, tree, opts.Options)
	if err == nil && opts.Adjust != nil {
		err = opts.Adjust(result)
	}
	// A hook must let through the commits that come before there is a project.
	if err == nil && !opts.Staged && !opts.Lenient {
		err = result.RequireFiles()
	}
	if err != nil {
		return nil, err
	}
	return lint.Judge(result), nil
}
