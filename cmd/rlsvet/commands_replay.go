package main

import "github.com/spf13/cobra"

func replayCommands(s *session) []*cobra.Command { return []*cobra.Command{schemaCommand(s)} }
