package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
	"github.com/rlsvet/rlsvet/lint"
)

type check struct {
	*session
	out    *output
	gate   *gate
	staged bool
	base   string
}

func checkCommand(s *session) *cobra.Command {
	c := &check{session: s}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Find leaks in the migrations and the code",
		Long: `Check replays the migrations, follows the code, and reports who can reach
rows that they should not. Paths narrow the report, never the analysis.`,
		Example: `  rlsvet check
  rlsvet check --staged
  rlsvet check --base origin/main --format sarif --output rlsvet.sarif`,
		RunE: func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths) },
	}
	c.out, c.gate = s.addOutput(cmd, reportFormats...), addGate(cmd)
	cmd.Flags().BoolVar(&c.staged, "staged", false, "judge the git index, and report what HEAD does not have")
	cmd.Flags().StringVar(&c.base, "base", "", "report what the merge base with `REV` does not have")
	cmd.MarkFlagsMutuallyExclusive("staged", "base")
	return cmd
}

func (c *check) run(ctx context.Context, args []string) error {
	w, err := c.workspace()
	if err != nil {
		return err
	}
	paths, err := existingPaths(w, args)
	if err != nil {
		return err
	}
	tree, base, err := c.trees(ctx, w)
	if err != nil {
		return err
	}
	if tree == nil { // nothing relevant is staged, and a hook should be silent then
		if c.out.format.value == "text" && c.out.toStdout() {
			return nil
		}
		return c.out.writeReport(&finding.Report{ComparedWith: "HEAD"}, c.out.textOptions())
	}
	r, err := c.judge(ctx, tree, base)
	if err != nil {
		return err
	}
	text := c.out.textOptions()
	if len(paths) > 0 {
		r.Narrow(paths)
		text.Each = tree.Has(paths[0])
	}
	if err := c.out.writeReport(r, text); err != nil {
		return err
	}
	return c.gate.verdict(r)
}

// trees returns the files to judge, and those to compare them with, if any.
func (c *check) trees(ctx context.Context, w *workspace.Workspace) (tree, base *source.Tree, err error) {
	if c.staged {
		return w.Staged(ctx, analysis.Relevant)
	}
	if c.base != "" {
		if base, err = w.MergeBase(ctx, c.base); err != nil {
			return nil, nil, err
		}
	}
	tree, err = w.WorkingTree(ctx)
	return tree, base, err
}

func (c *check) judge(ctx context.Context, tree, base *source.Tree) (*finding.Report, error) {
	result, err := c.analyse(ctx, tree, analysis.Options{Base: base})
	if err != nil {
		return nil, err
	}
	// A hook must let through the commits that come before there is a project.
	if err := result.RequireFiles(); err != nil && !c.staged {
		return nil, err
	}
	r := lint.Judge(result)
	if base == nil {
		return r, nil
	}
	if r.ComparedWith = c.base; c.staged {
		r.ComparedWith = "HEAD"
	}
	if len(r.Findings)+len(r.Gaps) > 0 {
		before, err := c.analyse(ctx, base, analysis.Options{Options: project.Options{Lenient: true}})
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", r.ComparedWith, err)
		}
		r.KeepNew(lint.Judge(before))
	}
	return r, nil
}

// existingPaths refuses a mistyped path, which would narrow the report to nothing.
func existingPaths(w *workspace.Workspace, names []string) ([]string, error) {
	var paths []string
	for _, name := range names {
		path, err := w.Path(name)
		if err != nil {
			return nil, err
		}
		if _, err := os.Lstat(w.Abs(path)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, source.Cause(err))
		}
		paths = append(paths, path)
	}
	return paths, nil
}
