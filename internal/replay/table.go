package replay

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// addRelation enters an empty relation under a name that is free.
func (r *replayer) addRelation(name catalog.Name, kind catalog.RelationKind) *catalog.Relation {
	class := tables
	if kind == catalog.Sequence {
		class = sequences
	}
	rel := &catalog.Relation{
		ID: r.newID(), Name: name, Kind: kind, Origin: r.origin, Extension: r.extension,
		Owner: r.current.role, CreatedAt: r.at, ACL: r.initialACL(class, name.Schema, r.current.role),
	}
	r.listRelation(rel)
	return rel
}

// createRelation returns a new relation, or nil if IF NOT EXISTS finds one.
func (r *replayer) createRelation(v *pg.RangeVar, kind catalog.RelationKind, ifNotExists bool) *catalog.Relation {
	name := r.newRelationName(v)
	if old := r.Catalog.Relations[name]; old != nil && old.Origin == catalog.FromElsewhere {
		return r.adopt(old, kind, ifNotExists)
	}
	if ifNotExists && r.relationNameTaken(name) {
		return nil
	}
	r.claimRelationName(name)
	if kind != catalog.Sequence {
		r.claimTypeName(name)
	}
	return r.addRelation(name, kind)
}

// adopt takes a late definition for a relation that had been assumed, and keeps
// what was done to it. After IF NOT EXISTS the real one may still be another.
func (r *replayer) adopt(rel *catalog.Relation, kind catalog.RelationKind, ifNotExists bool) *catalog.Relation {
	for _, c := range rel.Columns {
		set(r, &c.Assumed, true)
	}
	r.unlistRelation(rel)
	set(r, &rel.Constraints, nil)
	set(r, &rel.Indexes, nil)
	r.listRelation(rel)
	set(r, &rel.Kind, kind)
	if !ifNotExists {
		set(r, &rel.Origin, r.origin)
		set(r, &rel.ColumnsPartial, false)
		set(r, &rel.CreatedAt, r.at)
	}
	return rel
}

// createTable makes a foreign table if it is given a server.
func (r *replayer) createTable(s *pg.CreateStmt, server string) {
	kind, tag, objectType := catalog.Table, "CREATE TABLE", "table"
	if server != "" {
		kind, tag, objectType = catalog.ForeignTable, "CREATE FOREIGN TABLE", "foreign table"
	} else if s.Partspec != nil {
		kind = catalog.PartitionedTable
	}
	r.qualifyModels(s)
	rel := r.createRelation(s.Relation, kind, s.IfNotExists)
	if rel == nil {
		return
	}
	rel.Server, rel.IsPartition = server, s.Partbound != nil
	r.dropAtCommit(rel, s.Oncommit)
	parents := r.inheritAll(rel, s.InhRelations)
	if s.OfTypename != nil {
		for _, attribute := range r.setTypeOf(rel, s.OfTypename).Attributes {
			r.copyColumn(rel, attribute)
		}
	}

	var constraints []tableConstraint
	var likes []func()
	for _, element := range s.TableElts {
		switch e := sqlast.Unwrap(element).(type) {
		case *pg.ColumnDef:
			r.declareColumn(rel, e)
			constraints = append(constraints, r.columnConstraints(e)...)
		case *pg.Constraint:
			constraints = append(constraints, tableConstraint{Constraint: e})
		case *pg.TableLikeClause:
			likes = append(likes, r.like(rel, e))
		}
	}
	for _, parent := range parents {
		r.inheritParts(rel, parent)
	}
	r.addConstraints(rel, constraints, true)
	for _, finish := range likes {
		finish()
	}
	r.did(tag, objectType, rel.ID)
}

// qualifyModels resolves the tables that a new one is made from, before it can hide one of them.
func (r *replayer) qualifyModels(s *pg.CreateStmt) {
	for _, node := range slices.Concat(s.InhRelations, s.TableElts) {
		if name := cmp.Or(node.GetRangeVar(), node.GetTableLikeClause().GetRelation()); name != nil {
			if model := r.findRelation(name); model != nil {
				name.Schemaname = model.Name.Schema
			}
		}
	}
}

