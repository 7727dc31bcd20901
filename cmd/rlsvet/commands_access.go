package main

import "github.com/spf13/cobra"

func accessCommands(s *session) []*cobra.Command {
	return []*cobra.Command{accessCommand(s), diffCommand(s)}
}
