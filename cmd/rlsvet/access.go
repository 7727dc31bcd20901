package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/matrix"
)

func accessCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "access [TABLE]",
		Short: "Show who can reach which rows",
		Long: `Access shows, for each kind of caller and each command, which rows are in reach
and by which policy. TABLE may also be a view or a storage bucket.`,
		Example: "  rlsvet access\n  rlsvet access public.invoices\n  rlsvet access --format toml >> rlsvet.toml",
		Args:    cobra.MaximumNArgs(1),
	}
	out := s.addOutput(cmd, "text", "markdown", "json", "toml")
	db := s.addLive(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		unit, err := db.singleUnit(cmd.Context(), analysis.Options{SkipCode: true})
		if err != nil {
			return err
		}
		m, err := matrix.Of(unit, s.start(), strings.Join(args, ""))
		if err != nil {
			return err
		}
		return out.show(m, func(w io.Writer) {
			switch out.format.value {
			case "markdown":
				m.Markdown(w)
			case "toml":
				m.TOML(w)
			default:
				m.Text(w, out.style())
			}
		})
	}
	return cmd
}