func (r *replayer) dropAtCommit(rel *catalog.Relation, action pg.OnCommitAction) {
	if action == pg.OnCommitAction_ONCOMMIT_DROP {
		r.dropOnCommit = append(r.dropOnCommit, rel)
	}
}

// The bits of TableLikeClause.Options.
const (
	likeComments    = 1 << 0
	likeConstraints = 1 << 2
	likeDefaults    = 1 << 3
	likeGenerated   = 1 << 4
	likeIdentity    = 1 << 5
	likeIndexes     = 1 << 6
)

// like copies the columns of a table. The function that it returns copies the
// rest, which Postgres does last. Policies, grants and foreign keys are never copied.
func (r *replayer) like(rel *catalog.Relation, clause *pg.TableLikeClause) (finish func()) {
	if t := r.findType(dotted(clause.Relation)); t != nil {
		for _, attribute := range t.Attributes {
			r.copyColumn(rel, attribute)
		}
		return func() {}
	}
	model := r.relation(clause.Relation)
	if model == rel {
		refuse(Subject{Class: "relation", Object: rel.Name}, undefinedTable, `relation "%s" does not exist`, rel.Name.Name)
	}
	includes := func(option uint32) bool { return clause.Options&option != 0 }
	rel.ColumnsPartial = rel.ColumnsPartial || model.ColumnsPartial
	for _, original := range model.Columns {
		column := r.copyColumn(rel, original)
		if includes(likeComments) {
			column.Comment = original.Comment
		}
		if includes(likeIdentity) && original.Identity != "" {
			r.addIdentity(rel, column, original.Identity, nil)
		}
	}
	return func() { r.likeRest(rel, model, includes) }
}

func (r *replayer) likeRest(rel, model *catalog.Relation, includes func(uint32) bool) {
	for _, original := range model.Columns {
		if includes(likeDefaults) && original.Default != nil {
			rel.Column(original.Name).Default = r.copyExpr(original.Default, model, rel)
		}
		if includes(likeGenerated) && original.Generated != nil {
			rel.Column(original.Name).Generated = r.copyExpr(original.Generated, model, rel)
		}
	}
	for _, c := range model.Constraints {
		if includes(likeConstraints) && c.Kind == catalog.Check {
			r.enterConstraint(rel, r.copyConstraint(c, model, rel))
		}
	}
	if includes(likeIndexes) {
		for _, index := range model.Indexes {
			r.copyIndex(index, model, rel)
		}
	}
}

// importForeignSchema knows the tables only if the statement lists them.
func (r *replayer) importForeignSchema(s *pg.ImportForeignSchemaStmt) {
	if s.ListType != pg.ImportForeignSchemaType_FDW_IMPORT_SCHEMA_LIMIT_TO {
		r.gap(r.at, "the tables that a foreign server provides to schema "+s.LocalSchema+" are not known")
		return
	}
	for _, node := range s.TableList {
		name := &pg.RangeVar{Schemaname: s.LocalSchema, Relname: node.GetRangeVar().Relname}
		rel := r.createRelation(name, catalog.ForeignTable, false)
		rel.Server, rel.ColumnsPartial = s.ServerName, true
	}
}

// createRule leaves a gap, because a rule's actions run with the rights of the table's owner.
func (r *replayer) createRule(s *pg.RuleStmt) {
	if rel := r.relation(s.Relation); s.Event == pg.CmdType_CMD_SELECT && len(s.Actions) == 1 {
		r.skipped(r.text, r.at, "a rule that redefines "+rel.Name.String()+" as a view is not replayed")
	} else if slices.ContainsFunc(s.Actions, func(action *pg.Node) bool { return action.GetNotifyStmt() == nil }) {
		r.gap(r.at, "what rule "+s.Rulename+" does on "+rel.Name.String()+" is not analysed")
	}
}
