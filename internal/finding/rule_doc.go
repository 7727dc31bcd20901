package finding

import (
	"cmp"
	"slices"
)

// A RuleDoc is a rule's reference page.
type RuleDoc struct {
	ID RuleID `json:"id"`
	// Severity is the worst that the rule reports.
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	// Page is Markdown, starting with the id as its title.
	Page string `json:"page"`
}

// SortDocs orders pages by the harm that their rules find.
func SortDocs(docs []RuleDoc) {
	slices.SortFunc(docs, func(a, b RuleDoc) int { return cmp.Compare(a.ID.harmRank(), b.ID.harmRank()) })
}
