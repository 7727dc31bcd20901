package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// byStakes lowers the harm of a policy that opens rows which hold no customer's data.
func (e *exposure) byStakes(h Harm, command catalog.Privilege) Harm {
	switch {
	case h.Severity < finding.Error || e.Policy == nil || len(e.intent.Secret) > 0:
	case slices.ContainsFunc(e.Filters, e.picksDemo):
		return h.atMost(finding.Warning, "Those rows belong to a demo, which may be meant for all")
	case e.isThrottle(command):
		return h.atMost(finding.Warning, "The table looks like the counters of a rate limit, which holds only if callers cannot write them")
	}
	return h
}

// picksDemo reports whether a test holds the judged row to one tenant that is named as a demo.
func (e *exposure) picksDemo(t Test) bool {
	if len(t.Values) != 1 || !namedLikeDemo(t.Values[0]) || t.row == nil {
		return false
	}
	if t.row.ID == logic.SubjectID && namedLikeTenantColumn(t.Column) {
		return true
	}
	return (namedLikeTenantTable(t.Table.Name.Name) || len(e.Ownership(t.Table.Name).Members) > 0) &&
		slices.Contains([]string{"id", "slug", "name", "code", "subdomain"}, t.Column) && e.joinsSubject(t.row)
}

// joinsSubject reports whether equal columns lead from a row to the judged one.
func (a *Admission) joinsSubject(from *logic.Row) bool {
	for rows, i := []*logic.Row{from}, 0; i < len(rows); i++ {
		if rows[i].ID == logic.SubjectID {
			return true
		}
		for _, class := range a.way.Classes {
			if slices.ContainsFunc(class.Terms, func(t *logic.Term) bool { return t.Kind == logic.Column && t.Row.ID == rows[i].ID }) {
				for _, t := range lists.Filter(class.Terms, func(t *logic.Term) bool { return t.Kind == logic.Column }) {
					rows = lists.AppendNew(rows, t.Row)
				}
			}
		}
	}
	return false
}

// isThrottle reports whether a table counts requests, and a command on it neither tells of people nor helps to guess a password.
func (e *exposure) isThrottle(command catalog.Privilege) bool {
	name := e.table.Name.Name
	return namedLikeThrottle(name) && !namedLikeSignIn(name) &&
		(command != catalog.Select || !slices.ContainsFunc(e.table.Columns, func(c *catalog.Column) bool { return namedLikePersonal(c.Name) }))
}
