package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// An opening is a grant to callers who have no tie to the rows, with its harm.
type opening struct {
	grant
	access.Harm
}

// openings lists the open grants that keep accepts, worst first.
func (c *policyCase) openings(keep func(grant) bool) []opening {
	if c.table.Name == access.StorageObjects {
		return nil
	}
	var all []opening
	for _, g := range c.grants() {
		if g.Open() && keep(g) {
			if harm := c.Access.Weigh(c.table, g.command, g.role, g.Admission); harm.Severity != 0 {
				all = append(all, opening{g, harm})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b opening) int {
		// What can be done to the rows that are there matters more than what can be added.
		return cmp.Or(int(b.Severity-a.Severity), cmp.Compare(a.command&catalog.Insert, b.command&catalog.Insert))
	})
	return all
}

// describeOpenings makes one finding of a policy's openings, or returns nil if it has none.
// The cause goes on from the quoted clause.
func (c *policyCase) describeOpenings(all []opening, cause string) *finding.Finding {
	if len(all) == 0 {
		return nil
	}
	worst := all[0]
	var grants []grant
	var commands catalog.Privilege
	for _, o := range all {
		if o.Severity > finding.Note || worst.Severity == finding.Note {
			grants = append(grants, o.grant)
		}
		if o.role == worst.role && len(o.Filters) <= len(worst.Filters) {
			commands |= o.command
		}
	}
	f := c.finding(worst.Severity, grants...)
	f.Message = fmt.Sprintf("%s can %s %s: %s%s", outsider(c.Pass, worst.role), access.Verbs(commands),
		rowsAdmitted(c.table.Name.String(), commands, worst.Admission), c.quote(worst.clause), cause)
	if worst.Why != "" {
		f.Message += ". " + worst.Why
	}
	if worst.Severity > finding.Note {
		c.advise(f, worst, commands)
	}
	return f
}

func (c *policyCase) advise(f *finding.Finding, worst opening, commands catalog.Privilege) {
	switch {
	case access.NamedForServer(c.policy.Name) && c.Project.Supabase:
		f.Help = "the service role bypasses row level security and needs no policy, so drop this one"
		f.SuggestedSQL = fmt.Sprintf("drop policy %s on %s;", quotedList([]string{c.policy.Name}), sqlast.Quoted(c.table.Name))
	case len(worst.Columns) > 0 && access.Publishes(worst.Admission) == access.Published:
		f.Help = "move " + access.InWords(worst.Columns) + " to a table of its own, or grant select on the other columns only"
	default:
		c.suggestScope(f)
		if commands == catalog.Select && len(worst.Columns) == 0 {
			f.Help += "; if they are meant to be public, list the table under public.tables in rlsvet.toml"
		}
	}
	if scoping := c.Access.ScopingPolicy(c.table); scoping != nil && scoping != c.policy && commands&catalog.Select != 0 {
		f.Related = append(f.Related, finding.Place{At: scoping.CreatedAt,
			Message: fmt.Sprintf("policies are ORed, so %q limits nothing", scoping.Name)})
	}
}

// isAlwaysTrue reports whether a grant comes from a clause that no caller fails.
func (c *policyCase) isAlwaysTrue(g grant) bool {
	return c.Access.AlwaysTrue(c.table, c.policy, g.clause, g.role)
}
