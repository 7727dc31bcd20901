package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bypass"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

var routeUnguarded = &Rule{ID: finding.RouteUnguarded, Severity: finding.Error, Run: checkRouteUnguarded}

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
	// What middleware shows is told of the first route behind it.
	told := map[*app.Call]bool{}
	var skipped lapses
	for _, e := range checkedEntries(p) {
		if f, guard := judgeEntry(p, judge, e, told); f != nil && !reported[handler{e.At, e.Method}] {
			reported[handler{e.At, e.Method}] = true
			if !skipped.take(*f, guard) {
				p.Report(*f)
			}
		}
	}
	skipped.report(p)
}

func judgeEntry(p *Pass, judge *bypass.Judge, e *app.Entry, told map[*app.Call]bool) (worst *finding.Finding, before app.Guard) {
	var queries []finding.Place
	var highest bypass.Stake
	for _, use := range e.Uses {
		guard := judge.Guard(use)
		// What middleware writes on every request is not this route's doing.
		if guard.Kind != app.GuardNone && guard.Kind != app.GuardUnknown || use.InMiddleware && (!use.IsRead() || told[use.Call]) || trustsSession(use) {
			continue
		}
		stake := judge.Weigh(use, p.Access.Anon())
		if stake.Severity > 0 {
			stake = judge.PurposeOf(e).Excuse(use, stake)
		}
		if stake.Severity == 0 {
			continue
		}
		told[use.Call] = use.InMiddleware
		cause := "nothing checks the caller first"
		if guard.Lapses() {
			cause = skippedCheck
		}
		f := codeFinding(e, use, stake, guard, fmt.Sprintf("Anyone can %s through %s: it uses %s, and %s", stake.Action, entryName(e), clientName(use), cause))
		if stake.Severity = f.Severity; stake.Outweighs(highest) {
			worst, highest, before = &f, stake, guard
		}
		if place := (finding.Place{At: use.Call.At, Message: "anyone can " + stake.Action}); !slices.Contains(queries, place) {
			queries = append(queries, place)
		}
	}
	if worst == nil {
		return nil, before
	}
	weighIdleAction(p, worst, e)
	// The call that the message tells of comes first.
	first := finding.Place{At: worst.At, Message: "anyone can " + highest.Action}
	queries = slices.Insert(slices.DeleteFunc(queries, func(place finding.Place) bool { return place == first }), 0, first)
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
	return worst, before
}
