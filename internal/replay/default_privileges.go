package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// builtinACL is what Postgres gives a new object.
func (r *replayer) builtinACL(class, owner string) catalog.ACL {
	acl := catalog.ACL{{Grantee: owner, Privileges: r.allPrivileges(class)}}
	if class == functions || class == types {
		acl = append(acl, catalog.Grant{Grantee: catalog.Public, Privileges: r.allPrivileges(class)})
	}
	return acl
}

func (r *replayer) defaultsIndex(role, schema, class string) int {
	return slices.IndexFunc(r.Catalog.DefaultPrivileges, func(d catalog.DefaultPrivileges) bool {
		return d.Role == role && d.Schema == schema && d.Objects == class
	})
}

// initialACL applies the default privileges. Those for all schemas replace
// Postgres's own, and those for one schema only add to them.
func (r *replayer) initialACL(class, schema, owner string) catalog.ACL {
	acl := r.builtinACL(class, owner)
	if i := r.defaultsIndex(owner, "", class); i >= 0 {
		acl = slices.Clone(r.Catalog.DefaultPrivileges[i].ACL)
	}
	if i := r.defaultsIndex(owner, schema, class); i >= 0 && schema != "" {
		acl = append(acl, r.Catalog.DefaultPrivileges[i].ACL...)
	}
	for i := range acl {
		acl[i].Default = true
	}
	return acl
}

func (r *replayer) alterDefaultPrivileges(s *pg.AlterDefaultPrivilegesStmt) {
	class := classOf(s.Action.Objtype)
	c := r.readChange(s.Action)
	roles := r.roleNames(sqlast.Option(s.Options, "roles").GetArg().GetList().GetItems())
	if roles == nil {
		roles = []string{r.current.role}
	}
	within := sqlast.Strings(sqlast.Option(s.Options, "schemas").GetArg().GetList().GetItems())
	for _, name := range within {
		r.schema(name)
	}
	if within == nil {
		within = []string{""}
	}
	for _, role := range roles {
		for _, schema := range within {
			r.changeDefaults(c, catalog.DefaultPrivileges{Role: role, Schema: schema, Objects: class})
		}
	}
}

// changeDefaults keeps an entry only while it differs from having none, as Postgres does.
func (r *replayer) changeDefaults(c change, d catalog.DefaultPrivileges) {
	var neutral catalog.ACL
	if d.Schema == "" {
		neutral = r.builtinACL(d.Objects, d.Role)
	}
	all := slices.Clone(r.Catalog.DefaultPrivileges)
	i := r.defaultsIndex(d.Role, d.Schema, d.Objects)
	if i < 0 {
		d.ACL = slices.Clone(neutral)
		i, all = len(all), append(all, d)
	}
	r.changeACL(c, &all[i].ACL, c.whole&r.allPrivileges(d.Objects))
	if slices.Equal(all[i].ACL, neutral) {
		all = slices.Delete(all, i, i+1)
	}
	set(r, &r.Catalog.DefaultPrivileges, all)
}
