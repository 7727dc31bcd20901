package replay

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (r *replayer) addRole(name string) *catalog.Role {
	role := &catalog.Role{Name: name, Origin: r.origin, Inherit: true, CreatedAt: r.at}
	put(r, r.Catalog.Roles, name, role)
	return role
}

func (r *replayer) createRole(s *pg.CreateRoleStmt) {
	role := r.Catalog.Roles[s.Role]
	if role != nil && role.Origin == catalog.FromElsewhere {
		set(r, &role.Origin, r.origin)
		set(r, &role.CreatedAt, r.at)
	} else {
		r.claimRoleName(s.Role)
		role = r.addRole(s.Role)
	}
	set(r, &role.Login, s.StmtType == pg.RoleStmtType_ROLESTMT_USER)
	r.setRoleOptions(role, s.Options, true)
}

func (r *replayer) claimRoleName(name string) {
	if old := r.Catalog.Roles[name]; old != nil {
		refuseDuplicate(global("role", name), old.CreatedAt, duplicateObject, `role "%s" already exists`, name)
	}
}

func (r *replayer) alterRole(s *pg.AlterRoleStmt) {
	r.setRoleOptions(r.role(r.roleName(s.Role)), s.Options, s.Action >= 0)
}

// setRoleOptions adds the members that the options list, or if adding is false removes them.
func (r *replayer) setRoleOptions(role *catalog.Role, options []*pg.Node, adding bool) {
	flags := map[string]*bool{"superuser": &role.Superuser, "bypassrls": &role.BypassRLS, "canlogin": &role.Login}
	for _, node := range options {
		option := node.GetDefElem()
		switch others := option.Arg.GetList().GetItems(); option.Defname {
		case "superuser", "bypassrls", "canlogin":
			set(r, flags[option.Defname], isOn(option))
		case "inherit":
			r.setInherit(role, isOn(option))
		case "addroleto":
			for _, group := range r.roleNames(others) {
				r.join(role, r.role(group))
			}
		case "rolemembers", "adminmembers":
			for _, member := range r.roleNames(others) {
				if adding {
					r.join(r.role(member), role)
				} else {
					r.leave(r.role(member), role.Name)
				}
			}
		}
	}
}

// setInherit changes, from PostgreSQL 16 on, only the memberships that are granted later.
func (r *replayer) setInherit(role *catalog.Role, inherit bool) {
	if r.project.Settings.MajorVersion >= 16 && inherit != role.Inherit && role.CreatedAt != r.at {
		for _, group := range role.MemberOf {
			r.setInherits(role, group, role.InheritsFrom(group))
		}
	}
	set(r, &role.Inherit, inherit)
}

func (r *replayer) setInherits(member *catalog.Role, group string, inherits bool) {
	changed := map[string]bool{}
	maps.Copy(changed, member.Inherits)
	changed[group] = inherits
	set(r, &member.Inherits, changed)
}

func (r *replayer) setRoleDefault(s *pg.AlterRoleSetStmt) {
	if s.Role == nil { // ALTER ROLE ALL
		r.setDefaultPath(&r.DatabasePath, s.Setstmt)
	} else {
		r.setDefaultPath(&r.role(r.roleName(s.Role)).SearchPath, s.Setstmt)
	}
}

func (r *replayer) grantRole(s *pg.GrantRoleStmt) {
	inherit := sqlast.Option(s.Opt, "inherit")
	for _, node := range s.GrantedRoles {
		group := r.role(node.GetAccessPriv().PrivName)
		for _, name := range r.roleNames(s.GranteeRoles) {
			if name == catalog.Public {
				refuse(global("role", name), undefinedObject, `role "public" does not exist`)
			}
			member := r.role(name)
			if s.IsGrant {
				r.join(member, group)
			} else if len(s.Opt) == 0 {
				r.leave(member, group.Name)
			}
			if inherit != nil && slices.Contains(member.MemberOf, group.Name) {
				r.setInherits(member, group.Name, isOn(inherit))
			}
		}
	}
}

func (r *replayer) join(member, group *catalog.Role) {
	if r.belongs(group, member.Name, map[*catalog.Role]bool{}) {
		refuse(global("role", group.Name), invalidGrantOperation, `role "%s" is a member of role "%s"`, group.Name, member.Name)
	}
	if !slices.Contains(member.MemberOf, group.Name) {
		push(r, &member.MemberOf, group.Name)
	}
}

func (r *replayer) belongs(role *catalog.Role, group string, seen map[*catalog.Role]bool) bool {
	if role == nil || seen[role] {
		return false
	}
	seen[role] = true
	return role.Name == group || slices.ContainsFunc(role.MemberOf, func(parent string) bool { return r.belongs(r.Catalog.Roles[parent], group, seen) })
}

