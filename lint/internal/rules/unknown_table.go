package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/reference"
)

var unknownTable = &Rule{ID: finding.UnknownTable, Severity: finding.Error, Run: checkUnknownTable}

func checkUnknownTable(p *Pass) { reportUnknownNames(p, reference.Relation, describeUnknownTable) }

func describeUnknownTable(p *Pass, broken reference.Broken) finding.Finding {
	if broken.Missing {
		return neverMade(p, broken, "table")
	}
	key := "no foreign key"
	if broken.Embed.Hint != "" {
		key += fmt.Sprintf(" called %q", broken.Embed.Hint)
	}
	return finding.Finding{
		Message:  fmt.Sprintf("The API cannot embed %s in %s: %s joins them", broken.Name, broken.Embed.From, key),
		Help:     "add the foreign key, or fetch the rows in a second query; two keys that both refer to auth.users do not join their tables",
		Fold:     "embeds follow no foreign key",
		Identity: finding.Identity{Detail: broken.Embed.From.String() + " " + broken.Embed.Hint},
	}
}
