package catalog

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/source"
)

// Public is the grantee that stands for every role.
const Public = "public"

// A Privilege is a set of privileges, or of the commands that need them.
type Privilege uint16

// The privileges.
const (
	Select Privilege = 1 << iota
	Insert
	Update
	Delete
	Truncate
	References
	TriggerPrivilege
	Maintain
	Execute
	Usage
	Create

	// RowCommands are the commands that policies govern.
	RowCommands = Select | Insert | Update | Delete
	// AllTablePrivileges is what ALL means on a table or a view.
	AllTablePrivileges = RowCommands | Truncate | References | TriggerPrivilege | Maintain
)

var privilegeNames = []string{
	"select", "insert", "update", "delete", "truncate", "references", "trigger", "maintain", "execute", "usage", "create",
}

// ParsePrivilege returns the privilege with that name in any case, or 0.
func ParsePrivilege(name string) Privilege {
	if i := slices.Index(privilegeNames, strings.ToLower(name)); i >= 0 {
		return 1 << i
	}
	return 0
}

// Each lists the single privileges in the set.
func (p Privilege) Each() []Privilege {
	var each []Privilege
	for i := range privilegeNames {
		if p&(1<<i) != 0 {
			each = append(each, 1<<i)
		}
	}
	return each
}

// Names lists the privileges in the set, in lower case.
func (p Privilege) Names() []string {
	var names []string
	for i, name := range privilegeNames {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// String returns the names as a GRANT would list them.
func (p Privilege) String() string { return strings.Join(p.Names(), ", ") }

// An ACL is the grants that stand on an object. It has one entry for each
// statement that still counts, so a privilege may appear more than once.
type ACL []Grant

// A Grant gives privileges to one role.
type Grant struct {
	Grantee     string
	Privileges  Privilege
	GrantOption bool
	// At is the GRANT or ALTER DEFAULT PRIVILEGES behind it. It is nowhere for
	// the defaults of Postgres and of the platform.
	At source.Span
	// Default marks a grant that the object received when it was created.
	Default bool
	// Blanket marks a grant made with ON ALL ... IN SCHEMA.
	Blanket bool
}

// DefaultPrivileges are the grants that one role's new objects start with.
type DefaultPrivileges struct {
	Role    string
	Schema  string // "" for every schema
	Objects string // "tables", "sequences", "functions", "types" or "schemas"
	ACL     ACL
}

// A Revoke is the effect that one REVOKE was meant to have on one object and role.
type Revoke struct {
	Object     ID
	Column     string // "" for the whole object
	Grantee    string
	Privileges Privilege
	At         source.Span
}

// A MissedDrop is a DROP POLICY IF EXISTS that found nothing to drop.
type MissedDrop struct {
	Table  ID
	Policy string
	At     source.Span
}

// ActsAs reports whether role has the rights of other: it is that role, or
// inherits from it, or other is Public.
func (c *Catalog) ActsAs(role, other string) bool {
	if role == other || other == Public {
		return true
	}
	r := c.Roles[role]
	// Postgres refuses circular membership, so the recursion ends.
	return r != nil && slices.ContainsFunc(r.MemberOf, func(parent string) bool { return r.InheritsFrom(parent) && c.ActsAs(parent, other) })
}

// InheritsFrom reports whether membership of parent gives its rights without SET ROLE.
func (r *Role) InheritsFrom(parent string) bool {
	if inherits, set := r.Inherits[parent]; set {
		return inherits
	}
	return r.Inherit
}

// RelationPrivileges returns what role may do with a whole relation, as
// has_table_privilege does: by grant, as a superuser, or through a predefined role.
func (c *Catalog) RelationPrivileges(role string, r *Relation) Privilege {
	held := c.Granted(role, r.ACL)
	if c.isSuperuser(role) {
		return AllTablePrivileges
	}
	if c.ActsAs(role, "pg_read_all_data") {
		held |= Select
	}
	if c.ActsAs(role, "pg_write_all_data") {
		held |= Insert | Update | Delete
	}
	return held
}

// CanExecute reports whether role may call f, as has_function_privilege does.
func (c *Catalog) CanExecute(role string, f *Function) bool {
	return c.isSuperuser(role) || c.Granted(role, f.ACL)&Execute != 0
}

func (c *Catalog) isSuperuser(role string) bool {
	return c.Roles[role] != nil && c.Roles[role].Superuser
}

// Granted returns the privileges that an ACL gives to role.
func (c *Catalog) Granted(role string, acl ACL) Privilege {
	var held Privilege
	for _, g := range acl {
		if c.ActsAs(role, g.Grantee) {
			held |= g.Privileges
		}
	}
	return held
}
