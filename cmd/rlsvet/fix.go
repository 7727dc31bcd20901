package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/fix"
)

func fixCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Write one new migration that mends what has one right answer",
		Long: `Fix drafts a migration, replays it, and keeps the statements that clear their
findings and raise no new one. What needs a decision is left in it as a comment.
It never edits a migration that exists, and it mends baselined findings too.`,
		Example: `  rlsvet fix --dry-run
  rlsvet fix --rule rls-disabled`,
		Args: cobra.NoArgs,
	}
	out := s.addOutput(cmd, "text", "json")
	dryRun := cmd.Flags().Bool("dry-run", false, "print the migration, and write nothing")
	rules := cmd.Flags().StringSlice("rule", nil, "mend only the findings of `RULE`; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		outcome, err := s.fix(cmd.Context(), *rules, *dryRun)
		if err != nil {
			return err
		}
		if *dryRun && out.is("text") {
			defer outcome.Describe(os.Stderr) // standard output is the SQL alone
			return out.show(outcome, func(w io.Writer) { fmt.Fprint(w, outcome.SQL) })
		}
		return out.show(outcome, outcome.Describe)
	}
	return cmd
}

func (s *session) fix(ctx context.Context, rules []string, dryRun bool) (*fix.Outcome, error) {
	opts := fix.Options{DryRun: dryRun, Now: time.Now()}
	for _, rule := range rules {
		if err := finding.RuleID(rule).Validate(); err != nil {
			return nil, err
		}
		opts.Rules = append(opts.Rules, finding.RuleID(rule))
	}
	w, err := s.workspace()
	if err != nil {
		return nil, err
	}
	if w.Cache != nil {
		w.Cache = cache.InMemory() // the drafts are many, and none is worth a file
	}
	unit, err := s.singleUnit(ctx, analysis.Options{NoBaseline: true})
	if err != nil {
		return nil, err
	}
	return fix.Run(ctx, w, unit, opts)
}
