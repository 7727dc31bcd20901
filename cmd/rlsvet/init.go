package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/setup"
	"github.com/rlsvet/rlsvet/lint"
)

type initialisation struct {
	*session
	cmd         *cobra.Command
	out         *output
	opts        setup.Options
	yes, dryRun bool
}

func initCommand(s *session) *cobra.Command {
	c := &initialisation{session: s}
	c.cmd = &cobra.Command{
		Use:   "init",
		Short: "Set up the config, the hook, CI and coding agents",
		Long: `Init shows what it finds, and sets up the parts that you pick by prompt or by
flag. It merges into existing files, and a second run changes nothing.`,
		Example: `  rlsvet init
  rlsvet init --hook --workflow
  rlsvet init --yes --mcp=false`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.out = s.addOutput(c.cmd, "text", "json")
	flags := c.cmd.Flags()
	for _, part := range setup.Parts {
		flags.Bool(part.Name, false, "set up "+part.Does)
	}
	flags.BoolVarP(&c.yes, "yes", "y", false, "set up the parts that suit this repository, without asking")
	flags.BoolVar(&c.dryRun, "dry-run", false, "list the changes, and make none")
	flags.StringVar(&c.opts.Action, "action", "", "have the workflow use rlsvet's action from `OWNER/REPO@REF`")
	return c.cmd
}

func (c *initialisation) run(ctx context.Context) error {
	opts, err := c.options(analysis.Options{})
	if err != nil {
		return err
	}
	result, err := c.analyseWorkingTree(ctx, opts)
	if err == nil {
		err = result.RequireFiles()
	}
	if err != nil {
		return err
	}
	c.opts.Project = opts.Options
	survey := setup.Look(c.found, result)
	parts, decided := c.flagged(survey)
	asked := !decided && term.IsTerminal(int(os.Stdin.Fd()))
	if asked {
		survey.Describe(os.Stderr)
		if parts, err = setup.Ask(ctx, os.Stdin, os.Stderr, parts); err != nil {
			return err
		}
	}
	outcome := setup.Outcome{Version: 1, Survey: survey, DryRun: c.dryRun || !decided && !asked}
	if outcome.Changes, err = setup.Plan(ctx, survey, parts, c.opts); err != nil {
		return err
	}
	if !outcome.DryRun {
		if err := setup.Apply(outcome.Changes); err != nil {
			return err
		}
	}
	outcome.Count(lint.Judge(result))
	return c.out.show(outcome, func(w io.Writer) {
		if !asked {
			survey.Describe(w)
		}
		outcome.Describe(w)
		if !decided && !asked {
			fmt.Fprintln(w, `Nothing was changed: add --yes to set these up, or pick parts (see "rlsvet init --help").`)
		}
	})
}

// flagged returns the parts that the flags pick. If they pick none outright,
// it returns the suggested ones, less any that a flag refuses.
func (c *initialisation) flagged(survey *setup.Survey) (parts []setup.Part, decided bool) {
	named := func(part setup.Part) bool { return c.cmd.Flag(part.Name).Value.String() == "true" }
	for _, part := range setup.Parts {
		decided = decided || named(part)
	}
	for _, part := range setup.Parts {
		if named(part) || (c.yes || !decided) && !c.cmd.Flag(part.Name).Changed && part.Suggested(survey) {
			parts = append(parts, part)
		}
	}
	return parts, decided || c.yes
}
