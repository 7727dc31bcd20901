package main

import "github.com/spf13/cobra"

func serversCommands(s *session) []*cobra.Command { return []*cobra.Command{mcpCommand(s)} }
