package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

// A choice is a flag with a fixed set of values, which the shell completes.
type choice struct {
	value   string
	allowed []string
}

func addChoice(cmd *cobra.Command, flags *pflag.FlagSet, name, usage, initial string, allowed ...string) *choice {
	c := &choice{initial, allowed}
	flags.Var(c, name, usage+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "NAME" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("not a known value" + cmp.Or(suggest.DidYouMean(value, c.allowed), "; use "+strings.Join(c.allowed, ", ")))
	}
	c.value = value
	return nil
}

// A gate turns a report into an exit code.
type gate struct {
	failOn     *choice
	failOnGaps bool
}

func addGate(cmd *cobra.Command) *gate {
	g := &gate{failOn: addChoice(cmd, cmd.Flags(), "fail-on", "exit 1 at or above this severity", "error", "error", "warning", "note", "never")}
	cmd.Flags().BoolVar(&g.failOnGaps, "fail-on-gaps", false, "exit 1 when something could not be analysed")
	return g
}

// verdict returns errFindings if the report should fail the run.
func (g *gate) verdict(r *finding.Report) error {
	severity, err := finding.ParseSeverity(g.failOn.value) // "never" is none
	if err == nil && r.Reaches(severity) || g.failOnGaps && len(r.Gaps) > 0 {
		return errFindings
	}
	return nil
}
