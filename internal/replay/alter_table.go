package replay

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var relationKinds = map[pg.ObjectType]catalog.RelationKind{
	pg.ObjectType_OBJECT_TABLE:         catalog.Table,
	pg.ObjectType_OBJECT_VIEW:          catalog.View,
	pg.ObjectType_OBJECT_MATVIEW:       catalog.MaterializedView,
	pg.ObjectType_OBJECT_FOREIGN_TABLE: catalog.ForeignTable,
	pg.ObjectType_OBJECT_SEQUENCE:      catalog.Sequence,
}

// kindName is what Postgres's messages call a kind of relation.
func kindName(kind catalog.RelationKind) string {
	switch kind {
	case catalog.PartitionedTable:
		return "table"
	case catalog.MaterializedView:
		return "materialized view"
	case catalog.ForeignTable:
		return "foreign table"
	}
	return string(kind)
}

func requireKind(rel *catalog.Relation, kind catalog.RelationKind) {
	if kindName(rel.Kind) != kindName(kind) && !isAssumed(rel) {
		refuse(Subject{Class: "relation", Object: rel.Name}, wrongObjectType, `"%s" is not a %s`, rel.Name.Name, kindName(kind))
	}
}

// alteredRelation resolves the target of an ALTER, or returns nil if IF EXISTS
// finds none. ALTER TABLE, unlike the others, takes any kind.
func (r *replayer) alteredRelation(v *pg.RangeVar, objectType pg.ObjectType, ifExists bool) *catalog.Relation {
	if ifExists && r.findRelation(v) == nil {
		return nil
	}
	kind := cmp.Or(relationKinds[objectType], catalog.Table)
	rel := r.relationOfKind(v, kind)
	if kind != catalog.Table {
		requireKind(rel, kind)
	}
	return rel
}

// pass orders the commands of one ALTER TABLE as Postgres does, whatever their order in the text.
func pass(cmd *pg.AlterTableCmd) int {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_DropConstraint, pg.AlterTableType_AT_DropNotNull,
		pg.AlterTableType_AT_DropIdentity, pg.AlterTableType_AT_DropExpression:
		return 0
	case pg.AlterTableType_AT_ColumnDefault:
		if cmd.Def == nil {
			return 0
		}
	case pg.AlterTableType_AT_AlterColumnType:
		return 1
	case pg.AlterTableType_AT_AddColumn:
		return 2
	case pg.AlterTableType_AT_AddConstraint:
		return constraintPass
	}
	return constraintPass + 1
}

const constraintPass = 3

func (r *replayer) alterTable(s *pg.AlterTableStmt) {
	if s.Objtype == pg.ObjectType_OBJECT_TYPE {
		r.alterComposite(s)
		return
	}
	if table, index := r.findIndex(s.Relation); index != nil || s.Objtype == pg.ObjectType_OBJECT_INDEX {
		r.alterIndex(table, index, s)
		return
	}
	rel := r.alteredRelation(s.Relation, s.Objtype, s.MissingOk)
	if rel == nil {
		return
	}
	_, afterName := sqlast.DottedName(r.text, int(s.Relation.Location))
	extents := r.listAt(afterName)
	var constraints []tableConstraint
	for current := range constraintPass + 2 {
		for i, node := range s.Cmds {
			switch cmd := node.GetAlterTableCmd(); {
			case pass(cmd) != current:
			case cmd.Subtype == pg.AlterTableType_AT_AddColumn:
				requireTable(rel, "ADD COLUMN", catalog.ForeignTable)
				constraints = append(constraints, r.addColumn(rel, cmd)...)
			case current == constraintPass:
				requireTable(rel, "ADD CONSTRAINT", catalog.ForeignTable)
				constraints = append(constraints, tableConstraint{Constraint: cmd.Def.GetConstraint(), only: !s.Relation.Inh})
			default:
				r.alterRelation(rel, cmd, extents[min(i, len(extents)-1)], s.Relation.Inh)
			}
		}
		if current == constraintPass {
			r.addConstraints(rel, constraints, false)
		}
	}
	r.did("ALTER "+strings.ToUpper(kindName(relationKinds[s.Objtype])), kindName(rel.Kind), rel.ID)
}

