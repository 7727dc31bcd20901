package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var grantMissing = &Rule{ID: finding.GrantMissing, Severity: finding.Warning, ReliesOn: catalog.AspectGrants | catalog.AspectPolicies,
	Run: checkGrantMissing}

func checkGrantMissing(p *Pass) {
	warned := map[[2]string]bool{}
	for _, f := range findingsByTable(p, reportMissingGrants) {
		// One grant on a helper, which Detail names, mends every policy that uses it.
		key := [2]string{f.Detail, f.Callers[0]}
		if f.Detail != "" && warned[key] {
			f.Severity = finding.Note
		}
		warned[key] = true
		p.Report(f)
	}
}

func reportMissingGrants(p *Pass, table *catalog.Relation) {
	for _, c := range casesOn(p, table) {
		// A policy with no TO was written for whichever roles it can admit.
		roles := lists.Filter(p.Access.Roles(), func(role string) bool {
			return p.Access.Applies(c.policy, role, c.policy.Commands) && (slices.Contains(c.policy.Roles, role) || !p.Access.IsAnon(role))
		})
		if !c.policy.Permissive || c.table.Origin == catalog.FromElsewhere || len(roles) == 0 {
			continue
		}
		holding := lists.Filter(p.Access.Roles(), func(role string) bool {
			return p.Access.Applies(c.policy, role, c.policy.Commands) && p.Access.Privileges(c.table, role)&c.policy.Commands != 0
		})
		lacking := lists.Filter(roles, func(role string) bool {
			return !slices.Contains(holding, role) && (len(holding) == 0 || slices.Contains(c.policy.Roles, role)) &&
				len(p.Access.Written(c.table, c.policy, access.ClauseFor(c.policy.Commands), role)) > 0
		})
		if len(lacking) > 0 {
			reportUngranted(c, lacking)
		} else if used := lists.Filter(roles, func(role string) bool { return slices.Contains(holding, role) }); len(used) > 0 {
			reportUnusableHelper(c, used[len(used)-1])
		}
	}
}

func reportUngranted(c *policyCase, roles []string) {
	f := finding.Finding{
		At: c.policy.CreatedAt, Fold: "policies are for a role that lacks the privilege",
		Identity: finding.Identity{Object: c.table.Name.String(), Policy: c.policy.Name, Callers: roles,
			Commands: c.policy.Commands.Names()},
		Message: fmt.Sprintf("%s cannot %s rows of %s, though policy %q allows it: the privilege was not granted (42501)",
			access.InWords(roles), access.Verbs(c.policy.Commands), c.table.Name, c.policy.Name),
		Help:         "grant it, or drop the policy if the table is for the server only",
		SuggestedSQL: fmt.Sprintf("grant %s on %s to %s;", c.policy.Commands, sqlast.Quoted(c.table.Name), quotedList(roles)),
	}
	if c.Access.Refusal(c.table.Name, c.policy.Commands, roles[0]) == access.NoSchemaUsage {
		f.SuggestedSQL = fmt.Sprintf("grant usage on schema %s to %s;\n", quotedList([]string{c.table.Name.Schema}),
			quotedList(roles)) + f.SuggestedSQL
	}
	// A revoke that comes after the policy was meant to end what it allows.
	for _, revoke := range c.Catalog.Revokes {
		if revoke.Object == c.table.ID && revoke.Grantee == roles[0] && revoke.Privileges&c.policy.Commands != 0 {
			if f.Related = []finding.Place{{At: revoke.At, Message: "revoked here"}}; revoke.At.File != f.At.File &&
				runsAfter(c.Pass, revoke.At, f.At) {
				f.Severity, f.SuggestedSQL, f.Fold = finding.Note, "", "policies have been idle since their privilege was revoked"
			}
		}
	}
	if len(c.Access.Written(c.table, c.policy, access.ClauseFor(c.policy.Commands), roles[0])) > 0 &&
		c.Access.AlwaysTrue(c.table, c.policy, access.ClauseFor(c.policy.Commands), roles[0]) && c.policy.Commands != catalog.Select {
		f.SuggestedSQL = "" // the missing grant is all that protects the table
	}
	c.Report(f)
}

// reportUnusableHelper finds a policy that fails every query, for want of a grant on what it uses.
func reportUnusableHelper(c *policyCase, role string) {
	function, table := c.Access.Forbidden(c.policy, role)
	f := finding.Finding{
		At: c.place(access.Using), Fold: "policies use something that their role may not",
		Identity: finding.Identity{Object: c.table.Name.String(), Policy: c.policy.Name, Callers: []string{role},
			Commands: c.policy.Commands.Names()},
	}
	failure := fmt.Sprintf("%s gets \"permission denied\" on trying to %s rows of %s: policy %q", role, access.Verbs(c.policy.Commands),
		c.table.Name, c.policy.Name)
	switch {
	case function != nil:
		f.Detail, f.Message = function.Name.String(), fmt.Sprintf("%s calls %s, which it may not execute", failure, function.Name)
		f.Help = "a policy runs as the caller: grant EXECUTE, and keep the function out of the API by moving it to a schema that is not exposed"
	case table != nil:
		f.Detail, f.Message = table.Name.String(), fmt.Sprintf("%s reads %s, which it may not select from", failure, table.Name)
		f.Help = "a policy runs as the caller: read the table in a SECURITY DEFINER function, or take the value from auth.jwt()"
	default:
		return
	}
	c.Report(f)
}
