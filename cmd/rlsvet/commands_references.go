package main

import "github.com/spf13/cobra"

func referencesCommands(_ *session) []*cobra.Command { return nil }
