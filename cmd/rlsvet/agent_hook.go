package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/agenthook"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/report"
)

func agentHookCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "agent-hook",
		Short: "Hand new findings to a coding agent after an edit",
		Long: `Agent-hook reads a PostToolUse event of Claude Code on standard input, and
answers with the findings that HEAD does not have. "rlsvet init --agent-hook" sets it up.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := s.options(analysis.Options{})
			if err != nil {
				return err
			}
			reply, err := agenthook.Run(cmd.Context(), s.found, opts, os.Stdin)
			if reply == nil {
				return err
			}
			return report.JSON(os.Stdout, reply)
		},
	}
}
