package main

import "github.com/spf13/cobra"

func liveCommands(_ *session) []*cobra.Command { return nil }
