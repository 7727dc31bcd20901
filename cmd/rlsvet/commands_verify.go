package main

import "github.com/spf13/cobra"

func verifyCommands(_ *session) []*cobra.Command { return nil }
