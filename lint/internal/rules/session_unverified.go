package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bypass"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

var sessionUnverified = &Rule{ID: finding.SessionUnverified, Severity: finding.Error, Run: checkSessionUnverified}

func checkSessionUnverified(p *Pass) {
	judge := shared(p, bypassJudge)
	var found worstAt
	for _, e := range checkedEntries(p) {
		for _, use := range e.Uses {
			at, stake := weighSession(p, judge, use)
			if stake.Severity < finding.Warning {
				continue
			}
			who := "Anyone"
			if use.Guard.Kind >= app.GuardUser {
				who = "A signed-in user"
			}
			f := codeFinding(e, use, stake, use.Guard, fmt.Sprintf(
				"%s can %s through %s with a forged cookie: getSession() does not verify what it returns", who, stake.Action, entryName(e)))
			f.At = at
			f.Related = slices.Insert(f.Related, 0, finding.Place{At: use.Call.At, Message: "this query relies on the session"})
			f.Help = "take the user from auth.getUser() or auth.getClaims(), which verify the token"
			found.add(f)
		}
	}
	found.report(p)
}

// sessionBehind returns the getSession() call that picks a call's rows, or names their owner.
func sessionBehind(use *app.Use) source.Span {
	for _, bindings := range [][]app.Binding{use.Filters, use.Values} {
		for _, b := range bindings {
			if b.SessionAt.IsValid() {
				return b.SessionAt
			}
		}
	}
	return source.Span{}
}

func trustsSession(use *app.Use) bool {
	return use.Guard.Kind == app.GuardSession || use.Guard.Kind < app.GuardToken && sessionBehind(use).IsValid()
}

func weighSession(p *Pass, judge *bypass.Judge, use *app.Use) (source.Span, bypass.Stake) {
	at := sessionBehind(use)
	switch {
	case use.Guard.Kind >= app.GuardRole:
	case use.Client.Role == app.RoleCaller && at.IsValid() && use.Guard.Kind == app.GuardSession && !judge.SessionChecked(use):
		return at, bypass.Stake{
			Severity: finding.Warning, Object: use.Call.Object.String(), Action: "pass for another user of " + use.Call.Object.String(),
			Caveat: "nothing but row level security acts on that row",
		}
	case !bypass.Bypasses(use):
	case at.IsValid():
		stake := judge.WeighForged(use)
		if use.Guard.Kind >= app.GuardUser {
			// The token was verified, but the user object beside it in the cookie was not.
			stake = stake.AtMost(finding.Warning, "its user is compared with the verified one")
		}
		return at, stake
	case use.Guard.Kind == app.GuardSession:
		return use.Guard.At, judge.Weigh(use, p.Access.Anon())
	}
	return at, bypass.Stake{}
}
