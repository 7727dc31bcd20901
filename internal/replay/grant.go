package replay

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// The classes of object that have privileges, as catalog.DefaultPrivileges names them.
const (
	tables    = "tables"
	sequences = "sequences"
	functions = "functions"
	types     = "types"
	schemas   = "schemas"
)

const columnPrivileges = catalog.Select | catalog.Insert | catalog.Update | catalog.References

// classOf is "" for the objects whose privileges the catalog does not hold.
func classOf(objectType pg.ObjectType) string {
	switch {
	case objectType == pg.ObjectType_OBJECT_TABLE:
		return tables
	case objectType == pg.ObjectType_OBJECT_SEQUENCE:
		return sequences
	case objectType == pg.ObjectType_OBJECT_SCHEMA:
		return schemas
	case isRoutine(objectType):
		return functions
	case isType(objectType):
		return types
	}
	return ""
}

// allPrivileges is what ALL means.
func (r *replayer) allPrivileges(class string) catalog.Privilege {
	switch class {
	case tables:
		if r.project.Settings.MajorVersion < 17 {
			return catalog.AllTablePrivileges &^ catalog.Maintain
		}
		return catalog.AllTablePrivileges
	case sequences:
		return catalog.Usage | catalog.Select | catalog.Update
	case functions:
		return catalog.Execute
	case schemas:
		return catalog.Usage | catalog.Create
	}
	return catalog.Usage
}

// A change is a GRANT or a REVOKE, apart from its objects.
type change struct {
	*pg.GrantStmt
	grantees []string
	// whole are the privileges that name no column.
	whole catalog.Privilege
}

func (r *replayer) readChange(s *pg.GrantStmt) change {
	c := change{GrantStmt: s, grantees: r.roleNames(s.Grantees)}
	class := classOf(s.Objtype)
	valid, noun := r.allPrivileges(class), strings.TrimSuffix(class, "s")
	if class == tables {
		valid, noun = valid|catalog.Usage|catalog.Maintain, "relation" // a sequence can be named as a table
	}
	if len(s.Privileges) == 0 {
		c.whole = valid
	}
	for _, node := range s.Privileges {
		written := node.GetAccessPriv()
		switch privilege := catalog.ParsePrivilege(written.PrivName); {
		case len(written.Cols) > 0:
			if written.PrivName != "" && privilege&columnPrivileges == 0 {
				refuse(Subject{}, invalidGrantOperation, "invalid privilege type %s for column", strings.ToUpper(written.PrivName))
			}
		case privilege&valid != 0:
			c.whole |= privilege
		case privilege == 0:
			refuse(Subject{}, syntaxError, `unrecognized privilege type "%s"`, written.PrivName)
		case class != sequences: // there Postgres only warns
			refuse(Subject{}, invalidGrantOperation, "invalid privilege type %s for %s", strings.ToUpper(written.PrivName), noun)
		}
	}
	return c
}

func (c change) isBlanket() bool { return c.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA }

func (r *replayer) grant(s *pg.GrantStmt) {
	class := classOf(s.Objtype)
	if class == "" || class == types {
		r.roleNames(s.Grantees)
		return
	}
	c := r.readChange(s)
	for _, object := range s.Objects {
		switch class {
		case schemas:
			schema := r.schema(object.GetString_().Sval)
			r.changeObject(c, schema.ID, "", &schema.ACL, c.whole)
		case functions:
			for _, f := range r.grantedFunctions(c, object) {
				if r.mayChange(c, f.Origin) {
					r.changeObject(c, f.ID, "", &f.ACL, c.whole)
				}
			}
		default:
			for _, rel := range r.grantedRelations(c, object) {
				if r.mayChange(c, rel.Origin) {
					r.changeRelation(c, rel)
				}
			}
		}
	}
}

// mayChange allows for Supabase's extensions, whose grants were made by a role that migrations cannot act as.
func (r *replayer) mayChange(c change, origin catalog.Origin) bool {
	return c.IsGrant || origin != catalog.FromExtension || !r.project.Supabase
}

