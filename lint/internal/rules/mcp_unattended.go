package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/agents"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/phrase"
)

var mcpUnattended = &Rule{ID: finding.MCPUnattended, Severity: finding.Error, Once: true, Run: checkMCPUnattended}

func checkMCPUnattended(p *Pass) {
	for _, approval := range agentSetup(p).Approvals {
		f := finding.Finding{
			At:       approval.At,
			Severity: finding.Warning,
			Message:  fmt.Sprintf("An agent can run %s with nobody to approve it, because of %s", phrase.List(approval.Tools, 2), approval.Cause),
			Help:     "approve only the tools that read",
			Identity: finding.Identity{Detail: approval.At.File},
		}
		if server := approval.Server; server != nil {
			f.Detail += " " + server.Name
			f.Help += ", or use " + server.With(agents.OptionReadOnly, "true")
			f.Related = []finding.Place{{At: server.At, Message: fmt.Sprintf("the server %q can change the hosted project", server.Name)}}
			if approval.Scripted() && p.Tree.Has(approval.At.File) {
				f.Severity = finding.Error
			}
		} else {
			f.Message += " (the project that it reaches is set up outside this repository)"
		}
		p.Report(f)
	}
}
