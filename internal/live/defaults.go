package live

import "github.com/rlsvet/rlsvet/internal/catalog"

// readDefaultPrivileges also marks the grants that they explain. Postgres does
// not record where a grant came from, so one that the owner's defaults would
// give today is taken to be a default.
func (r *reader) readDefaultPrivileges() {
	for _, row := range query[struct {
		OID uint32
		catalog.DefaultPrivileges
	}](r, "default privileges") {
		row.ACL = r.acls[at(classDefaultPrivileges, row.OID)]
		r.Catalog.DefaultPrivileges = append(r.Catalog.DefaultPrivileges, row.DefaultPrivileges)
	}
	for _, rel := range r.Catalog.Relations {
		objects := "tables"
		if rel.Kind == catalog.Sequence {
			objects = "sequences"
		}
		r.markDefaults(rel.ACL, rel.Owner, rel.Name.Schema, objects)
	}
	for _, overloads := range r.Catalog.Functions {
		for _, f := range overloads {
			r.markDefaults(f.ACL, f.Owner, f.Name.Schema, "functions")
		}
	}
}

func (r *reader) markDefaults(acl catalog.ACL, owner, schema, objects string) {
	for i, grant := range acl {
		var given catalog.Privilege
		for _, defaults := range r.Catalog.DefaultPrivileges {
			if defaults.Role != owner || defaults.Objects != objects || defaults.Schema != "" && defaults.Schema != schema {
				continue
			}
			for _, g := range defaults.ACL {
				if g.Grantee == grant.Grantee {
					given |= g.Privileges
				}
			}
		}
		builtIn := grant.Grantee == owner || objects == "functions" && grant.Grantee == catalog.Public
		acl[i].Default = builtIn || grant.Privileges&^given == 0
	}
}
