package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/lint"
)

func rulesCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "rules", Short: "List the rules", Args: cobra.NoArgs}
	out := s.addOutput(cmd, "text", "json")
	cmd.RunE = func(*cobra.Command, []string) error {
		if out.format.value == "json" {
			return out.writeJSON(map[string]any{"version": 1, "rules": lint.Rules()})
		}
		return out.write(func(w io.Writer) error {
			table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
			for _, rule := range lint.Rules() {
				fmt.Fprintf(table, "%s\t%s\t%s\n", rule.ID, rule.Severity, rule.Summary)
			}
			fmt.Fprintln(table, "\nEach is shown with the worst severity that it reports. \"rlsvet explain RULE\" says more.")
			return table.Flush()
		})
	}
	return cmd
}

func explainCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain RULE",
		Short: "Say what a rule finds, why it matters and how to mend it",
		Args:  cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
			for _, rule := range lint.Rules() {
				ids = append(ids, cobra.CompletionWithDesc(string(rule.ID), rule.Summary))
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
	}
	out := s.addOutput(cmd, "text", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		id, rules := finding.RuleID(args[0]), lint.Rules()
		if err := id.Validate(); err != nil {
			return err
		}
		rule := rules[slices.IndexFunc(rules, func(rule finding.RuleDoc) bool { return rule.ID == id })]
		if out.format.value == "json" {
			return out.writeJSON(map[string]any{"version": 1, "rule": rule})
		}
		return out.write(func(w io.Writer) error {
			_, err := io.WriteString(w, rule.Page)
			return err
		})
	}
	return cmd
}
