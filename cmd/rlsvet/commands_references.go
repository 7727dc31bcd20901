package main

import "github.com/spf13/cobra"

func referencesCommands(s *session) []*cobra.Command {
	return []*cobra.Command{usageCommand(s), routesCommand(s)}
}