func (r *replayer) leave(member *catalog.Role, group string) {
	pull(r, &member.MemberOf, is(group))
	if member.Inherits != nil {
		erase(r, member.Inherits, group)
	}
}

func (r *replayer) dropRoles(s *pg.DropRoleStmt) {
	for _, node := range s.Roles {
		if s.MissingOk && r.Catalog.Roles[node.GetRoleSpec().Rolename] == nil {
			continue
		}
		name := r.roleName(node.GetRoleSpec())
		used := name == r.login || name == r.current.role
		r.eachRoleName(func(place *string) { used = used || *place == name })
		if used {
			refuse(global("role", name), dependentObjectsExist, `role "%s" cannot be dropped because some objects depend on it`, name)
		}
		erase(r, r.Catalog.Roles, name)
		for _, member := range r.Catalog.Roles {
			r.leave(member, name)
		}
		r.removed(catalog.Removal{Kind: "role", Name: catalog.Name{Name: name}})
	}
}

func (r *replayer) renameRole(role *catalog.Role, name string) {
	r.claimRoleName(name)
	old := role.Name
	if old == r.login || old == r.current.role {
		refuse(global("role", old), featureNotSupported, "current user cannot be renamed")
	}
	erase(r, r.Catalog.Roles, old)
	set(r, &role.Name, name)
	put(r, r.Catalog.Roles, name, role)
	for _, member := range r.Catalog.Roles {
		substitute(r, member.MemberOf, old, name)
		if inherits, found := member.Inherits[old]; found {
			r.setInherits(member, name, inherits)
			erase(r, member.Inherits, old)
		}
	}
	r.eachRoleName(func(place *string) {
		if *place == old {
			set(r, place, name)
		}
	})
	for _, rel := range r.relations {
		for _, policy := range rel.Policies {
			if slices.Contains(policy.Roles, name) {
				set(r, &policy.Roles, slices.Sorted(slices.Values(policy.Roles)))
			}
		}
	}
	r.removed(catalog.Removal{Kind: "role", Name: catalog.Name{Name: old}, NewName: catalog.Name{Name: name}})
}

// eachRoleName visits every place where an object names a role.
func (r *replayer) eachRoleName(visit func(*string)) {
	r.eachACL(func(acl *catalog.ACL) {
		for i := range *acl {
			visit(&(*acl)[i].Grantee)
		}
	})
	for _, rel := range r.relations {
		visit(&rel.Owner)
		for _, policy := range rel.Policies {
			for i := range policy.Roles {
				visit(&policy.Roles[i])
			}
		}
	}
	for _, f := range r.functions {
		visit(&f.Owner)
	}
	for _, t := range r.types {
		visit(&t.Owner)
	}
	for _, schema := range r.Catalog.Schemas {
		visit(&schema.Owner)
	}
	for i := range r.Catalog.DefaultPrivileges {
		visit(&r.Catalog.DefaultPrivileges[i].Role)
	}
}

func (r *replayer) eachACL(visit func(*catalog.ACL)) {
	for _, rel := range r.relations {
		visit(&rel.ACL)
		for _, column := range rel.Columns {
			visit(&column.ACL)
		}
	}
	for _, f := range r.functions {
		visit(&f.ACL)
	}
	for _, schema := range r.Catalog.Schemas {
		visit(&schema.ACL)
	}
	for i := range r.Catalog.DefaultPrivileges {
		visit(&r.Catalog.DefaultPrivileges[i].ACL)
	}
}

// role returns a role that a statement needs.
func (r *replayer) role(name string) *catalog.Role {
	if role := r.Catalog.Roles[name]; role != nil {
		return role
	}
	r.missing(global("role", name), undefinedObject, `role "%s" does not exist`, name)
	role := r.addRole(name)
	role.Origin = catalog.FromElsewhere
	return role
}

// roleName resolves a role, CURRENT_USER and the like, or PUBLIC.
func (r *replayer) roleName(spec *pg.RoleSpec) string {
	switch spec.Roletype {
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return catalog.Public
	case pg.RoleSpecType_ROLESPEC_CURRENT_ROLE, pg.RoleSpecType_ROLESPEC_CURRENT_USER:
		return r.current.role
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		return r.login
	}
	return r.role(spec.Rolename).Name
}

func (r *replayer) roleNames(specs []*pg.Node) []string {
	var names []string
	for _, spec := range specs {
		names = append(names, r.roleName(spec.GetRoleSpec()))
	}
	return names
}
