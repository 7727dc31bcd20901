package replay

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

func (r *replayer) rename(s *pg.RenameStmt) {
	switch kind := s.RenameType; {
	case relationKinds[kind] != "", kind == pg.ObjectType_OBJECT_INDEX:
		r.renameRelation(s)
	case kind == pg.ObjectType_OBJECT_ATTRIBUTE:
		r.renameAttribute(s)
	case s.Relation != nil:
		if rel := r.alteredRelation(s.Relation, pg.ObjectType_OBJECT_TABLE, s.MissingOk); rel != nil {
			r.renamePart(rel, s)
		}
	case isRoutine(kind):
		if f := r.routine(s.Object.GetObjectWithArgs(), kind); f != nil {
			r.moveFunction(f, catalog.Name{Schema: f.Name.Schema, Name: s.Newname})
		}
	case isType(kind):
		if t := r.namedType(objectNames(s.Object)); t != nil {
			r.moveType(t, catalog.Name{Schema: t.Name.Schema, Name: s.Newname})
		}
	case kind == pg.ObjectType_OBJECT_DOMCONSTRAINT:
		if t := r.namedType(objectNames(s.Object)); t != nil && constraintNamed(t.Constraints, s.Subname) != nil {
			set(r, &constraintNamed(t.Constraints, s.Subname).Name, s.Newname)
		}
	default:
		r.renameGlobal(s)
	}
}

func (r *replayer) renameGlobal(s *pg.RenameStmt) {
	switch old := s.Object.GetString_().GetSval(); s.RenameType {
	case pg.ObjectType_OBJECT_SCHEMA:
		r.renameSchema(r.schema(s.Subname), s.Newname)
	case pg.ObjectType_OBJECT_ROLE:
		r.renameRole(r.role(s.Subname), s.Newname)
	case pg.ObjectType_OBJECT_EVENT_TRIGGER:
		if trigger := r.eventTrigger(old); trigger != nil {
			r.claimEventTriggerName(s.Newname)
			rekey(r, r.Catalog.EventTriggers, &trigger.Name, s.Newname)
		}
	case pg.ObjectType_OBJECT_PUBLICATION:
		if publication := r.publication(old); publication != nil {
			r.claimPublicationName(s.Newname)
			rekey(r, r.Catalog.Publications, &publication.Name, s.Newname)
		}
	}
}

// rekey renames an object that a map holds under its name.
func rekey[T any](r *replayer, objects map[string]T, name *string, to string) {
	put(r, objects, to, objects[*name])
	erase(r, objects, *name)
	set(r, name, to)
}

// renameRelation allows for ALTER TABLE and ALTER INDEX, either of which renames either.
func (r *replayer) renameRelation(s *pg.RenameStmt) {
	if table, index := r.findIndex(s.Relation); index != nil {
		r.renameIndex(table, index, s.Newname)
	} else if s.RenameType == pg.ObjectType_OBJECT_INDEX && r.findRelation(s.Relation) == nil {
		if !s.MissingOk {
			r.missingIndex(s.Relation)
		}
	} else if rel := r.alteredRelation(s.Relation, s.RenameType, s.MissingOk); rel != nil {
		r.moveRelation(rel, sibling(rel, s.Newname))
		r.did("ALTER TABLE", kindName(rel.Kind), rel.ID)
	}
}

func (r *replayer) renamePart(rel *catalog.Relation, s *pg.RenameStmt) {
	switch s.RenameType {
	case pg.ObjectType_OBJECT_COLUMN:
		if r.inheritsColumn(rel, s.Subname) {
			refuse(partOf(rel, "column", s.Subname), invalidTableDefinition, `cannot rename inherited column "%s"`, s.Subname)
		}
		for _, table := range r.family(rel, true) {
			r.renameColumn(table, r.mentionedColumn(table, s.Subname, quoted(s.Subname)), s.Newname)
		}
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		if c := r.constraint(rel, s.Subname); c != nil {
			r.renameConstraint(rel, c, s.Newname)
		}
	case pg.ObjectType_OBJECT_POLICY:
		claimPolicyName(rel, s.Newname)
		if policy := policyNamed(rel, s.Subname); policy != nil {
			set(r, &policy.Name, s.Newname)
		} else {
			r.missingPart(rel, "policy", s.Subname)
		}
	case pg.ObjectType_OBJECT_TRIGGER:
		if triggerNamed(rel, s.Subname) == nil {
			r.missingPart(rel, "trigger", s.Subname)
		}
		r.eachCopy(rel, s.Subname, s.Subname != s.Newname, func(table *catalog.Relation, trigger *catalog.Trigger) {
			if s.Subname != s.Newname {
				claimTriggerName(table, s.Newname)
			}
			set(r, &trigger.Name, s.Newname)
		})
	}
}

func (r *replayer) renameConstraint(rel *catalog.Relation, c *catalog.Constraint, name string) {
	if index := indexNamed(rel, c.Name); index != nil && hasIndex(c.Kind) {
		r.renameIndex(rel, index, name)
		return
	}
	old := c.Name
	for _, table := range r.family(rel, c.Kind == catalog.Check && !c.NoInherit) {
		if own := constraintNamed(table.Constraints, old); own != nil {
			r.setConstraintName(table, own, name)
		}
	}
}

