package main

import "github.com/spf13/cobra"

func replayCommands(_ *session) []*cobra.Command { return nil }
