package main

import "github.com/spf13/cobra"

func liveCommands(s *session) []*cobra.Command {
	return []*cobra.Command{connectCommand(s), pingCommand(s), auditCommand(s), driftCommand(s)}
}
