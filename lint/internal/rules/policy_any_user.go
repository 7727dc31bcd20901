package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var policyAnyUser = policyRule(finding.PolicyAnyUser, func(p *Pass) {
	reportVerdicts(p)
	reportStaffOnly(p)
})

func judgeAnyUser(c *policyCase) *finding.Finding {
	openings := c.openings(func(g grant) bool {
		// A check that looks only at the new row's values forgot whose it is, which is forging.
		return !c.Access.IsAnon(g.role) && !c.isAlwaysTrue(g) && (g.command != catalog.Insert || len(g.Filters) == 0)
	})
	if len(openings) == 0 {
		return nil
	}
	cause := ", which does not ask whose the row is"
	switch worst := openings[0]; {
	case worst.Header != "":
		cause = ", and the caller chooses the header " + worst.Header
	case worst.Unset != "":
		cause = ", which passes for a caller who has no " + worst.Unset
	case len(worst.Parents) > 0:
		cause = ", which asks only that they can see a row of " + worst.Parents[0].Name.String()
	}
	f := c.describeOpenings(openings, cause)
	if f.Fold = "policies ask only that the caller is signed in"; f.Severity == finding.Note {
		f.Fold = "policies admit any signed-in user, which looks intended"
	}
	return f
}

// reportStaffOnly asks once about an app that opens its tables to every signed-in user.
func reportStaffOnly(p *Pass) {
	tables := p.Access.SharedByAll()
	if len(tables) == 0 || p.Project.Config.Access.StaffOnly {
		return
	}
	f := finding.Finding{
		Severity: finding.Warning,
		Message:  fmt.Sprintf("Anyone who signs up reaches these %d tables, and no policy separates users: ", len(tables)),
		Help:     "if only your staff have accounts, turn off sign-ups in production and set access.staff_only = true in rlsvet.toml",
		Identity: finding.Identity{Detail: "staff-only", Callers: []string{p.Access.Stranger().Role}},
	}
	if !p.Project.Settings.SignupOpen {
		f.Message = fmt.Sprintf("Every signed-in user reaches these %d tables, which is safe only while production refuses sign-ups too: ", len(tables))
	}
	var names []string
	for _, shared := range tables {
		names = append(names, shared.Table.Name.String())
		f.Related = append(f.Related, finding.Place{At: shared.Policy.CreatedAt, Message: "opens " + shared.Table.Name.String()})
	}
	const shown = 4
	f.Message += access.InWords(append(slices.Clip(names[:shown]), fmt.Sprintf("%d more", len(names)-shown)))
	f.At, f.Related = f.Related[0].At, f.Related[1:]
	p.Report(f)
}
