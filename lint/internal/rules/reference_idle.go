package rules

import (
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

var (
	// retired matches the code that is kept only for reference, or was written to be run once.
	retired = lazy.Compile(`(?i)(^|/)_*(archived?|deprecated|old|backups?|tmp|scratch)_*/|(^|^(.*/)?scripts?/)(fix|backfill|repair|migrate|debug)[-_][^/]*$`)
	// byHand matches the code that is run from a terminal.
	byHand = lazy.Compile(`(?i)(^|/)scripts?/|^(seed|check|verify|test|inspect|setup|run|apply)([-_][^/]*)?\.[cm]?[jt]s$`)
	// Below a routingFolder, "scripts" or "archive" is the name of a page.
	routingFolder = lazy.Compile(`(^|/)(app|pages|routes|functions)/`)
)

type servedCalls map[*app.Call]bool

// weighFailure makes a call that must fail an error, unless it may never be made.
func weighFailure(p *Pass, f *finding.Finding, call *app.Call) {
	f.Severity = finding.Error
	served := shared(p, func(p *Pass) servedCalls {
		served := servedCalls{}
		for _, e := range p.App.Entries {
			for _, use := range e.Uses {
				served[use.Call] = true
			}
		}
		return served
	})
	liesIn := func(folder lazy.Regexp) bool {
		at := folder().FindStringIndex(call.At.File)
		return at != nil && !routingFolder.MatchString(call.At.File[:at[0]]+"/")
	}
	switch {
	case served[call]:
	case liesIn(retired):
		f.Severity, f.Message = finding.Note, f.Message+" (unless this code has done its job)"
	case liesIn(byHand):
		f.Severity, f.Message = finding.Warning, f.Message+" (unless this script has done its job)"
	default:
		if name := browserBundle(p).Unused(call.At); name != "" {
			f.Severity, f.Message = finding.Warning, f.Message+" (unless "+name+" stays unused)"
		}
	}
}
