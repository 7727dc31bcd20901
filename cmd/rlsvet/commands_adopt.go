package main

import "github.com/spf13/cobra"

func adoptCommands(_ *session) []*cobra.Command { return nil }
