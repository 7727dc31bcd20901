package main

import (
	"errors"
	"log"
	"os"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/lsp"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

func lspCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor over the Language Server Protocol",
		Long: `Lsp talks to an editor on standard input and output. It shows the whole
project's findings as you type, who can reach a table, and where it is defined.`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().Bool("stdio", true, "the only transport; some editors pass this flag")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		open := func(dir string) (*workspace.Workspace, analysis.Options, error) {
			if dir != "" && !cmd.Flag("directory").Changed {
				s.dir = dir
			}
			opts, err := s.options(analysis.Options{})
			return s.found, opts, err
		}
		err := lsp.Serve(cmd.Context(), os.Stdin, os.Stdout, lsp.Options{Open: open, Version: buildVersion(), Log: log.New(os.Stderr, "rlsvet: ", 0)})
		if errors.Is(err, lsp.ErrExitWithoutShutdown) {
			return errFindings // for its exit code
		}
		return err
	}
	return cmd
}
