package replay

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

func (r *replayer) createComposite(s *pg.CompositeTypeStmt) {
	name := r.newRelationName(s.Typevar)
	r.claimTypeName(name)
	r.claimRelationName(name)
	t := r.addType(name, "composite")
	for _, node := range s.Coldeflist {
		r.addAttribute(t, node.GetColumnDef())
	}
}

func attributeNamed(t *catalog.Type, name string) *catalog.Column {
	return find(t.Attributes, func(c *catalog.Column) bool { return c.Name == name })
}

func (r *replayer) addAttribute(t *catalog.Type, def *pg.ColumnDef) {
	if old := attributeNamed(t, def.Colname); old != nil {
		refuseDuplicate(partOfType(t, "column", old.Name), old.CreatedAt, duplicateColumn, `column "%s" of relation "%s" already exists`, old.Name, t.Name.Name)
	}
	attribute := &catalog.Column{Number: 1, Name: def.Colname, Type: r.typeOf(t.ID, def.TypeName, true), CreatedAt: r.at}
	if n := len(t.Attributes); n > 0 {
		attribute.Number = t.Attributes[n-1].Number + 1
	}
	push(r, &t.Attributes, attribute)
}

func (r *replayer) alterComposite(s *pg.AlterTableStmt) {
	t := r.namedType(dotted(s.Relation))
	if t == nil {
		return
	}
	for _, node := range s.Cmds {
		cmd := node.GetAlterTableCmd()
		r.alterAttribute(t, cmd)
		for _, table := range r.typedTables(t, cmd.Behavior) {
			switch cmd.Subtype {
			case pg.AlterTableType_AT_AddColumn:
				r.addColumn(table, cmd)
			case pg.AlterTableType_AT_DropColumn:
				r.dropColumn(table, cmd, true)
			default:
				r.alterRelation(table, cmd, extent{}, true)
			}
		}
	}
}

func (r *replayer) alterAttribute(t *catalog.Type, cmd *pg.AlterTableCmd) {
	switch attribute := attributeNamed(t, cmd.Name); {
	case cmd.Subtype == pg.AlterTableType_AT_AddColumn:
		r.addAttribute(t, cmd.Def.GetColumnDef())
	case attribute == nil:
		if !cmd.MissingOk {
			r.missing(partOfType(t, "column", cmd.Name), undefinedColumn, `column "%s" of relation "%s" does not exist`, cmd.Name, t.Name.Name)
		}
	case cmd.Subtype == pg.AlterTableType_AT_DropColumn:
		pull(r, &t.Attributes, is(attribute))
	case cmd.Subtype == pg.AlterTableType_AT_AlterColumnType:
		set(r, &attribute.Type, r.typeOf(t.ID, cmd.Def.GetColumnDef().TypeName, true))
	}
}

func (r *replayer) renameAttribute(s *pg.RenameStmt) {
	t := r.namedType(dotted(s.Relation))
	if t == nil || attributeNamed(t, s.Subname) == nil {
		return
	}
	set(r, &attributeNamed(t, s.Subname).Name, s.Newname)
	for _, typed := range r.typedTables(t, s.Behavior) {
		for _, table := range r.family(typed, true) {
			r.renameColumn(table, r.column(table, s.Subname), s.Newname)
		}
	}
}

// setTypeOf makes rel a typed table. The type that it returns is empty if it is not known.
func (r *replayer) setTypeOf(rel *catalog.Relation, name *pg.TypeName) *catalog.Type {
	t := r.namedType(name.Names)
	if t == nil {
		set(r, &rel.ColumnsPartial, true)
		return &catalog.Type{}
	}
	put(r, r.TypeOf, rel.ID, t.ID)
	r.link(rel.ID, t.ID)
	return t
}

// typedTables lists the tables that change with a type, which takes CASCADE.
func (r *replayer) typedTables(t *catalog.Type, behavior pg.DropBehavior) []*catalog.Relation {
	typed := lists.Filter(r.users(typeTarget(t)).relations, func(rel *catalog.Relation) bool { return r.TypeOf[rel.ID] == t.ID })
	if typed != nil && behavior != pg.DropBehavior_DROP_CASCADE {
		refuse(Subject{Class: "type", Object: t.Name}, dependentObjectsExist, `cannot alter type "%s" because it is the type of a typed table`, t.Name.Name)
	}
	return typed
}