func (r *replayer) renameColumn(rel *catalog.Relation, column *catalog.Column, name string) {
	if other := rel.Column(name); other != nil {
		refuseDuplicate(partOf(rel, "column", name), other.CreatedAt, duplicateColumn, `column "%s" of relation "%s" already exists`, name, rel.Name.Name)
	}
	t, old := columnTarget(rel, column), column.Name
	r.following(t, func() { set(r, &column.Name, name) })
	for _, c := range rel.Constraints {
		substitute(r, c.Columns, old, name)
	}
	for _, index := range rel.Indexes {
		substitute(r, index.Columns, old, name)
		substitute(r, index.Include, old, name)
	}
	for _, trigger := range rel.Triggers {
		substitute(r, trigger.Columns, old, name)
	}
	for _, user := range r.users(t).relations {
		for _, c := range user.Constraints {
			if c.References == rel.Name {
				substitute(r, c.RefColumns, old, name)
			}
		}
	}
	r.removed(catalog.Removal{Kind: "column", Object: rel.ID, Name: rel.Name, Column: old, NewColumn: name})
}

func (r *replayer) setSchema(s *pg.AlterObjectSchemaStmt) {
	switch kind := s.ObjectType; {
	case relationKinds[kind] != "":
		if rel := r.alteredRelation(s.Relation, kind, s.MissingOk); rel != nil && rel.Name.Schema != s.Newschema {
			r.moveAll(members{relations: append(r.ownedSequences(rel, 0), rel)}, r.schema(s.Newschema).Name)
			r.did("ALTER TABLE", kindName(rel.Kind), rel.ID)
		}
	case isRoutine(kind):
		if f := r.routine(s.Object.GetObjectWithArgs(), kind); f != nil && f.Name.Schema != s.Newschema {
			r.moveFunction(f, r.newName(s.Newschema, f.Name.Name))
		}
	case isType(kind):
		if t := r.namedType(objectNames(s.Object)); t != nil && t.Name.Schema != s.Newschema {
			r.moveType(t, r.newName(s.Newschema, t.Name.Name))
		}
	case kind == pg.ObjectType_OBJECT_EXTENSION:
		if e := r.installed(s.Object.GetString_().Sval); e != nil {
			r.moveExtension(e, r.schema(s.Newschema).Name)
		}
	}
}

// moveRelation gives a relation another name or schema. It keeps its grants.
func (r *replayer) moveRelation(rel *catalog.Relation, to catalog.Name) {
	if assumed := r.Catalog.Relations[to]; assumed != nil && assumed != rel && assumed.Origin == catalog.FromElsewhere {
		r.supersede(assumed, rel)
	}
	if other := r.Catalog.Relations[to]; other != nil && to.Schema != rel.Name.Schema {
		refuseDuplicate(Subject{Class: "relation", Object: to}, other.CreatedAt, duplicateTable, `relation "%s" already exists in schema "%s"`, to.Name, to.Schema)
	}
	if r.claimRelationName(to); rel.Kind != catalog.Sequence {
		r.claimTypeName(to)
	}
	for _, index := range rel.Indexes {
		if to.Schema != rel.Name.Schema {
			r.claimRelationName(catalog.Name{Schema: to.Schema, Name: index.Name})
		}
	}
	t := relationTarget(rel)
	r.following(t, func() {
		r.unlistRelation(rel)
		set(r, &rel.Name, to)
		r.listRelation(rel)
	})
	r.respellType(t, to)
	for _, user := range r.users(t).relations {
		substitute(r, user.Parents, t.Object, to)
		for _, c := range user.Constraints {
			if c.References == t.Object {
				set(r, &c.References, to)
			}
		}
	}
	for _, publication := range r.Catalog.Publications {
		substitute(r, publication.Tables, t.Object, to)
	}
	r.removed(catalog.Removal{Kind: "relation", Object: rel.ID, Name: t.Object, NewName: to})
}

// supersede points at rel whatever used its new name too early.
func (r *replayer) supersede(assumed, rel *catalog.Relation) {
	r.unlistRelation(assumed)
	redirect := func(e *catalog.Expr, _ sqlbind.Env) {
		if e != nil && pull(r, &e.Uses, func(use catalog.Use) bool { return use.Object == assumed.ID }) {
			push(r, &e.Uses, catalog.Use{Object: rel.ID})
		}
	}
	for _, user := range r.users(relationTarget(assumed)).relations {
		eachExpr(user, redirect)
		redirect(user.Query, sqlbind.Env{})
		r.link(user.ID, rel.ID)
		if user == rel {
			pull(r, &rel.Parents, is(assumed.Name))
		}
	}
}

func (r *replayer) moveFunction(f *catalog.Function, to catalog.Name) {
	if other := r.overload(to, f); other != nil {
		refuseDuplicate(Subject{Class: "function", Object: to}, other.DefinedAt, duplicateFunction, `function %s(%s) already exists in schema "%s"`, to.Name, f.Signature(), to.Schema)
	}
	t := functionTarget(f)
	r.following(t, func() {
		r.unlistFunction(f)
		set(r, &f.Name, to)
		r.listFunction(f)
	})
	for _, rel := range r.users(t).relations {
		for _, trigger := range rel.Triggers {
			if t.isTriggerFunction && trigger.Function == t.Object {
				set(r, &trigger.Function, to)
			}
		}
	}
	for _, trigger := range r.Catalog.EventTriggers {
		if t.isTriggerFunction && trigger.Function == t.Object {
			set(r, &trigger.Function, to)
		}
	}
	r.removed(catalog.Removal{Kind: "function", Object: f.ID, Name: t.Object, Parameters: f.Inputs(), NewName: to})
}

func (r *replayer) moveType(typ *catalog.Type, to catalog.Name) {
	r.claimTypeName(to)
	t := typeTarget(typ)
	r.following(t, func() {
		r.unlistType(typ)
		set(r, &typ.Name, to)
		r.listType(typ)
	})
	r.respellType(t, to)
	r.removed(catalog.Removal{Kind: "type", Object: typ.ID, Name: t.Object, NewName: to})
}
