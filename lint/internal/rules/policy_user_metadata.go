package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
)

var policyUserMetadata = policyRule(finding.PolicyUserMetadata, reportVerdicts)

func judgeUserMetadata(c *policyCase) *finding.Finding {
	grants := lists.Filter(c.grants(), func(g grant) bool { return g.Metadata != "" })
	if !c.policy.Permissive {
		grants = restrictiveGrants(c, func(a *access.Admission) bool { return a.Metadata != "" })
	} else if len(grants) > 0 {
		// The fault of a restrictive policy is its own.
		own := c.Access.Written(c.table, c.policy, grants[0].clause, grants[0].role)
		grants = lists.Filter(grants, func(grant) bool {
			return slices.ContainsFunc(own, func(a *access.Admission) bool { return a.Metadata != "" })
		})
	}
	if len(grants) == 0 {
		return nil
	}
	// With a standing or with rows of their own besides, it only lifts a limit.
	beyondOwn := func(g grant) bool {
		return g.Unknown == "" && len(g.Standings) == 0 && (g.MetadataTie != "" && g.command == catalog.Insert ||
			!slices.ContainsFunc(g.Ties, func(tie *access.Proof) bool { return tie.Own }) || access.NamedLikePrivilege(g.MetadataKey()))
	}
	severity := finding.Warning
	if worse := lists.Filter(grants, beyondOwn); len(worse) > 0 {
		severity, grants = finding.Error, worse
	}
	f := c.finding(severity, grants...)
	f.Message = fmt.Sprintf("%s can %s rows of %s by editing their own account: %s, which trusts %s",
		outsider(c.Pass, grants[0].role), access.Verbs(commandsOf(grants)), c.table.Name, c.quote(grants[0].clause), grants[0].Metadata)
	f.Help = "users set user_metadata themselves; keep the value in app_metadata, or in a table that they cannot write"
	f.Fold = "policies trust user_metadata"
	return f
}

// restrictiveGrants lists the ways to pass a restrictive policy that keep accepts,
// for the commands that some permissive policy allows.
func restrictiveGrants(c *policyCase, keep func(*access.Admission) bool) []grant {
	var all []grant
	for _, role := range c.Access.Roles() {
		for _, command := range c.policy.Commands.Each() {
			if clause := access.ClauseFor(command); c.Access.Applies(c.policy, role, command) &&
				slices.ContainsFunc(c.Access.Admissions(c.table, command, role), keep) {
				for _, a := range lists.Filter(c.Access.Written(c.table, c.policy, clause, role), keep) {
					all = append(all, grant{a, role, command, clause})
				}
			}
		}
	}
	return all
}

func commandsOf(grants []grant) (commands catalog.Privilege) {
	for _, g := range grants {
		commands |= g.command
	}
	return commands
}
