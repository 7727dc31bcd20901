package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/usage"
)

func routesCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "routes [ROUTE]",
		Short: "List the entry points, with their guards and what they reach",
		Long: `Routes lists each entry point with its guard, its clients, and the tables and
functions that it reaches, also through functions, views and triggers.

ROUTE is a route or a glob of routes, with or without a method, a URL or its path,
a file, or the name of an action or an edge function.`,
		Example: `  rlsvet routes
  rlsvet routes DELETE /api/notes/42
  rlsvet routes '/api/**' --format mermaid`,
		Args: cobra.MaximumNArgs(2),
	}
	db, out := s.addLive(cmd), s.addOutput(cmd, "text", "json", "mermaid")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		index, err := usageIndex(cmd, db)
		if err != nil {
			return err
		}
		routes, err := index.Routes(strings.Join(args, " "))
		if err != nil {
			return err
		}
		return out.show(map[string]any{"version": 1, "routes": routes}, func(w io.Writer) {
			if out.is("mermaid") {
				index.WriteMermaid(w, routes)
			} else {
				usage.WriteRoutes(w, routes, out.style(), s.verbose || len(args) > 0)
			}
		})
	}
	return cmd
}
