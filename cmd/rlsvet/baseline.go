package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/atomicfile"
	"github.com/rlsvet/rlsvet/internal/baseline"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/lint"
)

func baselineCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "baseline",
		Short: "Accept today's findings, so that only new ones block",
		Long: `Baseline records today's findings in ` + baseline.FileName + `, at the top of the
repository. Check then leaves them out, unless they get worse.`,
		Args: cobra.NoArgs,
	}
	out := s.addOutput(cmd, "text", "json")
	prune := cmd.Flags().Bool("prune", false, "drop the entries that were mended, and add none")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		change, err := s.updateBaseline(cmd.Context(), *prune)
		if err != nil {
			return err
		}
		return out.show(change, change.describe)
	}
	return cmd
}

type baselineChange struct {
	Version  int    `json:"version"`
	File     string `json:"file"`
	Findings int    `json:"findings"`
	Errors   int    `json:"errors"`
	Added    int    `json:"added"`
	Dropped  int    `json:"dropped"`
}

func (s *session) updateBaseline(ctx context.Context, prune bool) (*baselineChange, error) {
	result, err := s.analyseWorkingTree(ctx, analysis.Options{})
	if err == nil {
		err = result.RequireFiles()
	}
	if err != nil {
		return nil, err
	}
	old, update := result.Baseline, baseline.Baseline.Record
	if prune {
		if update = baseline.Baseline.Prune; !baseline.Exists(result.Tree) {
			return nil, fmt.Errorf(`there is no %s to prune; "rlsvet baseline" writes one`, baseline.FileName)
		}
	}
	result.Baseline = nil
	updated := update(old, lint.Judge(result).Findings, func(entry finding.Finding) bool {
		return !slices.ContainsFunc(result.Unselected, func(p *project.Project) bool { return p.Dir == entry.Project })
	})
	_, added, dropped := finding.Match(old, updated)
	change := &baselineChange{
		Version: 1, File: source.Relative(s.start(), baseline.FileName), Findings: len(updated),
		Errors: (&finding.Report{Findings: updated}).Count(finding.Error), Added: len(added), Dropped: len(dropped),
	}
	return change, atomicfile.Write(s.found.Abs(baseline.FileName), []byte(report.Block(string(updated.Encode()))), 0o644)
}

func (c *baselineChange) describe(w io.Writer) {
	fmt.Fprintf(w, "%s holds %s: %d added, %d dropped. Commit it, and check will report only what is new.\n",
		c.File, report.Count(c.Findings, "finding", "findings"), c.Added, c.Dropped)
	if c.Errors > 0 {
		fmt.Fprintf(w, "%s still to be mended: \"rlsvet check --no-baseline\" shows them, and \"rlsvet fix\" drafts a migration.\n",
			report.Count(c.Errors, "error is", "errors are"))
	}
}
