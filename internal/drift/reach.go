package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// leakRules report that somebody reaches what they should not.
var leakRules = []finding.RuleID{
	finding.RLSDisabled, finding.PolicyAlwaysTrue, finding.PolicyAnyUser, finding.PolicyAnonAccess,
	finding.PolicyUncorrelated, finding.PolicyUserMetadata, finding.PolicyForgedOwner, finding.PolicySelfEscalation,
	finding.PolicyOverlap, finding.StoragePolicyOpen, finding.ViewBypassesRLS, finding.AuthUsersExposed,
	finding.DefinerUnguarded, finding.DefinerSearchPath, finding.DefinerSQLInjection, finding.SignupMetadataTrust,
}

// newDefect names a leak in the subject that the rules find only in the database, or returns "".
func (c *comparer) newDefect(s subject) string {
	for _, f := range c.have.findings() {
		if f.Object != s.Object || s.Policy != "" && f.Policy != s.Policy || f.Severity < finding.Warning || !slices.Contains(leakRules, f.Rule) {
			continue
		}
		if !slices.ContainsFunc(c.want.findings(), func(old finding.Finding) bool {
			return old.Rule == f.Rule && old.Object == f.Object && old.Policy == f.Policy && old.Severity >= f.Severity && old.Reach >= f.Reach
		}) {
			return fmt.Sprintf("%s reports it there, and not in the migrations", f.Rule)
		}
	}
	return ""
}

var rowsOf = map[access.Extent]string{
	access.Own: "their own rows", access.Tenant: "their tenant's rows", access.Matching: "anybody's matching rows", access.All: "every row",
}

// widerReach says who reaches more of a relation in the database, by the policies
// that through accepts, or returns "". Other policies must not hide what those do.
func (c *comparer) widerReach(name catalog.Name, through func(*catalog.Policy) bool) string {
	widest := func(of side, command catalog.Privilege, caller access.Caller) (extent access.Extent) {
		for _, part := range of.Access.Reach(name, command, caller).Parts {
			if through(part.Policy) {
				extent = max(extent, part.Extent)
			}
		}
		return extent
	}
	for _, caller := range c.have.Access.Callers(name) {
		for _, command := range catalog.RowCommands.Each() {
			// A new table in which users reach only their own rows opens nothing.
			before, now := access.Tenant, widest(c.have, command, caller)
			if c.want.Catalog.Relations[name] != nil {
				before = widest(c.want, command, caller)
			}
			if now > before && now != access.Unknown && before != access.Unknown {
				return fmt.Sprintf("%s can %s %s of %s", caller.Name, command, rowsOf[now], name)
			}
		}
	}
	return ""
}

func anyPolicy(*catalog.Policy) bool { return true }

// widerThrough is widerReach for every policy that calls f, directly or not.
func (c *comparer) widerThrough(f *catalog.Function) string {
	callers := []string{strings.ToLower(f.Name.Name)}
	calls := func(sql string) bool {
		return slices.ContainsFunc(wordsOf(sql), func(word string) bool { return slices.Contains(callers, word) })
	}
	functions := c.have.Catalog.SortedFunctions()
	for known := 0; known < len(callers); {
		known = len(callers)
		for _, g := range functions {
			if name := strings.ToLower(g.Name.Name); g.Origin == catalog.FromProject && !slices.Contains(callers, name) && calls(g.Body) {
				callers = append(callers, name)
			}
		}
	}
	through := func(p *catalog.Policy) bool {
		return p != nil && (p.Using != nil && calls(p.Using.SQL) || p.WithCheck != nil && calls(p.WithCheck.SQL))
	}
	for _, r := range c.have.Catalog.SortedRelations() {
		if slices.ContainsFunc(r.Policies, through) {
			if why := c.widerReach(r.Name, through); why != "" {
				return why
			}
		}
	}
	return ""
}

// because marks a difference as wider if there is a reason why.
func (d difference) because(why string) difference {
	if why != "" {
		d.openness, d.why = wider, why
	}
	return d
}
