package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (r *replayer) drop(s *pg.DropStmt) {
	d := r.newDropper(s.Behavior == pg.DropBehavior_DROP_CASCADE)
	// Postgres finds every object before it drops any.
	var drops []func()
	for _, object := range s.Objects {
		if drop := r.dropOf(d, s, object); drop != nil {
			drops = append(drops, drop)
		}
	}
	for _, drop := range drops {
		drop()
	}
	d.finish()
}

// unfollowed are the kinds of object that expressions, columns and indexes use without replay noting it.
var unfollowed = []pg.ObjectType{
	pg.ObjectType_OBJECT_CAST, pg.ObjectType_OBJECT_COLLATION, pg.ObjectType_OBJECT_OPCLASS, pg.ObjectType_OBJECT_OPFAMILY,
	pg.ObjectType_OBJECT_TSCONFIGURATION, pg.ObjectType_OBJECT_TSDICTIONARY,
}

// dropOf finds one object of a DROP. It returns nil if there is nothing to drop.
func (r *replayer) dropOf(d *dropper, s *pg.DropStmt, object *pg.Node) func() {
	names := objectNames(object)
	switch kind := s.RemoveType; {
	case relationKinds[kind] != "":
		if rel := r.droppedRelation(rangeVar(names), s); rel != nil {
			return func() { d.relation(rel) }
		}
	case kind == pg.ObjectType_OBJECT_INDEX:
		if rel, index := r.droppedIndex(rangeVar(names), s.MissingOk); index != nil {
			return func() { d.index(rel, index) }
		}
	case isRoutine(kind):
		if s.MissingOk && r.findFunction(object.GetObjectWithArgs()) == nil {
			return nil
		}
		if f := r.routine(object.GetObjectWithArgs(), kind); f != nil {
			r.requireOwnObject(functionTarget(f), f.Extension)
			return func() { d.function(f) }
		}
	case isType(kind):
		if t := r.findType(names); t != nil {
			r.requireOwnObject(typeTarget(t), t.Extension)
			return func() { d.userType(t) }
		} else if !s.MissingOk {
			r.namedType(names)
		}
	case kind == pg.ObjectType_OBJECT_POLICY, kind == pg.ObjectType_OBJECT_TRIGGER:
		r.dropPart(s, names)
	case kind == pg.ObjectType_OBJECT_OPERATOR && d.cascade:
		_, symbol := sqlast.SplitName(object.GetObjectWithArgs().GetObjname())
		r.doubtOperator(symbol)
	case slices.Contains(unfollowed, kind) && d.cascade:
		r.gap(r.at, "what this statement drops by CASCADE is not followed")
	default:
		return r.dropOfGlobal(d, s, object.GetString_().GetSval())
	}
	return nil
}

func (r *replayer) dropOfGlobal(d *dropper, s *pg.DropStmt, name string) func() {
	c := r.Catalog
	switch s.RemoveType {
	case pg.ObjectType_OBJECT_SCHEMA:
		if !s.MissingOk || c.Schemas[name] != nil {
			schema := r.schema(name)
			return func() { d.schema(schema) }
		}
	case pg.ObjectType_OBJECT_EXTENSION:
		if (!s.MissingOk || c.Extensions[name] != nil) && r.installed(name) != nil {
			return func() { d.extension(name) }
		}
	case pg.ObjectType_OBJECT_EVENT_TRIGGER:
		if s.MissingOk || r.eventTrigger(name) != nil {
			erase(r, c.EventTriggers, name)
		}
	case pg.ObjectType_OBJECT_PUBLICATION:
		if s.MissingOk || r.publication(name) != nil {
			erase(r, c.Publications, name)
		}
	case pg.ObjectType_OBJECT_FOREIGN_SERVER:
		if d.cascade {
			return func() {
				d.members(members{relations: oldestFirst(r.relations, func(rel *catalog.Relation) bool { return rel.Server == name })})
			}
		}
	}
	return nil
}

func (r *replayer) requireOwnObject(t target, extension string) {
	if extension != "" {
		refuse(t.Subject, dependentObjectsExist, "cannot drop %s because extension %s requires it", r.describe(t), extension)
	}
}

func (r *replayer) droppedRelation(name *pg.RangeVar, s *pg.DropStmt) *catalog.Relation {
	rel := r.findRelation(name)
	if rel != nil {
		requireKind(rel, relationKinds[s.RemoveType])
		r.requireOwnObject(relationTarget(rel), rel.Extension)
		if table := r.relations[rel.OwnedBy.Object]; table != nil {
			if column := columnNumbered(table, rel.OwnedBy.Column); column.Identity != "" {
				refuse(Subject{Class: "relation", Object: rel.Name}, dependentObjectsExist, "cannot drop sequence %s because %s requires it", rel.Name.Name, r.describe(columnTarget(table, column)))
			}
		}
	} else if !s.MissingOk {
		r.missingRelation(name, kindName(relationKinds[s.RemoveType]))
	}
	return rel
}

func (r *replayer) droppedIndex(name *pg.RangeVar, ifExists bool) (*catalog.Relation, *catalog.Index) {
	rel, index := r.findIndex(name)
	switch {
	case index == nil && !ifExists:
		r.missingIndex(name)
	case index == nil:
	case constraintOf(rel, index) != nil:
		refuse(partOf(rel, "index", index.Name), dependentObjectsExist, "cannot drop index %s because constraint %[1]s on table %s requires it", index.Name, rel.Name.Name)
	case index.Parent != 0:
		parent := find(r.Catalog.Relations[rel.Parents[0]].Indexes, func(parent *catalog.Index) bool { return parent.ID == index.Parent })
		refuse(partOf(rel, "index", index.Name), dependentObjectsExist, "cannot drop index %s because index %s requires it", index.Name, parent.Name)
	}
	return rel, index
}

// dropPart drops a policy or a trigger. IF EXISTS covers the table too.
func (r *replayer) dropPart(s *pg.DropStmt, names []*pg.Node) {
	if s.MissingOk && r.findRelation(rangeVar(names[:len(names)-1])) == nil {
		return
	}
	if rel, name := r.partName(names); s.RemoveType == pg.ObjectType_OBJECT_POLICY {
		r.dropPolicy(rel, name, s.MissingOk)
	} else {
		r.dropTrigger(rel, name, s.MissingOk)
	}
}