func (r *replayer) grantedFunctions(c change, object *pg.Node) []*catalog.Function {
	if c.isBlanket() {
		schema := r.schema(object.GetString_().Sval).Name
		return oldestFirst(r.functions, func(f *catalog.Function) bool { return f.Name.Schema == schema && routineIs(f, c.Objtype) })
	}
	if f := r.routine(object.GetObjectWithArgs(), c.Objtype); f != nil {
		return []*catalog.Function{f}
	}
	return nil
}

func (r *replayer) grantedRelations(c change, object *pg.Node) []*catalog.Relation {
	if c.isBlanket() {
		schema := r.schema(object.GetString_().Sval).Name
		return oldestFirst(r.relations, func(rel *catalog.Relation) bool {
			return rel.Name.Schema == schema && (rel.Kind == catalog.Sequence) == (c.Objtype == pg.ObjectType_OBJECT_SEQUENCE)
		})
	}
	rel := r.alteredRelation(object.GetRangeVar(), c.Objtype, false)
	if len(c.Privileges) > 0 && c.whole&catalog.Usage != 0 && rel.Kind != catalog.Sequence && !isAssumed(rel) {
		refuse(Subject{Class: "relation", Object: rel.Name}, invalidGrantOperation, "invalid privilege type USAGE for table")
	}
	return []*catalog.Relation{rel}
}

func (r *replayer) changeRelation(c change, rel *catalog.Relation) {
	whole := c.whole & r.allPrivileges(tables)
	if rel.Kind == catalog.Sequence {
		whole = c.whole & r.allPrivileges(sequences)
	}
	r.changeObject(c, rel.ID, "", &rel.ACL, whole)
	if !c.IsGrant {
		// Revoking on the table revokes on each column, but not the other way round.
		for _, column := range rel.Columns {
			r.changeACL(c, &column.ACL, whole)
		}
	}
	for _, node := range c.Privileges {
		privileges := catalog.ParsePrivilege(node.GetAccessPriv().PrivName)
		if privileges == 0 {
			privileges = columnPrivileges
		}
		for _, name := range sqlast.Strings(node.GetAccessPriv().Cols) {
			r.changeObject(c, rel.ID, name, &r.column(rel, name).ACL, privileges)
		}
	}
}

// changeObject also records a REVOKE, whatever its effect.
func (r *replayer) changeObject(c change, id catalog.ID, column string, acl *catalog.ACL, privileges catalog.Privilege) {
	r.changeACL(c, acl, privileges)
	if c.IsGrant || c.GrantOption || privileges == 0 || !r.at.IsValid() {
		return
	}
	for _, grantee := range c.grantees {
		push(r, &r.Catalog.Revokes, catalog.Revoke{Object: id, Column: column, Grantee: grantee, Privileges: privileges, At: r.at})
	}
}

func (r *replayer) changeACL(c change, acl *catalog.ACL, privileges catalog.Privilege) {
	switch affected := func(g catalog.Grant) bool {
		return g.Privileges&privileges != 0 && slices.Contains(c.grantees, g.Grantee)
	}; {
	case privileges == 0:
	case c.IsGrant:
		for _, grantee := range c.grantees {
			grant := catalog.Grant{Grantee: grantee, Privileges: privileges, GrantOption: c.GrantOption, At: r.at, Blanket: c.isBlanket()}
			if !isNeedless(*acl, grant) {
				push(r, acl, grant)
			}
		}
	case slices.ContainsFunc(*acl, affected):
		var left catalog.ACL
		for _, g := range *acl {
			if affected(g) {
				if c.GrantOption { // only the option goes
					kept := g
					kept.Privileges, kept.GrantOption = g.Privileges&privileges, false
					left = append(left, kept)
				}
				g.Privileges &^= privileges
			}
			if g.Privileges != 0 {
				left = append(left, g)
			}
		}
		set(r, acl, left)
	}
}

// maxRepeats bounds the entries of a history that repeats a blanket grant in every migration.
const maxRepeats = 4

func isNeedless(acl catalog.ACL, grant catalog.Grant) bool {
	repeats := 0
	for _, g := range acl {
		if g == grant {
			return true
		}
		if g.At = grant.At; g == grant && g.Blanket {
			repeats++
		}
	}
	return repeats >= maxRepeats
}
