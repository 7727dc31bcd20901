package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/finding"
)

var boundaryViolation = &Rule{ID: finding.BoundaryViolation, Severity: finding.Error, Run: checkBoundaryViolation}

func checkBoundaryViolation(p *Pass) {
	for _, v := range browserBundle(p).Violations() {
		f := finding.Finding{At: v.Blame, Identity: finding.Identity{Detail: v.Blame.File + " " + v.Module + v.Hook}}
		if v.Hook != "" {
			f.Message = fmt.Sprintf("A server component calls %s, which exists only in client components, so the page fails", v.Hook)
			f.Help = `start the component's file with "use client"`
			f.Flow = importChain(v.Path, "calls "+v.Hook)
		} else {
			f.Message = fmt.Sprintf("Browser code imports %s, which exists only on the server, so the build fails", v.Module)
			f.Help = "call the server code through an action, a loader or a route, and keep what both sides need in a module of its own"
			f.Flow = importChain(v.Path, "imports "+v.Module)
			f.Fold = "browser modules import " + v.Module
		}
		if v.Unrouted {
			f.Severity, f.Message = finding.Warning, f.Message+" once a page uses this file"
		}
		if v.NeedsNode {
			f.Severity, f.Message = finding.Warning, f.Message+" (unless the bundler is set to leave it out)"
		}
		p.Report(f)
	}
}
