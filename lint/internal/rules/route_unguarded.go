package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bypass"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

var routeUnguarded = &Rule{ID: finding.RouteUnguarded, Severity: finding.Error, Run: checkRouteUnguarded}

// showsToAll matches the routes that apps open on purpose.
var showsToAll = regexp.MustCompile(`(?i)[/-](public|share[ds]?|badges?|og|embed|widget|calendar|ics|jwks|changelog|leaderboard|sitemap|feed|rss|preview|track(ing)?|status)([/.-]|$)`)

// signsUp matches the routes that make an account, and so can have no user yet.
var signsUp = regexp.MustCompile(`(?i)sign[-_]?up|register`)

// forUsers matches the routes whose links are not handed to strangers.
var forUsers = regexp.MustCompile(`(?i)admin|dashboard|account|settings|billing|edit`)

// maxQueriesShown bounds the related places of one entry point.
const maxQueriesShown = 5

func checkRouteUnguarded(p *Pass) {
	judge := shared(p, bypassJudge)
	type handler struct {
		at     source.Span
		method string
	}
	// One handler may be mounted at several paths.
	reported := map[handler]bool{}
	for _, e := range checkedEntries(p) {
		if f := judgeEntry(p, judge, e); f != nil && !reported[handler{e.At, e.Method}] {
			reported[handler{e.At, e.Method}] = true
			p.Report(*f)
		}
	}
}

func judgeEntry(p *Pass, judge *bypass.Judge, e *app.Entry) (worst *finding.Finding) {
	var queries []finding.Place
	for _, use := range e.Uses {
		guard := judge.Guard(use)
		// What middleware writes on every request is not this route's doing.
		if guard.Kind != app.GuardNone && guard.Kind != app.GuardUnknown || use.InMiddleware && !use.IsRead() || trustsSession(use) {
			continue
		}
		stake := judge.Weigh(use, p.Access.Anon())
		isSignUp := stake.Commands == catalog.Insert && signsUp.MatchString(e.Route)
		if stake.Severity == 0 || stake.Severity < finding.Error && isSignUp {
			continue
		}
		if isSignUp && use.Call.Kind == app.TableCall {
			stake = stake.AtMost(finding.Warning, "that is what signing up is meant to do")
		}
		stake = byPurpose(judge, e, use, stake)
		f := codeFinding(e, use, stake, guard,
			fmt.Sprintf("Anyone can %s through %s: it uses %s, and nothing checks the caller first", stake.Action, entryName(e), clientName(use)))
		if worst == nil || f.Severity > worst.Severity {
			worst = &f
		}
		if place := (finding.Place{At: use.Call.At, Message: "anyone can " + stake.Action}); !slices.Contains(queries, place) {
			queries = append(queries, place)
		}
	}
	if worst == nil {
		return nil
	}
	worst.At, worst.Related = e.At, append(queries[:min(len(queries), maxQueriesShown)], worst.Related...)
	worst.Help = "verify the caller before the query, as with auth.getUser(), and stop if there is none; if the route is meant to be open, list it under public.routes"
	if e.Framework == app.EdgeFunctions {
		worst.Help = "verify the caller before the query, as with auth.getUser(token): verify_jwt also lets the anon key through. If the function is meant to be open, list it under public.routes"
	}
	if worst.Severity == finding.Error {
		worst.Fold = "entry points bypass row level security without checking the caller"
	} else if _, doubt, ok := strings.Cut(worst.Message, " (unless "); ok {
		worst.Fold = "entry points bypass row level security unchecked, unless " + strings.TrimSuffix(doubt, ")")
	}
	return worst
}

// byPurpose lowers a stake that the entry point seems to be there to give.
func byPurpose(judge *bypass.Judge, e *app.Entry, use *app.Use, stake bypass.Stake) bypass.Stake {
	switch forGuests := !forUsers.MatchString(e.Route); {
	case use.IsRead() && e.Method != "ACTION" && showsToAll.MatchString(e.Route):
		return stake.AtMost(finding.Warning, "the route is meant to show them, as its name suggests")
	case forGuests && e.Method == "PAGE" && judge.ByRandomKey(use):
		return stake.AtMost(finding.Warning, "whoever has the link is meant to see it")
	case forGuests && bypass.ServesGuestForm(e, use):
		return stake.AtMost(finding.Warning, "it is a form for guests, who may name that row")
	case bypass.IsUpkeep(e, use):
		return stake.AtMost(finding.Warning, "the server only brings the row up to date")
	}
	return stake
}
