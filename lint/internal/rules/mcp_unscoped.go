package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/agents"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var mcpUnscoped = &Rule{ID: finding.MCPUnscoped, Severity: finding.Warning, Once: true, Run: checkMCPUnscoped}

func checkMCPUnscoped(p *Pass) {
	setup := agentSetup(p)
	if len(setup.Servers) == 0 {
		return
	}
	own := setup.ProjectRefs()
	for _, server := range setup.Servers {
		f := finding.Finding{At: server.At, Identity: serverIdentity(server)}
		switch {
		case !slices.ContainsFunc(server.Groups(), func(group string) bool { return group != "docs" }):
			continue // it can only search the manual
		case server.ProjectRef == "":
			f.Message = fmt.Sprintf("An agent reaches every project of the account through the MCP server %q: it has no project ref", server.Name)
		case server.HasFixedRef() && len(own) > 0 && !slices.Contains(own, server.ProjectRef):
			f.Message = fmt.Sprintf("An agent reaches the project %s through the MCP server %q, but this repository's is %s", server.ProjectRef, server.Name, own[0])
		default:
			continue
		}
		ref := "<project-ref>"
		if len(own) > 0 {
			ref = own[0]
		}
		f.Help = "use " + server.With(agents.OptionProjectRef, ref)
		p.Report(f)
	}
}
