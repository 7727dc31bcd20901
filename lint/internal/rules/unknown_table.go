package rules

import (
	"fmt"
	"strconv"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

var unknownTable = &Rule{ID: finding.UnknownTable, Severity: finding.Error, Run: checkUnknownTable}

func checkUnknownTable(p *Pass) { reportUnknownNames(p, reference.Relation, describeUnknownTable) }

func describeUnknownTable(p *Pass, broken reference.Broken) finding.Finding {
	if broken.Embed == nil {
		return neverMade(p, broken, "table")
	}
	target, from, hint := broken.Name.String(), broken.Embed.From, broken.Embed.Hint
	cause := "no foreign key joins them"
	switch {
	case broken.Missing:
		target = strconv.Quote(broken.Name.Name)
		cause = fmt.Sprintf("it is neither a table of the schema %s nor a foreign key to one%s", from.Schema,
			suggest.DidYouMean(broken.Name.Name, referenceBinder(p).Siblings(broken.Ref)))
	case hint != "":
		cause = fmt.Sprintf("no foreign key called %q joins them", hint)
	}
	return finding.Finding{
		Message:  fmt.Sprintf("The API cannot embed %s in %s: %s", target, from, cause),
		Help:     "add a foreign key within the schema, which one to auth.users is not, or fetch the rows in a second query",
		Fold:     "embeds follow no foreign key",
		Identity: finding.Identity{Detail: from.String() + " " + hint},
	}
}
