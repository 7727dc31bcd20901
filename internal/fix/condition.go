package fix

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A learnt condition ties a table's rows to the caller as the project's own policies do.
type learnt struct{ user, tenant string }

func (l learnt) of(command catalog.Privilege) string {
	if command == catalog.Insert && l.user != "" && l.tenant != "" {
		return "(" + l.user + ") and (" + l.tenant + ")"
	}
	return cmp.Or(l.tenant, l.user)
}

// learnCondition returns the zero value if no policy shows the way.
func (d *drafter) learnCondition(table *catalog.Relation) learnt {
	var l learnt
	owned := d.Access.Ownership(table.Name)
	if len(owned.UserColumns) > 0 && len(owned.Members) == 0 {
		user := owned.UserColumns[0]
		l.user = cmp.Or(d.commonest(table, user.Column, true, func(other *catalog.Relation, column string) bool {
			return slices.ContainsFunc(d.Access.Ownership(other.Name).UserColumns, func(u access.UserColumn) bool {
				return u.Column == column && u.Indirect == user.Indirect && (!u.Indirect || u.Table == user.Table)
			})
		}), d.Access.IsCaller(table, user, sqlast.QuoteIdent(user.Column)))
	}
	tenants := d.tenantLinks(table)
	if len(tenants) == 0 || owned.IsProfile || owned.Membership != nil {
		return l
	}
	tenant := tenants[0]
	l.tenant = d.commonest(table, tenant.Column, false, func(other *catalog.Relation, column string) bool {
		return slices.ContainsFunc(d.tenantLinks(other), func(link access.Link) bool {
			return link.Column == column && link.Table == tenant.Table && (link.RefColumn != "" || column == tenant.Column)
		})
	})
	if l.tenant == "" {
		return learnt{}
	}
	return l
}

// tenantLinks counts a tenant's own key as a link to itself.
func (d *drafter) tenantLinks(table *catalog.Relation) []access.Link {
	owned := d.Access.Ownership(table.Name)
	if len(owned.Members) > 0 {
		key := owned.Members[0].Tenant.RefColumn
		return []access.Link{{Column: key, Table: table.Name, RefColumn: key}}
	}
	return owned.TenantColumns
}

// commonest returns the read condition that most policies put on a like column,
// rewritten for a column of table. With own, it must admit one user and no more.
func (d *drafter) commonest(table *catalog.Relation, column string, own bool, alike func(*catalog.Relation, string) bool) string {
	votes := map[string]int{}
	for _, other := range d.Access.Relations() {
		for _, p := range other.Policies {
			from := d.soleTie(other, p, own)
			if from != nil && alike(other, from.Name) && table.Column(column) != nil && from.Type == table.Column(column).Type {
				votes[transplant(p.Using.SQL, other, from.Name, table, column)]++
			}
		}
	}
	delete(votes, "")
	if len(votes) == 0 {
		return ""
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return votes[a] - votes[b] })
}

// soleTie returns the one column that a read policy ties to the caller, if
// that is all it does. A role or a permission that it names is that table's own affair.
func (d *drafter) soleTie(table *catalog.Relation, p *catalog.Policy, own bool) *catalog.Column {
	if !p.Permissive || p.Using == nil || p.Commands&catalog.Select == 0 {
		return nil
	}
	var column *catalog.Column
	for _, c := range table.Columns {
		if slices.ContainsFunc(p.Using.Uses, func(u catalog.Use) bool { return u.Object == table.ID && u.Column == c.Number }) {
			if column != nil {
				return nil
			}
			column = c
		}
	}
	ways := d.Access.Written(table, p, access.ClauseFor(catalog.Select), d.Access.Stranger().Role)
	if column == nil || len(ways) == 0 {
		return nil
	}
	for _, way := range ways {
		tie := way.TieOn(column.Name)
		if tie == nil || own && !tie.Own || way.Unknown != "" || way.Metadata != "" || len(way.Filters) > 0 || tie.Claim == "" && hasLiteral(p.Using.SQL) && len(tie.Tests) > 0 {
			return nil
		}
	}
	return column
}

func hasLiteral(sql string) bool {
	return slices.ContainsFunc(slices.Collect(sqllex.Tokens(sql)), func(t sqllex.Token) bool { return t.Kind == sqllex.String })
}

// transplant rewrites a stored expression for another table's column. In such
// an expression a column inside a subquery always has its table's name before it.
func transplant(sql string, from *catalog.Relation, fromColumn string, to *catalog.Relation, toColumn string) string {
	var text strings.Builder
	copied := 0
	for token := sqllex.Next(sql, 0); token.Kind != sqllex.EOF; {
		parts, end := sqlast.DottedName(sql, token.Start)
		next := sqllex.Next(sql, max(end, token.End()))
		replacement := ""
		switch n := len(parts); {
		case n == 0 || next.IsAny("(", "=>"):
		case slices.Contains(parts, to.Name.Name):
			return "" // it reads the new table, whose name would then be ambiguous
		case n == 1 && parts[0] == fromColumn:
			replacement = sqlast.QuoteIdent(toColumn)
		case n > 1 && parts[n-1] == fromColumn && parts[n-2] == from.Name.Name:
			replacement = sqlast.QuoteIdent(to.Name.Name) + "." + sqlast.QuoteIdent(toColumn)
		}
		if replacement != "" {
			text.WriteString(sql[copied:token.Start] + replacement)
			copied = end
		}
		token = next
	}
	if copied == 0 {
		return ""
	}
	return oneLine(text.String() + sql[copied:])
}

// oneLine drops comments and layout, which belong to where the text came from.
func oneLine(sql string) string {
	var text strings.Builder
	last := sqllex.Token{Text: "(", Kind: sqllex.Punctuation}
	for token := range sqllex.Tokens(sql) {
		if token.Start > last.End() && !last.Is("(") && !token.Is(")") {
			text.WriteByte(' ')
		}
		text.WriteString(token.Text)
		last = token
	}
	return text.String()
}
