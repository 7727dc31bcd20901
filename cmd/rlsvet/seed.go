package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/verify"
)

func seedCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "seed",
		Short: "Write SQL for two made-up tenants",
		Long: `Seed writes the rows that verify probes, as SQL: users, two tenants, and rows in
every table. They are the same on every run, and suit a preview branch that must
hold no production data.`,
		Example: `  rlsvet seed --output supabase/seed.sql`,
		Args:    cobra.NoArgs,
	}
	server, out := addScratchServer(cmd), s.addOutput(cmd, "sql", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		unit, err := s.singleUnit(cmd.Context(), analysis.Options{SkipCode: true})
		if err != nil {
			return err
		}
		var rows *verify.Rows
		err = server.use(cmd.Context(), func(ctx context.Context, opts verify.Options) (err error) {
			rows, err = verify.Seed(ctx, unit, opts)
			return err
		})
		if err != nil {
			return err
		}
		return out.show(rows, func(w io.Writer) {
			for _, table := range rows.Unfilled {
				fmt.Fprintln(os.Stderr, "rlsvet:", report.Line(table.Object+" has no rows: "+table.Reason))
			}
			fmt.Fprint(w, rows.SQL)
		})
	}
	return cmd
}
