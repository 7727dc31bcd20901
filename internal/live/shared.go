package live

import (
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// The system catalogs that addresses point into.
const (
	classSchema            = "pg_namespace"
	classRelation          = "pg_class"
	classType              = "pg_type"
	classFunction          = "pg_proc"
	classDefault           = "pg_attrdef"
	classConstraint        = "pg_constraint"
	classTrigger           = "pg_trigger"
	classPolicy            = "pg_policy"
	classExtension         = "pg_extension"
	classDefaultPrivileges = "pg_default_acl"
)

// An address names an object, or one column of it. An OID is unique only within its class.
type address struct {
	Class  string
	OID    uint32
	Number int
}

func at(class string, oid uint32) address { return address{Class: class, OID: oid} }

// readShared reads the grants, comments and dependencies of every kind of object.
func (r *reader) readShared() {
	r.ids = map[address]catalog.ID{}
	r.exprs, r.boundBodies = map[address][]*catalog.Expr{}, map[address]*catalog.Function{}

	r.acls = map[address]catalog.ACL{}
	for _, row := range query[struct {
		address
		catalog.Grant
		PrivilegeNames []string
	}](r, "grants") {
		for _, name := range row.PrivilegeNames {
			row.Privileges |= catalog.ParsePrivilege(name)
		}
		r.acls[row.address] = append(r.acls[row.address], row.Grant)
	}

	r.comments = map[address]string{}
	for _, row := range query[struct {
		address
		Text string
	}](r, "comments") {
		r.comments[row.address] = row.Text
	}

	r.used, r.extensions = map[address][]address{}, map[address]bool{}
	for _, row := range query[struct {
		address
		UsedClass  string
		UsedOID    uint32
		UsedNumber int
	}](r, "dependencies") {
		if row.UsedClass == classExtension {
			r.extensions[row.address] = true
		} else {
			r.used[row.address] = append(r.used[row.address], address{row.UsedClass, row.UsedOID, row.UsedNumber})
		}
	}
}

func (r *reader) newID(object address) catalog.ID {
	r.ids[object] = catalog.ID(len(r.ids) + 1)
	return r.ids[object]
}

// expr wraps an expression that holder stores, or returns nil if there is none.
func (r *reader) expr(holder address, sql *string) *catalog.Expr {
	if sql == nil {
		return nil
	}
	e := &catalog.Expr{Text: *sql, SQL: *sql}
	r.exprs[holder] = append(r.exprs[holder], e)
	return e
}

// bindExpressions fills in what each expression uses. Postgres records that for
// the holder, so the two clauses of a policy share one list.
func (r *reader) bindExpressions() {
	for holder, exprs := range r.exprs {
		uses := r.usesOf(holder)
		for _, e := range exprs {
			e.Uses = uses
		}
	}
	for holder, f := range r.boundBodies {
		f.Uses = r.usesOf(holder)
	}
}

func (r *reader) usesOf(holder address) []catalog.Use {
	var uses []catalog.Use
	for _, used := range r.used[holder] {
		if id := r.ids[at(used.Class, used.OID)]; id != 0 {
			uses = append(uses, catalog.Use{Object: id, Column: used.Number})
		}
	}
	return uses
}
