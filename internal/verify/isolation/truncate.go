package isolation

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// judgeTruncate asks for the privilege, since TRUNCATE ignores policies. Supabase
// grants it by default and its API cannot send it, so only a table whose access
// is declared gets an error.
func (r *run) judgeTruncate() {
	var undeclared []*synth.Table
	var first *outcome
	var holder *synth.Person
	for _, t := range r.Tables {
		for _, p := range []*synth.Person{r.Anon, r.Stranger} {
			if p.Caller.Role == "" || !r.served(t.Name.Schema) {
				continue
			}
			o := r.try(nil, []*synth.Row{{}}, probe.Step{
				Kind: probe.Read, As: p, Plain: "truncate " + t.SQL() + " cascade",
				SQL: fmt.Sprintf("select array[has_table_privilege(%s, 'truncate')]::text[]", sqlast.QuoteLiteral(t.SQL())),
			})
			r.note(Fact{t.Name.String(), Truncatable, catalog.Truncate}, o)
			switch {
			case r.declared(t.Name):
				r.forbid(Failure{
					Claim: Truncatable, Object: t.Name, Commands: catalog.Truncate,
					Message: fmt.Sprintf("The role %s may truncate %s, which empties it for every tenant whatever its policies say", p.Caller.Role, t.Name),
					Help:    fmt.Sprintf("revoke truncate on %s from anon, authenticated", t.SQL()),
					Fold:    "tables with declared access may be truncated by an API role",
				}, p, "truncate", o)
			case o.allowed() && !slices.Contains(undeclared, t):
				if undeclared = append(undeclared, t); first == nil {
					first, holder = o, p
				}
			}
		}
	}
	if first == nil {
		return
	}
	tables := undeclared[0].Name.String()
	if len(undeclared) > 1 {
		tables += fmt.Sprintf(" and %d more", len(undeclared)-1)
	}
	r.fail(Failure{
		Severity: finding.Warning, Claim: Truncatable, Object: undeclared[0].Name, Commands: catalog.Truncate,
		Message: "The API roles may truncate " + tables + ", which no policy limits",
		Help:    "the API cannot send TRUNCATE, but injected SQL can: revoke truncate on all tables in schema " + sqlast.QuoteIdent(undeclared[0].Name.Schema) + " from anon, authenticated",
	}, holder, first)
}
