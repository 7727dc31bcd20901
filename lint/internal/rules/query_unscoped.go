package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bypass"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var queryUnscoped = &Rule{ID: finding.QueryUnscoped, Severity: finding.Error, Run: checkQueryUnscoped}

func checkQueryUnscoped(p *Pass) {
	if p.Project.Config.Access.StaffOnly {
		return
	}
	judge := shared(p, bypassJudge)
	var found worstAt
	var skipped lapses
	for _, e := range checkedEntries(p) {
		// A query that only follows the rows of an unscoped one has the same cause.
		causes := map[*app.Call]finding.Severity{}
		for _, use := range e.Uses {
			guard := judge.Guard(use)
			if guard.Kind != app.GuardUser && guard.Kind != app.GuardToken {
				continue
			}
			f := judgeScope(p, judge, e, use, guard)
			if f.Severity < finding.Warning {
				continue
			}
			weighIdleAction(p, &f, e)
			causes[use.Call] = f.Severity
			if !slices.ContainsFunc(slices.Concat(use.Filters, use.Values), func(b app.Binding) bool { return b.After != use.Call && causes[b.After] >= f.Severity }) &&
				!skipped.take(f, guard) {
				found.add(f)
			}
		}
	}
	found.report(p)
	skipped.report(p)
}

func judgeScope(p *Pass, judge *bypass.Judge, e *app.Entry, use *app.Use, guard app.Guard) finding.Finding {
	who := "Any signed-in user"
	if guard.Kind == app.GuardToken {
		who = "The holder of any one token"
	}
	if column, ok := judge.StoredPath(use); ok {
		stake := bypass.Stake{Severity: finding.Warning, Object: "storage.objects", Caveat: "a constraint or a trigger keeps it to their own files"}
		if judge.Unconstrained(column) {
			stake.Severity, stake.Caveat = finding.Error, ""
		}
		f := codeFinding(e, use, stake, guard, fmt.Sprintf("%s can reach any file of the bucket through %s: the path comes from %s.%s, which they can write",
			who, entryName(e), column.Table, column.Name))
		f.Help = "check that the path lies in the caller's folder, or use the caller's own client so that the storage policies apply"
		return f
	}
	if trusted, _ := judge.Assignable(use, p.App); len(trusted) > 0 && use.Call.Operation == "insert" {
		return finding.Finding{} // query-mass-assignment has the same cause
	}
	stake := judge.Weigh(use, p.Access.Stranger())
	if stake.Severity < finding.Warning || servesAnybody(e, use.Call) {
		return finding.Finding{}
	}
	stake = judge.PurposeOf(e).ExcuseForUsers(use, stake)
	if guard.Kind == app.GuardToken {
		stake = stake.AtMost(finding.Warning, "every token is meant to reach them all")
	}
	if use.NearMiss.Message != "" && !use.NearMiss.At.IsValid() && guard.Kind == app.GuardUser {
		who = "A signed-in user"
	}
	cause := cmp.Or(use.NearMiss.Message, "nothing ties the rows to the caller")
	if guard.Lapses() {
		cause = skippedCheck
	}
	f := codeFinding(e, use, stake, guard, fmt.Sprintf("%s can %s through %s: it uses %s, and %s", who, stake.Action, entryName(e), clientName(use), cause))
	if use.NearMiss.At.IsValid() {
		f.Related = append(f.Related, finding.Place{At: use.NearMiss.At, Message: "any user can pass this check"})
	}
	f.Related = append(f.Related, finding.Place{At: guard.At, Message: "this proves who the caller is, but not that the rows are theirs"})
	f.Help = scopeAdvice(p, use)
	if f.Severity == finding.Error {
		f.Fold = "queries bypass row level security without tying their rows to the caller"
	} else if guard.Doubt.Message != "" {
		f.Fold = "queries are not tied to the caller, unless " + guard.Doubt.Message
	}
	return f
}

// servesAnybody reports whether an entry point also makes a call with no check
// at all, which route-unguarded judges.
func servesAnybody(e *app.Entry, call *app.Call) bool {
	return slices.ContainsFunc(e.Uses, func(use *app.Use) bool {
		return use.Call == call && use.Guard.Kind == app.GuardNone && use.Scope == app.OriginRequest && (!use.IsRead() || use.Exposure == app.Returned)
	})
}

func scopeAdvice(p *Pass, use *app.Use) string {
	const otherwise = ", or use the caller's own client so that row level security applies"
	switch o := p.Access.Ownership(use.Call.Object); {
	case use.Call.Kind == app.AuthAdminCall:
		return "act on the verified user's own id, or check first that the caller is staff"
	case len(o.TenantColumns) > 0:
		return fmt.Sprintf("check first that the caller belongs to the row's %s%s", o.TenantColumns[0].Column, otherwise)
	case len(o.UserColumns) > 0:
		return fmt.Sprintf("take %s from the verified user%s", o.UserColumns[0].Column, otherwise)
	}
	return "check first that the rows are the caller's" + otherwise
}