func requireTable(rel *catalog.Relation, action string, also ...catalog.RelationKind) {
	if !rel.IsTable() && !slices.Contains(also, rel.Kind) && !isAssumed(rel) {
		refuse(Subject{Class: "relation", Object: rel.Name}, wrongObjectType, `ALTER action %s cannot be performed on relation "%s"`, action, rel.Name.Name)
	}
}

// alterRelation applies one command. recurse is false after ONLY.
func (r *replayer) alterRelation(rel *catalog.Relation, cmd *pg.AlterTableCmd, where extent, recurse bool) {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_EnableRowSecurity:
		r.setRLS(rel, true, "ENABLE ROW SECURITY")
	case pg.AlterTableType_AT_DisableRowSecurity:
		r.setRLS(rel, false, "DISABLE ROW SECURITY")
	case pg.AlterTableType_AT_ForceRowSecurity, pg.AlterTableType_AT_NoForceRowSecurity:
		requireTable(rel, "FORCE ROW SECURITY")
		set(r, &rel.RLSForced, cmd.Subtype == pg.AlterTableType_AT_ForceRowSecurity)
	case pg.AlterTableType_AT_ChangeOwner:
		r.setRelationOwner(rel, r.roleName(cmd.Newowner))
	case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
		r.setViewOptions(rel, cmd.Def.GetList().GetItems(), cmd.Subtype == pg.AlterTableType_AT_ResetRelOptions)
	case pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull,
		pg.AlterTableType_AT_SetExpression, pg.AlterTableType_AT_DropExpression, pg.AlterTableType_AT_AlterColumnType:
		for _, table := range r.family(rel, recurse) {
			r.alterColumn(table, cmd, where)
		}
	case pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity:
		r.alterIdentity(rel, cmd)
	case pg.AlterTableType_AT_DropColumn:
		requireTable(rel, "DROP COLUMN", catalog.ForeignTable)
		r.dropColumn(rel, cmd, recurse)
	case pg.AlterTableType_AT_DropConstraint:
		r.dropConstraint(rel, cmd, recurse)
	case pg.AlterTableType_AT_AlterConstraint:
		if c := r.constraint(rel, cmd.Def.GetConstraint().Conname); c != nil {
			set(r, &c.Deferrable, cmd.Def.GetConstraint().Deferrable)
		}
	case pg.AlterTableType_AT_ValidateConstraint:
		r.constraint(rel, cmd.Name)
	case pg.AlterTableType_AT_EnableTrig, pg.AlterTableType_AT_EnableAlwaysTrig, pg.AlterTableType_AT_EnableTrigAll, pg.AlterTableType_AT_EnableTrigUser:
		r.switchTriggers(rel, cmd.Name, false, recurse)
	case pg.AlterTableType_AT_DisableTrig, pg.AlterTableType_AT_EnableReplicaTrig, pg.AlterTableType_AT_DisableTrigAll, pg.AlterTableType_AT_DisableTrigUser:
		r.switchTriggers(rel, cmd.Name, true, recurse)
	case pg.AlterTableType_AT_AddOf:
		r.setTypeOf(rel, cmd.Def.GetTypeName())
	case pg.AlterTableType_AT_DropOf:
		erase(r, r.TypeOf, rel.ID)
	case pg.AlterTableType_AT_AddInherit:
		r.attach(rel, r.relation(cmd.Def.GetRangeVar()), false)
	case pg.AlterTableType_AT_DropInherit:
		r.detach(rel, r.relation(cmd.Def.GetRangeVar()))
	case pg.AlterTableType_AT_AttachPartition:
		r.attach(r.relation(cmd.Def.GetPartitionCmd().Name), rel, true)
	case pg.AlterTableType_AT_DetachPartition:
		r.detach(r.relation(cmd.Def.GetPartitionCmd().Name), rel)
	}
}

func (r *replayer) setRLS(rel *catalog.Relation, on bool, action string) {
	requireTable(rel, action)
	set(r, &rel.RLS, on)
	set(r, &rel.RLSSetAt, r.at)
}
