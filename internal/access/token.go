package access

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// A tokenHook is a function that Auth calls to add claims to a user's token.
type tokenHook struct {
	tables []*catalog.Relation
	// words are those of its body, among them the columns that it reads and the claims that it sets.
	words []string
}

// tokenHooks goes by a function's shape, since a hook is often switched on in the dashboard only.
func (m *Model) tokenHooks() []tokenHook { return m.kept.hooks(wholeSchema{}) }

func (m *Model) findTokenHooks() (hooks []tokenHook) {
	for _, f := range m.catalog.AllFunctions() {
		if f.Returns != "jsonb" || len(f.Inputs()) != 1 || f.Inputs()[0].Type != "jsonb" {
			continue
		}
		words := strings.FieldsFunc(f.Body, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if slices.Contains(words, "claims") && slices.Contains(words, "user_id") {
			hooks = append(hooks, tokenHook{m.trees.FunctionReads(m.catalog, f).Relations, words})
		}
	}
	return hooks
}

// throughToken finds that a hook copies a column of the writer's profile to a claim that a policy trusts.
func (m *Model) throughToken(r *catalog.Relation, w Write, column string) *Escalation {
	o := m.Ownership(r.Name)
	tenant := namedLikeTenantColumn(column) || slices.ContainsFunc(o.TenantColumns, func(l Link) bool { return l.Column == column })
	if !o.IsProfile || !tenant && !NamedLikePrivilege(column) || !m.isOrdinary(w) {
		return nil
	}
	// A hook that reads other tables may take the value from them, or check it against them.
	at := slices.IndexFunc(m.tokenHooks(), func(h tokenHook) bool {
		return slices.Equal(h.tables, []*catalog.Relation{r}) && slices.Contains(h.words, column)
	})
	if at < 0 || slices.ContainsFunc(w.Check.Filters, func(t Test) bool { return t.Column == column }) {
		return nil
	}
	if a := m.chooses(r, w, column); a == nil || a.Unknown != "" {
		return nil
	}
	for a := range m.allWritten {
		proofs := pick(tenant, a.Ties, a.Standings)
		if a.Unknown == "" && len(a.proofs()) == 1 && len(proofs) == 1 && proofs[0].Holder() == nil &&
			slices.Contains(m.tokenHooks()[at].words, lastPart(proofs[0].Claim)) {
			return &Escalation{Kind: pick(tenant, TakesLink, TakesValue), Write: w, Column: column, Target: linkOf(r, column).Table,
				Unlocks: a.table, By: a.Policy}
		}
	}
	return nil
}
