package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/agents"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/phrase"
)

var mcpWritable = &Rule{ID: finding.MCPWritable, Severity: finding.Warning, Once: true, Run: checkMCPWritable}

func checkMCPWritable(p *Pass) {
	for _, server := range agentSetup(p).Servers {
		tools := server.WritingTools()
		if len(tools) == 0 {
			continue
		}
		cause := "it is not read-only"
		if server.Misspelt != "" {
			cause = fmt.Sprintf("it ignores the option %q", server.Misspelt)
		}
		p.Report(finding.Finding{
			At:       server.At,
			Message:  fmt.Sprintf("An agent can change the hosted project through the MCP server %q (%s): %s", server.Name, phrase.List(tools, 2), cause),
			Help:     "use " + server.With(agents.OptionReadOnly, "true"),
			Identity: serverIdentity(server),
		})
	}
}
