package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var policyRecursion = policyRule(finding.PolicyRecursion, reportVerdicts)

func judgeRecursion(c *policyCase) *finding.Finding {
	var cycle *access.Cycle
	var failing []grant
	for _, role := range c.Access.Roles() {
		for _, command := range (c.policy.Commands & c.Access.Privileges(c.table, role)).Each() {
			if found := c.Access.RecursionFrom(c.table, c.policy, command, role); found != nil && closesCycle(c, found, command) {
				if failing = append(failing, grant{nil, role, command, access.ClauseFor(command)}); cycle == nil {
					cycle = found
				}
			}
		}
	}
	if cycle == nil {
		return nil
	}
	f := c.finding(finding.Error, failing...)
	var tables []string
	for _, step := range cycle.Steps {
		if tables = append(tables, step.Table.Name.String()); step.Policy != c.policy {
			f.Related = append(f.Related, finding.Place{At: step.Policy.CreatedAt,
				Message: fmt.Sprintf("policy %q on %s is part of the cycle", step.Policy.Name, step.Table.Name)})
		}
	}
	path := strings.Join(append(tables[1:], tables[0]), ", whose policies read ")
	outcome := "fails with infinite recursion (42P17)"
	f.Help = "read the table in a SECURITY DEFINER function, kept in a schema that the API does not expose"
	if cycle.Through != nil {
		outcome, path = "runs out of stack (54001)", path+" through "+cycle.Through.Name.String()+", which runs as the caller"
		f.Help = "make " + cycle.Through.Name.String() + " SECURITY DEFINER, with a fixed search_path"
	}
	if cycle.Avoidable {
		f.Severity, outcome = finding.Warning, outcome+" unless another condition admits the row first"
	}
	f.Message = fmt.Sprintf("Every %s on %s %s: policy %q reads %s", access.InWords(commandsOf(failing).Names()), c.table.Name, outcome,
		c.policy.Name, path)
	f.Fold = "policies make their queries fail by recursion"
	return f
}

// closesCycle reports whether the policy is the one to blame. Among SELECT
// policies that read each other that is the last to be written.
func closesCycle(c *policyCase, cycle *access.Cycle, command catalog.Privilege) bool {
	if command != catalog.Select {
		// A write that fails only because reads do has nothing of its own to mend.
		return !slices.ContainsFunc(cycle.Steps, func(step access.Step) bool {
			return c.Access.Recursion(step.Table, catalog.Select, cycle.Role) != nil
		})
	}
	return !slices.ContainsFunc(cycle.Steps, func(step access.Step) bool {
		return step.Policy != c.policy && runsAfter(c.Pass, step.Policy.Using.SetAt, c.policy.Using.SetAt)
	})
}

// failsAnyway reports whether Postgres refuses, for recursion, all that a finding says can be done.
func (c *policyCase) failsAnyway(f *finding.Finding) bool {
	for _, role := range f.Callers {
		for _, command := range c.policy.Commands.Each() {
			if cycle := c.Access.Recursion(c.table, command, role); slices.Contains(f.Commands, command.String()) && (cycle == nil || cycle.Through != nil) {
				return false
			}
		}
	}
	return true
}
