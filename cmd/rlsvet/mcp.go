package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/mcpserver"
)

func mcpCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the schema, the policies and the code paths to a coding agent",
		Long: `Mcp speaks the Model Context Protocol on standard input and output. No tool
runs SQL, returns a table's rows or writes to the project.`,
		Example: "  claude mcp add rlsvet -- rlsvet mcp",
		Args:    noURLArgument,
	}
	db := s.addDatabase(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts, err := s.options(analysis.Options{})
		if err != nil {
			return err
		}
		w := *s.found
		if !s.noCache {
			w.Cache = cache.InMemory()
		}
		return mcpserver.Serve(cmd.Context(), os.Stdin, os.Stdout, mcpserver.Options{Workspace: &w, Analysis: opts, DatabaseEnv: db.env, Version: buildVersion()})
	}
	return cmd
}
