package rules

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/script"
)

var (
	// retired matches the code that is kept only for reference, or was written to be run once.
	retired = lazy.Compile(`(?i)(^|/)_*(archived?|deprecated|old|backups?|tmp|scratch)_*/|(^|^(.*/)?scripts?/)(fix|backfill|repair|migrate|debug)[-_][^/]*$`)
	// byHand matches the code that is run from a terminal.
	byHand = lazy.Compile(`(?i)(^|/)scripts?/|^(seed|check|verify|test|inspect|setup|run|apply)([-_][^/]*)?\.[cm]?[jt]s$`)
	// Below a routingFolder, "scripts" or "archive" is the name of a page.
	routingFolder = lazy.Compile(`(^|/)(app|pages|routes|functions)/`)
)

// servedCalls holds the calls that an entry point reaches, and says whether one with a URL of its own does.
type servedCalls map[*app.Call]bool

// weighFailure makes a call that must fail an error, unless it may never be made.
func weighFailure(p *Pass, f *finding.Finding, call *app.Call) {
	f.Severity = finding.Error
	served := shared(p, func(p *Pass) servedCalls {
		served := servedCalls{}
		for _, e := range p.App.Entries {
			for _, use := range e.Uses {
				served[use.Call] = served[use.Call] || !isNextAction(e)
			}
		}
		return served
	})
	liesIn := func(folder lazy.Regexp) bool {
		at := folder().FindStringIndex(call.At.File)
		return at != nil && !routingFolder.MatchString(call.At.File[:at[0]]+"/")
	}
	lower := func(severity finding.Severity, unless string) {
		f.Severity, f.Message = severity, f.Message+" (unless "+unless+")"
	}
	routed, reached := served[call]
	switch key := foreignKey(p, call); {
	case !reached && liesIn(retired):
		lower(finding.Note, "this code has done its job")
	case !reached && liesIn(byHand):
		lower(finding.Warning, "this script has done its job")
	case key != "":
		lower(finding.Warning, key+" is another project's key")
	case isFallback(p, call):
		lower(finding.Warning, "what it falls back from never fails")
	case !routed:
		if name := browserBundle(p).Unused(call.At); name != "" {
			lower(finding.Warning, name+" stays unused")
		}
	}
}

func isNextAction(e *app.Entry) bool { return e.Framework == app.NextJS && e.Method == "ACTION" }

// weighIdleAction lowers an error in a server action that nothing uses. Next.js
// has left those out of the build since version 15.
func weighIdleAction(p *Pass, f *finding.Finding, e *app.Entry) {
	if f.Severity != finding.Error || !isNextAction(e) {
		return
	}
	// The declaration starts after the word "export", but ends with it.
	end := e.At
	if end.Start = end.End - len("};"); browserBundle(p).Unused(end) != "" {
		f.Severity, f.Fold = finding.Warning, ""
		f.Message += " (unless the action stays unused, so that Next.js leaves it out)"
	}
}

// plainKey matches a variable whose name says which kind of key it holds, and not whose.
var plainKey = lazy.Compile(`^((NEXT|VITE|EXPO|NUXT|REACT|APP|PUBLIC|PRIVATE|SUPABASE|SB|ANON|PUBLISHABLE|DEFAULT|SERVICE|ROLE|SECRET|ADMIN|API|OR|KEYS?)(_|$))+$`)

// foreignKey returns the variable of a call's key, if it is named for something
// while other calls' keys are not.
func foreignKey(p *Pass, call *app.Call) string {
	hasPlainKey := func(c *app.Call) bool {
		return slices.ContainsFunc(c.Clients, func(client app.Client) bool { return plainKey.MatchString(client.Key) })
	}
	if len(call.Clients) == 0 || !strings.Contains(call.Clients[0].Key, "_KEY") || hasPlainKey(call) || !slices.ContainsFunc(p.App.Calls, hasPlainKey) {
		return ""
	}
	return call.Clients[0].Key
}

var errorName = lazy.Compile(`(?i)err(or)?$`)

// isFallback reports whether a call runs only after something has failed.
func isFallback(p *Pass, call *app.Call) (found bool) {
	file := p.App.Files.Load(call.At.File)
	if file == nil {
		return false
	}
	holds := func(n *script.Node) bool { return n != nil && file.Span(n.Range).Contains(call.At) }
	for _, statement := range file.Body {
		statement.Walk(func(n *script.Node) bool {
			found = found || n.Is(script.Try) && holds(n.Kids[2]) ||
				n.Is(script.If) && holds(n.Kids[1]) && errorName.MatchString(n.Kids[0].Dotted())
			return holds(n)
		})
	}
	return found
}
