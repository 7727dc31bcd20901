package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/describe"
)

func schemaCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema [OBJECT]",
		Short:   "Show what the migrations leave in the database",
		Long:    "Show what the migrations leave in the database, or all about one table, view, function or type.",
		Example: "  rlsvet schema\n  rlsvet schema public.invoices",
		Args:    cobra.MaximumNArgs(1),
	}
	out := s.addOutput(cmd, "text", "json")
	db := s.addLive(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		unit, err := db.singleUnit(cmd.Context(), analysis.Options{SkipCode: true})
		if err != nil {
			return err
		}
		subject := describe.Of(unit, s.start())
		document, show := (*describe.Document)(nil), (*describe.Document).Details
		if len(args) == 0 {
			document, show = subject.All(), (*describe.Document).Overview
		} else if document, err = subject.Named(args[0]); err != nil {
			return err
		}
		return out.show(document, func(w io.Writer) {
			show(document, w, out.style())
		})
	}
	return cmd
}
