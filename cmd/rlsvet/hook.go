package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/hooks"
	"github.com/rlsvet/rlsvet/internal/source"
)

func hookCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Install or remove the git pre-commit hook",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New(`say "hook install" or "hook uninstall"`) },
	}
	cmd.AddCommand(
		hookAction(s, "install", `Run "rlsvet check --staged" before each commit`, hooks.Install,
			"Installed the hook in %s.\n", "The hook is already in %s.\n"),
		hookAction(s, "uninstall", "Remove what install added, and nothing else", hooks.Uninstall,
			"Removed the hook from %s.\n", "There is no hook of rlsvet's in %s.\n"),
	)
	return cmd
}

func hookAction(s *session, name, short string, act func(context.Context, string) (string, bool, error), done, needless string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	out := s.addOutput(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		w, err := s.workspace()
		if err != nil {
			return err
		}
		if !w.InGit {
			return errors.New(`this folder is not in a git repository; run "git init" first`)
		}
		file, changed, err := act(cmd.Context(), w.Root)
		if err != nil {
			return err
		}
		if path, err := w.Path(file); err == nil {
			file = source.Relative(w.Start, path)
		}
		return out.show(map[string]any{"version": 1, "file": file, "changed": changed}, func(w io.Writer) {
			if !changed {
				done = needless
			}
			fmt.Fprintf(w, done, file)
		})
	}
	return cmd
}
