package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// Suggest builds a policy that limits commands to the rows' owners.
func (m *Model) Suggest(table catalog.Name, commands catalog.Privilege) Suggestion {
	r := m.catalog.Relation(table)
	if r == nil {
		return Suggestion{Why: table.String() + " is not in the schema"}
	}
	s := Suggestion{Role: m.Stranger().Role, Condition: m.ownerCondition(r, sqlast.QuoteIdent(table.Name), commands, 0)}
	if s.Condition == "" {
		s.Why = table.String() + " has no user or tenant column to scope a policy by"
		if m.Ownership(table).Owned() {
			s.Why = "no policy shows how " + table.String() + " is tied to the caller"
		}
		return s
	}
	var statements []string
	for _, command := range pick(commands == catalog.RowCommands, []catalog.Privilege{commands}, commands.Each()) {
		word := pick(command == catalog.RowCommands, "all", command.String())
		name := sqlast.Clip(table.Name, sqlast.MaxNameLength-len("_select_scoped")) + "_" + word + "_scoped"
		statements = append(statements, fmt.Sprintf("create policy %s on %s for %s to %s\n  %s;",
			sqlast.QuoteIdent(name), sqlast.Quoted(table), word, sqlast.QuoteIdent(s.Role), clauses(command, s.Condition)))
	}
	s.SQL = strings.Join(statements, "\n")
	return s
}

// SuggestInstead builds the ALTER POLICY that limits a policy to the rows' owners.
func (m *Model) SuggestInstead(table catalog.Name, p *catalog.Policy) Suggestion {
	s := m.Suggest(table, p.Commands)
	if s.Condition != "" {
		s.SQL = AlterPolicy(table, p) + " to " + sqlast.QuoteIdent(s.Role) + "\n  " + clauses(p.Commands, s.Condition) + ";"
	}
	return s
}

// AlterPolicy returns the start of a statement that changes a policy.
func AlterPolicy(table catalog.Name, p *catalog.Policy) string {
	return "alter policy " + sqlast.QuoteIdent(p.Name) + " on " + sqlast.Quoted(table)
}

func clauses(commands catalog.Privilege, condition string) string {
	switch commands {
	case catalog.Select, catalog.Delete:
		return "using (" + condition + ")"
	case catalog.Insert:
		return "with check (" + condition + ")"
	}
	return "using (" + condition + ")\n  with check (" + condition + ")"
}

// ownerCondition ties a row, known by an alias, to the caller. It is "" if nothing does.
func (m *Model) ownerCondition(r *catalog.Relation, alias string, commands catalog.Privilege, depth int) string {
	if r.Name == StorageObjects {
		return "(storage.foldername(name))[1] = (select auth.uid())::text"
	}
	o := m.Ownership(r.Name)
	column := func(name string) string { return pick(depth > 0, alias+".", "") + sqlast.QuoteIdent(name) }
	user, tenant := "", ""
	if len(o.UserColumns) > 0 {
		user = m.IsCaller(r, o.UserColumns[0], column(o.UserColumns[0].Column))
	}
	// A membership's own policy cannot read it without recursion, and a profile is one user's.
	if o.Membership == nil && !o.IsProfile {
		if len(o.Members) > 0 {
			tenant = m.inTenant(r, Link{o.Members[0].Tenant.RefColumn, r.Name, o.Members[0].Tenant.RefColumn},
				column(o.Members[0].Tenant.RefColumn))
		} else if len(o.TenantColumns) > 0 {
			tenant = m.inTenant(r, o.TenantColumns[0], column(o.TenantColumns[0].Column))
		}
	}
	switch {
	case user != "" && tenant != "" && commands == catalog.Insert:
		return user + pick(len(o.Members) > 0, "", " and "+tenant)
	case user != "" || tenant != "":
		return cmp.Or(tenant, user)
	}
	for _, l := range m.Links(r) {
		if condition := m.throughParent(l, alias, depth); condition != "" {
			return condition
		}
	}
	return ""
}

func (m *Model) throughParent(l Link, alias string, depth int) string {
	parent, inner := m.catalog.Relation(l.Table), strings.Repeat("p", depth+1)
	if parent == nil || depth >= maxParents {
		return ""
	}
	condition := m.ownerCondition(parent, inner, catalog.Select, depth+1)
	if condition == "" {
		return ""
	}
	return fmt.Sprintf("exists (select 1 from %s %s where %[2]s.%s = %s.%s and %s)",
		sqlast.Quoted(l.Table), inner, sqlast.QuoteIdent(l.RefColumn), alias, sqlast.QuoteIdent(l.Column), condition)
}

