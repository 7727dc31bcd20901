package syscatalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// aclLetters has a letter for each privilege, in the order in which Postgres prints them.
var aclLetters = []struct {
	letter    string
	privilege catalog.Privilege
}{
	{"a", catalog.Insert}, {"r", catalog.Select}, {"w", catalog.Update}, {"d", catalog.Delete}, {"D", catalog.Truncate},
	{"x", catalog.References}, {"t", catalog.TriggerPrivilege}, {"X", catalog.Execute}, {"U", catalog.Usage},
	{"C", catalog.Create}, {"m", catalog.Maintain},
}

// merged has one grant for each grantee.
func merged(acl catalog.ACL) catalog.ACL {
	var grants catalog.ACL
	for _, g := range acl {
		if i := slices.IndexFunc(grants, func(other catalog.Grant) bool { return other.Grantee == g.Grantee }); i >= 0 {
			grants[i].Privileges |= g.Privileges
		} else if g.Privileges != 0 {
			grants = append(grants, g)
		}
	}
	return grants
}

// aclItems spells an ACL as "anon=r/postgres".
func aclItems(acl catalog.ACL, owner string) any {
	var items []string
	for _, g := range merged(acl) {
		item := g.Grantee + "="
		if g.Grantee == catalog.Public {
			item = "="
		}
		for _, each := range aclLetters {
			if g.Privileges&each.privilege != 0 {
				item += each.letter
			}
		}
		items = append(items, item+"/"+owner)
	}
	return listOrNull(items)
}

// explode is aclexplode.
func (s *System) explode(items value) *sqlvalue.Table {
	t := &sqlvalue.Table{Columns: []string{"grantor", "grantee", "privilege_type", "is_grantable"}}
	for _, item := range sqlvalue.Elements(items) {
		grantee, rest, _ := strings.Cut(item.Text(), "=")
		letters, grantor, _ := strings.Cut(rest, "/")
		for _, each := range aclLetters {
			if strings.Contains(letters, each.letter) {
				t.Add(sqlvalue.Presence{Cause: items.Cause}, sqlvalue.Of(s.roleOID(grantor)), sqlvalue.Of(s.roleOID(cmp.Or(grantee, catalog.Public))),
					sqlvalue.Of(strings.ToUpper(each.privilege.String())), sqlvalue.Of(false))
			}
		}
	}
	if items.Cause != nil {
		t.AddPhantom(items.Cause)
	}
	return t
}

// A grant is one privilege of one grantee.
type grant struct {
	on        catalog.Name
	detail    string // a column, or a function's specific name
	grantee   string
	privilege catalog.Privilege
}

func grantsOf(on catalog.Name, detail string, acl catalog.ACL, shown catalog.Privilege) []grant {
	var grants []grant
	for _, g := range merged(acl) {
		if g.Grantee == catalog.Public {
			g.Grantee = "PUBLIC"
		}
		for _, privilege := range (g.Privileges & shown).Each() {
			grants = append(grants, grant{on, detail, g.Grantee, privilege})
		}
	}
	return grants
}

func (s *System) grantTable(name string) *sqlvalue.Table {
	var rows []grant
	noun, detail := "table", "column_name"
	switch strings.TrimPrefix(name, "information_schema.") {
	case "table_privileges", "role_table_grants":
		for _, r := range s.allRelations() {
			if tableTypes[r.Kind] != "" {
				rows = append(rows, grantsOf(r.Name, "", r.ACL, catalog.AllTablePrivileges&^catalog.Maintain)...)
			}
		}
	case "column_privileges", "role_column_grants":
		for _, a := range partsOf(s, func(r relation) []*catalog.Column { return r.Columns }) {
			rows = append(rows, grantsOf(a.table.Name, a.it.Name, slices.Concat(a.table.ACL, a.it.ACL), catalog.Select|catalog.Insert|catalog.Update|catalog.References)...)
		}
	case "routine_privileges", "role_routine_grants":
		noun, detail = "routine", "specific_name"
		for _, f := range s.allFunctions() {
			rows = append(rows, grantsOf(f.Name, specificName(f), f.ACL, catalog.Execute)...)
		}
	default:
		return nil
	}
	return tabulate(rows, []column[grant]{
		{"grantee", func(g grant) any { return g.grantee }},
		{noun + "_schema", func(g grant) any { return g.on.Schema }},
		{noun + "_name", func(g grant) any { return g.on.Name }},
		{detail, func(g grant) any { return g.detail }},
		{"privilege_type", func(g grant) any { return strings.ToUpper(g.privilege.String()) }},
	})
}

// hasPrivilege is has_table_privilege and its kin. The role may be left out.
func (s *System) hasPrivilege(kind string, arguments []value) any {
	c, role, needed := s.catalog(), s.session.Role(), 2
	if kind == "column" {
		needed = 3
	}
	if len(arguments) < needed {
		return sqlvalue.Unsupported("has_" + kind + "_privilege")
	}
	if len(arguments) > needed {
		role, arguments = s.roleName(arguments[0]), arguments[1:]
	}
	if c.Roles[role] == nil && role != catalog.Public {
		return sqlvalue.Failure("42704", "role %.80q does not exist", role)
	}
	var wanted, held catalog.Privilege
	for name := range strings.SplitSeq(arguments[needed-1].Text(), ",") {
		wanted |= catalog.ParsePrivilege(strings.TrimSpace(name))
	}
	oid, _ := s.Cast(arguments[0], cmp.Or(map[string]string{"function": "regprocedure", "schema": "regnamespace"}[kind], "regclass"))
	switch object := s.objectAt(oid).(type) {
	case relation:
		held = c.RelationPrivileges(role, object)
		for _, each := range object.Columns {
			if kind == "any_column" || kind == "column" && (arguments[1].Datum == each.Name || arguments[1].Datum == int64(each.Number)) {
				held |= c.Granted(role, each.ACL)
			}
		}
		return (held|c.Granted(role, object.ACL))&wanted != 0
	case function:
		return c.CanExecute(role, object)
	}
	if schema := c.Schemas[s.keyOf("schema", oid).name]; schema != nil {
		return c.Granted(role, schema.ACL)&wanted != 0
	}
	return value{Cause: oid.Cause}
}

// roleName takes a name or an OID.
func (s *System) roleName(role value) string {
	if name, isText := role.Datum.(string); isText {
		return name
	}
	return cmp.Or(s.keyOf("role", role).name, catalog.Public)
}

// isMember is pg_has_role(..., 'MEMBER'), which does not ask for inheritance.
func (s *System) isMember(role, of string) bool {
	r := s.catalog().Roles[role]
	return role == of || r != nil && (r.Superuser || slices.ContainsFunc(r.MemberOf, func(parent string) bool { return s.isMember(parent, of) }))
}
