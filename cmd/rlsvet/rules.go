package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/lint"
)

func rulesCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "rules", Short: "List the rules", Args: cobra.NoArgs}
	out := s.addOutput(cmd, "text", "json")
	cmd.RunE = func(*cobra.Command, []string) error {
		return out.show(map[string]any{"version": 1, "rules": lint.Rules()}, func(w io.Writer) {
			var rows [][]string
			for _, rule := range lint.Rules() {
				rows = append(rows, []string{string(rule.ID), rule.Severity.String(), rule.Summary})
			}
			report.Columns(w, "", rows)
			fmt.Fprintln(w, "\nEach is shown with the worst severity that it reports. \"rlsvet explain RULE\" says more.")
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
		return out.show(map[string]any{"version": 1, "rule": rule}, func(w io.Writer) {
			fmt.Fprint(w, rule.Page)
		})
	}
	return cmd
}
