package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A style is how most of a project's SQL is written.
type style struct {
	upperCase bool
	// sentences says that policies are named like "Members can read notes".
	sentences bool
	// onePolicy says that a table has one FOR ALL policy rather than one for each command.
	onePolicy bool
}

func learnStyle(unit *analysis.Unit) style {
	var upper, sentences, onePolicy int
	vote := func(count *int, yes bool) {
		if *count--; yes {
			*count += 2
		}
	}
	for _, r := range unit.Catalog.Relations {
		if r.Origin != catalog.FromProject || !r.IsTable() {
			continue
		}
		vote(&upper, strings.HasPrefix(unit.Tree.Slice(r.CreatedAt), "CREATE"))
		for _, p := range r.Policies {
			vote(&sentences, strings.Contains(p.Name, " "))
		}
		if len(r.Policies) > 0 {
			vote(&onePolicy, len(r.Policies) == 1 && r.Policies[0].Commands == catalog.RowCommands)
		}
	}
	return style{upper > 0, sentences > 0, onePolicy > 0}
}

func (s style) policyName(table *catalog.Relation, command catalog.Privilege, who string) string {
	word := command.String()
	if command == catalog.RowCommands {
		word = "all"
	}
	// The table's name is what gives way to the limit, so that the names stay distinct.
	format := fmt.Sprintf("%%s_%s_%s", word, who)
	if s.sentences {
		format = fmt.Sprintf("%s can %s %%s", strings.ToUpper(who[:1])+who[1:], verbs[command])
	}
	return sqlast.QuoteIdent(fmt.Sprintf(format, sqlast.Clip(table.Name.Name, sqlast.MaxNameLength-len(format))))
}

var keywords = strings.Fields(`all alter and check create delete drop enable execute exists for from function grant in insert
	level on policy procedure revoke row security select set table to truncate update using view where`)

// spell puts keywords in the project's case. Postgres folds any unquoted word, so the meaning stays.
func (s style) spell(sql string) string {
	if !s.upperCase {
		return sql
	}
	spelled := []byte(sql)
	for token := range sqllex.Tokens(sql) {
		if token.Kind == sqllex.Word && (slices.Contains(keywords, token.Text) || token.Text == "with" && sqllex.Next(sql, token.End()).Is("check")) {
			copy(spelled[token.Start:], strings.ToUpper(token.Text))
		}
	}
	return string(spelled)
}