// IsCaller returns the condition that a user column, spelled as given, names the
// caller. It is "" when nothing shows how the database knows the caller.
func (m *Model) IsCaller(r *catalog.Relation, u UserColumn, spelled string) string {
	if profile := m.catalog.Relation(u.Table); u.Indirect && profile != nil {
		users := lists.Filter(m.Ownership(u.Table).UserColumns, func(u UserColumn) bool { return !u.Indirect })
		if len(users) == 0 {
			return ""
		}
		return fmt.Sprintf("%s in (select u.%s from %s u where %s)", spelled, sqlast.QuoteIdent(u.RefColumn), sqlast.Quoted(u.Table),
			m.IsCaller(profile, users[0], "u."+sqlast.QuoteIdent(users[0].Column)))
	}
	kind := r.Column(u.Column).Type
	switch {
	case !m.supabase:
		return m.asBefore(spelled, "", kind)
	case kind == "uuid" || kind == "":
		return spelled + " = (select auth.uid())"
	case kind == "text" || strings.HasPrefix(kind, "character"):
		return spelled + " = (select auth.jwt() ->> 'sub')"
	}
	return ""
}

// tyingCondition returns the condition that a user column or a link leads to the caller, or "".
func (m *Model) tyingCondition(r *catalog.Relation, column string) string {
	for _, u := range m.Ownership(r.Name).UserColumns {
		if u.Column == column {
			return m.IsCaller(r, u, sqlast.QuoteIdent(column))
		}
	}
	for _, l := range m.Links(r) {
		if l.Column == column {
			return cmp.Or(m.inTenant(r, l, sqlast.QuoteIdent(column)), m.throughParent(l, sqlast.QuoteIdent(r.Name.Name), 0))
		}
	}
	return ""
}

func (m *Model) inTenant(r *catalog.Relation, l Link, spelled string) string {
	members := pick(l.RefColumn == "", m.kept.membersOn(l.Column), m.Ownership(l.Table).Members)
	for _, member := range members {
		table := m.catalog.Relation(member.Table)
		users := lists.Filter(m.Ownership(member.Table).UserColumns, func(u UserColumn) bool { return u.Column == member.UserColumn })
		if user := m.IsCaller(table, users[0], "m."+sqlast.QuoteIdent(member.UserColumn)); user != "" && table != r {
			return fmt.Sprintf("%s in (select m.%s from %s m where %s)", spelled, sqlast.QuoteIdent(member.Tenant.Column),
				sqlast.Quoted(member.Table), user)
		}
	}
	if c := r.Column(l.Column); c != nil {
		return m.asBefore(spelled, l.Column, c.Type)
	}
	return ""
}

// asBefore compares a column with the claim or setting that another policy uses for the purpose:
// for a tenant column of that name or, given none, for the user.
func (m *Model) asBefore(spelled, tenantColumn, kind string) string {
	source := m.kept.comparedWith(tenantColumn)
	if source == "" {
		return ""
	}
	return fmt.Sprintf("%s = (select %s)::%s", spelled, source, cmp.Or(kind, "text"))
}

func (m *Model) findComparedWith(tenantColumn string) (source string) {
	fits := func(p *Proof) bool {
		if tenantColumn == "" {
			return p.Direct()
		}
		return !p.Own && len(p.rows) == 0 && slices.Contains(p.Columns, tenantColumn)
	}
	for outline := range m.allWritten {
		if !slices.ContainsFunc(outline.Ties, fits) {
			continue
		}
		for _, w := range m.writtenBy(outline.table, outline.Policy) {
			for _, tie := range lists.Filter(w.Ties, fits) {
				source = cmp.Or(source, m.sourceOf(w.Admission, tie))
			}
		}
		if source != "" {
			break
		}
	}
	return source
}

func (m *Model) sourceOf(a *Admission, tie *Proof) string {
	setting := ""
	a.way.Mentions(func(t *logic.Term) bool {
		if t.Setting != "" && (t.Kind == logic.User) == tie.Own {
			setting = t.Setting
		}
		return false
	})
	switch {
	case setting != "":
		return fmt.Sprintf("nullif(current_setting(%s, true), '')", sqlast.QuoteLiteral(setting))
	case tie.Claim != "" && m.supabase:
		return "auth.jwt() #>> " + sqlast.QuoteLiteral("{"+strings.ReplaceAll(tie.Claim, ".", ",")+"}")
	}
	return ""
}
