package drift

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlequal"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// claimOf maps each function of the schema auth that policies know the caller by to the claim that it returns.
var claimOf = map[string]string{"uid": "sub", "role": "role", "email": "email", "jwt": ""}

// identity reports one of those functions if it does more than read the token.
// Its exact text cannot be demanded, since that changes with the platform's version.
func (c *comparer) identity(f pair[*catalog.Function], s subject) {
	claim, identifies := claimOf[f.want.Name.Name]
	if !identifies || f.want.Name.Schema != "auth" || readsOnlyClaim(f.have, claim) || c.compareBodies(f) == sqlequal.Same {
		return
	}
	c.report(s, difference{
		aspect: catalog.AspectDefinition, detail: "body",
		text: "does more in the live database than read the caller's token, and the policies that call it rest on that",
	})
}

func readsOnlyClaim(f *catalog.Function, claim string) bool {
	values := []string{"", "request.jwt.claim", "request.jwt.claims", "request.jwt.claim." + claim, claim}
	reads := false
	for token := range sqllex.Tokens(f.Body) {
		switch {
		case token.IsAny("current_setting", "jwt"):
			reads = true
		case token.IsAny("select", "coalesce", "nullif", "true", "auth", "uuid", "text", "json", "jsonb", "(", ")", ",", ".", ";", "::", "->>"):
		case !slices.ContainsFunc(values, func(value string) bool { return token.Text == "'"+value+"'" }):
			return false
		}
	}
	return reads && f.Language == "sql"
}
