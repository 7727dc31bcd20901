package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var authUsersExposed = &Rule{ID: finding.AuthUsersExposed, Severity: finding.Error,
	ReliesOn: catalog.AspectDefinition | catalog.AspectGrants, Run: eachTable(checkAuthUsersExposed)}

func checkAuthUsersExposed(p *Pass, view *catalog.Relation) {
	leak := ownLeak(p, view)
	if leak == nil || leak.Table.Name != access.AuthUsers {
		return
	}
	f := viewFinding(p, view, leak)
	f.Message += ", which shows " + access.InWords(leak.Shown[:min(len(leak.Shown), 5)])
	if leak.Why != "" && leak.Severity < finding.Error {
		f.Message += ". " + leak.Why
	}
	f.Fold = "views expose auth.users"
	f.Help = "copy what others may see to a profile table with policies, or limit the view to id = auth.uid()"
	f.SuggestedSQL = fmt.Sprintf("revoke all on %s from %s;", sqlast.Quoted(view.Name), quotedList(leak.Roles))
	p.Report(f)
}
