package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A target is an object as GRANT names it, with the grants on it.
type target struct {
	spelled string
	acl     catalog.ACL
}

func roleList(roles []string) string {
	var names []string
	for _, role := range roles {
		names = append(names, sqlast.QuoteIdent(role))
	}
	return strings.Join(names, ", ")
}

// revoke takes privileges from roles for real. A role also holds what PUBLIC
// does, so that goes too, and the roles that relied on it get their own grant.
func (d *drafter) revoke(t target, privileges catalog.Privilege, roles []string, why string) []step {
	viaPublic := d.Catalog.Granted(catalog.Public, t.acl) & privileges
	if viaPublic == 0 {
		return []step{{why, fmt.Sprintf("revoke %s on %s from %s;", privileges, t.spelled, roleList(roles))}}
	}
	steps := []step{{why + " Every role holds what PUBLIC does, so both must go.",
		fmt.Sprintf("revoke %s on %s from public, %s;", privileges, t.spelled, roleList(roles))}}
	others := d.Project.Settings.APIRoles()
	if d.Project.Supabase {
		others = append(others, "service_role")
	}
	own := lists.Filter(t.acl, func(g catalog.Grant) bool { return g.Grantee != catalog.Public })
	others = slices.DeleteFunc(others, func(role string) bool {
		return slices.Contains(roles, role) || viaPublic&^d.Catalog.Granted(role, own) == 0
	})
	if len(others) > 0 {
		steps = append(steps, step{"These roles keep what they had through PUBLIC.", fmt.Sprintf("grant %s on %s to %s;", viaPublic, t.spelled, roleList(others))})
	}
	return steps
}

// rolesMeantBy returns the API roles that a revoke from a grantee was aimed at.
func (d *drafter) rolesMeantBy(grantee string) []string {
	return slices.DeleteFunc(d.Project.Settings.APIRoles(), func(role string) bool { return grantee != role && grantee != catalog.Public })
}

// exposedRoles returns the API roles that a finding names.
func (d *drafter) exposedRoles(f finding.Finding) []string {
	return slices.DeleteFunc(d.Project.Settings.APIRoles(), func(role string) bool {
		return !slices.Contains(f.Callers, role) && !slices.Contains(f.Callers, catalog.Public)
	})
}

func (d *drafter) revokeOnRelation(r *remedy, relation *catalog.Relation) {
	f := r.findings[0]
	var privileges catalog.Privilege
	for _, command := range f.Commands {
		privileges |= catalog.ParsePrivilege(command)
	}
	why := "An earlier revoke was meant to do this."
	switch f.Rule {
	case finding.TruncateGrant:
		privileges, why = catalog.Truncate, "Truncate ignores row level security, and the API has no use for it."
	case finding.AnonGrant:
		why = "A visitor who has not signed in has no business with it."
	}
	if privileges == 0 || len(d.exposedRoles(f)) == 0 {
		return
	}
	r.affects = callsThat(boundCalls(d.usesOfRelation(relation)), privileges)
	// The rule's own revoke spares the commands that do no harm, such as a contact form's insert.
	if f.Rule == finding.AnonGrant && relation.RLS && f.Detail != catalog.Public && f.SuggestedSQL != "" {
		r.offer(step{why, f.SuggestedSQL})
	}
	r.offer(d.revoke(target{"table " + sqlast.Quoted(relation.Name), relation.ACL}, privileges, d.exposedRoles(f), why)...)
	if f.Rule == finding.AnonGrant && (f.Severity < finding.Error || !d.Access.Intent(relation.Name).Private && len(r.affects) > 0) {
		r.leave("The grant was written on purpose, and visitors may rely on it.")
	}
}
