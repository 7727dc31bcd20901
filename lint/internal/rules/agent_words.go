package rules

import (
	"github.com/rlsvet/rlsvet/internal/agents"
	"github.com/rlsvet/rlsvet/internal/finding"
)

func agentSetup(p *Pass) *agents.Setup {
	return shared(p, func(p *Pass) *agents.Setup {
		setup := agents.Read(p.Tree)
		for _, gap := range setup.Gaps {
			p.Gap(gap)
		}
		return setup
	})
}

func serverIdentity(server *agents.Server) finding.Identity {
	return finding.Identity{Detail: server.At.File + " " + server.Name}
}
