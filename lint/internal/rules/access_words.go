package rules

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// outsider names the caller of a role who has no tie to a row.
func outsider(p *Pass, role string) string {
	switch settings := p.Project.Settings; {
	case p.Access.IsAnon(role):
		return role
	case !p.Project.Supabase:
		return "any user of " + role
	case settings.AnonymousSignIns && settings.SignupOpen:
		return "anyone, by an anonymous sign-in,"
	}
	return "any signed-in user"
}

// rowsAdmitted says which rows of an object an admission lets commands at.
func rowsAdmitted(object string, commands catalog.Privilege, a *access.Admission) string {
	switch {
	case commands == catalog.Insert:
		return "any row into " + object
	case len(access.Conditions(a.Filters)) > longestQuote/2:
		return "rows of " + object
	case len(a.Filters) > 0:
		return "every row of " + object + " where " + access.Conditions(a.Filters)
	}
	return "every row of " + object
}

const longestQuote = 100

// shortSQL puts SQL on one line, with no comments, and cuts it short if it is long.
func shortSQL(sql string) string {
	var line strings.Builder
	end := 0
	for t := sqllex.Next(sql, 0); t.Kind != sqllex.EOF; t = sqllex.Next(sql, end) {
		if t.Start > end && line.Len() > 0 && !t.Is(")") && !strings.HasSuffix(line.String(), "(") {
			line.WriteByte(' ')
		}
		line.WriteString(t.Text)
		if end = t.End(); line.Len() > longestQuote {
			return sqlast.Clip(line.String(), longestQuote) + "…"
		}
	}
	return line.String()
}

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		if quoted[i] = name; name != catalog.Public {
			quoted[i] = sqlast.QuoteIdent(name)
		}
	}
	return strings.Join(quoted, ", ")
}
