package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bypass"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var queryMassAssignment = &Rule{ID: finding.QueryMassAssignment, Severity: finding.Error, Run: checkQueryMassAssignment}

func checkQueryMassAssignment(p *Pass) {
	judge := shared(p, bypassJudge)
	var found worstAt
	for _, e := range p.App.Entries {
		for _, use := range e.Uses {
			if use.IsRead() || !bypass.Bypasses(use) || judge.Guard(use).Kind >= app.GuardRole {
				continue
			}
			if stake := judge.SelfGranted(use, p.App); stake.Severity > 0 && !use.Whole {
				f := codeFinding(e, use, stake, use.Guard, fmt.Sprintf("A caller of %s can %s: the value is written as it was sent, with %s",
					entryName(e), stake.Action, clientName(use)))
				f.Help = "set it on the server, or check it against the values that callers may choose"
				weighIdleAction(p, &f, e)
				found.add(f)
			}
			trusted, suspect := judge.Assignable(use, p.App)
			columns := slices.Concat(trusted, suspect)
			if len(columns) == 0 {
				continue
			}
			stake := bypass.Stake{Severity: finding.Error, Object: use.Call.Object.String(), Commands: bypass.CommandsOf(use)}
			if len(trusted) == 0 && !p.Access.Ownership(use.Call.Object).Owned() {
				stake.Severity, stake.Caveat = finding.Warning, "callers are meant to set that"
			}
			f := codeFinding(e, use, stake, use.Guard, fmt.Sprintf("A caller of %s can set %s in %s: the request body is written whole, with %s",
				entryName(e), access.InWords(columns), stake.Object, clientName(use)))
			f.Help = "copy only the columns that callers may set, or pass the body through a schema that drops the others"
			weighIdleAction(p, &f, e)
			found.add(f)
		}
	}
	found.report(p)
}
