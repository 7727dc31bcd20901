package main

import "github.com/spf13/cobra"

func serversCommands(_ *session) []*cobra.Command { return nil }
