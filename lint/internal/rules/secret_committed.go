package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
)

var secretCommitted = &Rule{ID: finding.SecretCommitted, Severity: finding.Error, Once: true, Run: checkSecretCommitted}

var secretPowers = map[secrets.Kind]string{
	secrets.ServiceKey:       "read and change every row",
	secrets.SecretKey:        "read and change every row",
	secrets.JWTSecret:        "sign a token for any user or role",
	secrets.AccessToken:      "manage every project of its account",
	secrets.DatabasePassword: "log in to the database",
}

func checkSecretCommitted(p *Pass) {
	leaks, unread := secrets.Scan(p.Tree, slices.DeleteFunc(slices.Clone(p.Tree.Paths()), p.outOfScope))
	for file, err := range unread {
		// The stages that read migrations and code report those themselves.
		if secrets.IsSettings(file) {
			p.Gap(finding.Gap{At: source.Span{File: file}, Reason: "not searched for secrets: " + err.Error()})
		}
	}
	for _, leak := range leaks {
		f := finding.Finding{
			At:       leak.At,
			Message:  fmt.Sprintf("Anyone who can read the repository can %s: this is a %s", secretPowers[leak.Kind], leak.Kind),
			Help:     "rotate it, since git keeps what is deleted, and read the new one from an ignored file or the environment",
			Fold:     fmt.Sprintf("places hold a %s", leak.Kind),
			Identity: finding.Identity{Detail: fmt.Sprintf("%s %s", leak.At.File, leak.Kind)},
		}
		if leak.Standing != secrets.Hosted {
			if secrets.IsTemplate(leak.At.File) || project.IsAuxiliary(leak.At.File) && !secrets.IsSettings(leak.At.File) {
				continue
			}
			f.Severity, f.Message = finding.Warning, f.Message+", unless it is made up or only for a local database"
		}
		p.Report(f)
	}
	if agentSetup(p).HasAgent {
		reportSecretsInReachOfAgents(p)
	}
}

func reportSecretsInReachOfAgents(p *Pass) {
	leaks, _ := secrets.Scan(p.Tree, slices.DeleteFunc(slices.Clone(p.Tree.Ignored), func(file string) bool { return !secrets.IsSettings(file) }))
	// An ignored config is where the agent's own access token belongs.
	leaks = slices.DeleteFunc(leaks, func(leak secrets.Leak) bool {
		return leak.Standing != secrets.Hosted || leak.Kind == secrets.AccessToken
	})
	for _, leak := range slices.CompactFunc(leaks, func(a, b secrets.Leak) bool { return a.At.File == b.At.File }) {
		p.Report(finding.Finding{
			At:       leak.At,
			Severity: finding.Note,
			Message:  fmt.Sprintf("A coding agent can read this %s of a hosted project, although git ignores the file", leak.Kind),
			Help:     "develop against a local stack, or keep the file outside the project's folder",
			Identity: finding.Identity{Detail: leak.At.File},
		})
	}
}
