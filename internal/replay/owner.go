package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

func (r *replayer) alterOwner(s *pg.AlterOwnerStmt) {
	switch owner := r.roleName(s.Newowner); {
	case isRoutine(s.ObjectType):
		if f := r.routine(s.Object.GetObjectWithArgs(), s.ObjectType); f != nil {
			r.setOwner(&f.Owner, &f.ACL, owner)
		}
	case isType(s.ObjectType):
		if t := r.namedType(objectNames(s.Object)); t != nil {
			set(r, &t.Owner, owner)
		}
	case s.ObjectType == pg.ObjectType_OBJECT_SCHEMA:
		schema := r.schema(s.Object.GetString_().Sval)
		r.setOwner(&schema.Owner, &schema.ACL, owner)
	}
}

// setOwner hands over an object with all that its old owner was granted on it.
func (r *replayer) setOwner(owner *string, acl *catalog.ACL, to string) {
	r.transferGrants(acl, *owner, to)
	set(r, owner, to)
}

func (r *replayer) transferGrants(acl *catalog.ACL, from, to string) {
	for i, grant := range *acl {
		if grant.Grantee == from && from != to {
			set(r, &(*acl)[i].Grantee, to)
		}
	}
}

func (r *replayer) setRelationOwner(rel *catalog.Relation, to string) {
	if rel.Owner == to {
		return
	}
	for _, column := range rel.Columns {
		r.transferGrants(&column.ACL, rel.Owner, to)
	}
	r.setOwner(&rel.Owner, &rel.ACL, to)
	for _, sequence := range r.ownedSequences(rel, 0) {
		r.setRelationOwner(sequence, to)
	}
}

func (r *replayer) reassignOwned(s *pg.ReassignOwnedStmt) {
	to := r.roleName(s.Newrole)
	for _, from := range r.roleNames(s.Roles) {
		owned := r.ownedBy(from)
		for _, rel := range owned.relations {
			r.setRelationOwner(rel, to)
		}
		for _, f := range owned.functions {
			r.setOwner(&f.Owner, &f.ACL, to)
		}
		for _, t := range owned.types {
			set(r, &t.Owner, to)
		}
		for _, schema := range r.Catalog.Schemas {
			if schema.Owner == from {
				r.setOwner(&schema.Owner, &schema.ACL, to)
			}
		}
	}
}

// dropOwned also takes a role out of every grant and policy. A policy for it alone goes.
func (r *replayer) dropOwned(s *pg.DropOwnedStmt) {
	d := r.newDropper(s.Behavior == pg.DropBehavior_DROP_CASCADE)
	for _, role := range r.roleNames(s.Roles) {
		pull(r, &r.Catalog.DefaultPrivileges, func(defaults catalog.DefaultPrivileges) bool { return defaults.Role == role })
		r.eachACL(func(acl *catalog.ACL) { pull(r, acl, func(g catalog.Grant) bool { return g.Grantee == role }) })
		for _, rel := range r.relations {
			pull(r, &rel.Policies, func(p *catalog.Policy) bool { return slices.Equal(p.Roles, []string{role}) })
			for _, policy := range rel.Policies {
				pull(r, &policy.Roles, is(role))
			}
		}
		d.members(r.ownedBy(role))
		for _, schema := range lists.ByKey(r.Catalog.Schemas) {
			if schema.Owner == role {
				d.schema(schema)
			}
		}
	}
	d.finish()
}
