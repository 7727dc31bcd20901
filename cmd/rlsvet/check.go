package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/baseline"
	"github.com/rlsvet/rlsvet/internal/checker"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

type check struct {
	*session
	out       *output
	gate      *gate
	db        *database
	opts      checker.Options
	sarifFile string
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
  rlsvet check --base origin/main --sarif rlsvet.sarif`,
		RunE: func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths) },
	}
	c.out, c.gate, c.db = s.addOutput(cmd, reportFormats...), addGate(cmd), s.addLive(cmd)
	cmd.Flags().BoolVar(&c.opts.Staged, "staged", false, "judge the git index, and report what HEAD does not have")
	cmd.Flags().StringVar(&c.opts.Revision, "base", "", "report what the merge base with `REV` does not have")
	cmd.Flags().BoolVar(&c.opts.NoBaseline, "no-baseline", false, "report the findings in "+baseline.FileName+" too")
	cmd.Flags().StringVar(&c.sarifFile, "sarif", "", "also write SARIF to `FILE`, with the findings that --base leaves out")
	cmd.MarkFlagsMutuallyExclusive("staged", "base", "live")
	cmd.MarkFlagsMutuallyExclusive("staged", "base", "db-env")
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
	if c.opts.Options, err = c.options(c.opts.Options); err != nil {
		return err
	}
	if c.db.wanted() {
		c.opts.Adjust = func(result *analysis.Result) error { return c.db.attach(ctx, result) }
	}
	outcome, err := checker.Run(ctx, w, c.opts)
	if err != nil {
		return err
	}
	if c.sarifFile != "" {
		every := &output{session: c.session, format: &choice{value: "sarif"}, file: c.sarifFile}
		if err := every.writeReport(outcome.All, report.TextOptions{}); err != nil {
			return err
		}
	}
	if outcome.Skipped && c.out.is("text") && c.out.toStdout() {
		return nil // a hook with nothing to judge should be silent
	}
	r, text := outcome.New, c.out.textOptions()
	if len(paths) > 0 && !outcome.Skipped {
		r.Narrow(paths)
		r.Gaps = append(r.Gaps, checker.UnreadFolders(w, r.Tree, c.opts, paths)...)
		text.Each = r.Tree.Has(paths[0])
	}
	if err := c.out.writeReport(r, text); err != nil {
		return err
	}
	return c.gate.verdict(r)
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
