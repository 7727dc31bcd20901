package main

import "github.com/spf13/cobra"

func adoptCommands(s *session) []*cobra.Command {
	return []*cobra.Command{initCommand(s), fixCommand(s), agentHookCommand(s), lspCommand(s)}
}
