package main

import "github.com/spf13/cobra"

func accessCommands(_ *session) []*cobra.Command { return nil }
