package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/agents"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var mcpBroadFeatures = &Rule{ID: finding.MCPBroadFeatures, Severity: finding.Warning, Once: true, Run: checkMCPBroadFeatures}

// schemaGroups list tables, generate types and search the manual.
var schemaGroups = []string{"database", "development", "docs"}

func checkMCPBroadFeatures(p *Pass) {
	for _, server := range agentSetup(p).Servers {
		extra := slices.DeleteFunc(server.Groups(), func(group string) bool { return slices.Contains(schemaGroups, group) })
		if len(extra) == 0 {
			continue
		}
		f := finding.Finding{
			At:       server.At,
			Message:  fmt.Sprintf("The MCP server %q gives an agent tool groups that reading a schema does not need: %s", server.Name, strings.Join(extra, ", ")),
			Help:     "use " + server.With(agents.OptionFeatures, "database,docs"),
			Identity: serverIdentity(server),
		}
		// Logs hold what users sent, but the group also has the security advisors.
		if slices.Equal(extra, []string{"debugging"}) {
			f.Severity = finding.Note
		}
		p.Report(f)
	}
}
