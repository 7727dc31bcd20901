package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

// maxColumns is Postgres's limit, which dropped columns count towards.
const maxColumns = 1600

func (r *replayer) appendColumn(rel *catalog.Relation, column *catalog.Column) *catalog.Column {
	if rel.LastColumn >= maxColumns {
		refuse(Subject{Class: "relation", Object: rel.Name}, tooManyColumns, "tables can have at most %d columns", maxColumns)
	}
	set(r, &rel.LastColumn, rel.LastColumn+1)
	column.Number, column.CreatedAt = rel.LastColumn, r.at
	push(r, &rel.Columns, column)
	r.linkType(rel.ID, column.Type)
	return column
}

// newColumn adds a column, or merges it with one that is inherited or was only assumed.
func (r *replayer) newColumn(rel *catalog.Relation, name, typ string) *catalog.Column {
	column := rel.Column(name)
	switch {
	case column == nil:
		return r.appendColumn(rel, &catalog.Column{Name: name, Type: typ})
	case column.Assumed:
		set(r, column, catalog.Column{Number: column.Number, Name: name, Type: typ, ACL: column.ACL, CreatedAt: r.at})
	case column.Inherited:
		set(r, &column.Inherited, false)
	default:
		refuse(partOf(rel, "column", name), duplicateColumn, `column "%s" specified more than once`, name)
	}
	return column
}

func (r *replayer) copyColumn(rel *catalog.Relation, original *catalog.Column) *catalog.Column {
	column := r.newColumn(rel, original.Name, original.Type)
	column.NotNull = column.NotNull || original.NotNull
	return column
}

var serialTypes = map[string]string{
	"smallserial": "smallint", "serial2": "smallint", "serial": "integer", "serial4": "integer", "bigserial": "bigint", "serial8": "bigint",
}

// declareColumn adds a column without its constraints, which may name later columns.
func (r *replayer) declareColumn(rel *catalog.Relation, def *pg.ColumnDef) *catalog.Column {
	if def.TypeName == nil { // it only adds constraints to a column of a parent or a type
		return r.column(rel, def.Colname)
	}
	schema, name := sqlast.SplitName(def.TypeName.Names)
	if serialTypes[name] == "" || schema != "" && schema != "pg_catalog" {
		return r.newColumn(rel, def.Colname, r.typeOf(rel.ID, def.TypeName, true))
	}
	column := r.newColumn(rel, def.Colname, serialTypes[name])
	sequence := r.addOwnedSequence(rel, column, nil)
	sql := "nextval(" + sqlast.QuoteLiteral(sqlast.Quoted(sequence.Name)) + "::regclass)"
	column.NotNull = true
	column.Default = &catalog.Expr{Text: sql, SQL: sql, Uses: []catalog.Use{{Object: sequence.ID}}, SetAt: r.at}
	r.link(rel.ID, sequence.ID)
	return column
}

// columnConstraints lists what follows a column's type, with DEFERRABLE folded into its constraint.
func (r *replayer) columnConstraints(def *pg.ColumnDef) []tableConstraint {
	var all []tableConstraint
	for i, node := range def.Constraints {
		c := tableConstraint{Constraint: node.GetConstraint(), column: def.Colname, end: len(r.text)}
		if i+1 < len(def.Constraints) {
			c.end = int(def.Constraints[i+1].GetConstraint().Location)
		}
		c.deferrable = c.Deferrable
		if len(all) > 0 && (c.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRABLE || c.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRED) {
			all[len(all)-1].deferrable = true
		} else {
			all = append(all, c)
		}
	}
	return all
}

// describeColumn applies the clauses that look like constraints but belong to the column.
func (r *replayer) describeColumn(rel *catalog.Relation, c tableConstraint) {
	switch c.Contype {
	case pg.ConstrType_CONSTR_NOTNULL:
		set(r, &r.column(rel, c.column).NotNull, true)
	case pg.ConstrType_CONSTR_DEFAULT:
		start := sqlast.After(r.text, int(c.Location), "default")
		end := sqlast.ExprEnd(r.text[:max(start, c.end)], start, "collate")
		r.setDefault(rel, r.column(rel, c.column), c.RawExpr, extent{start, end})
	case pg.ConstrType_CONSTR_GENERATED:
		set(r, &r.column(rel, c.column).Generated, r.storeIn(rel, c.RawExpr, r.bracketedAfter(int(c.Location), "as")))
	case pg.ConstrType_CONSTR_IDENTITY:
		r.addIdentity(rel, r.column(rel, c.column), identityKind(c.GeneratedWhen), c.Options)
	}
}

func (r *replayer) setDefault(rel *catalog.Relation, column *catalog.Column, expr *pg.Node, where extent) {
	if contains[*pg.SubLink](expr) {
		refuse(partOf(rel, "column", column.Name), featureNotSupported, "cannot use subquery in DEFAULT expression")
	}
	if contains[*pg.ColumnRef](expr) {
		refuse(partOf(rel, "column", column.Name), featureNotSupported, "cannot use column reference in DEFAULT expression")
	}
	if sqlast.Uncast(expr).GetAConst().GetIsnull() {
		expr = nil // Postgres stores no default for it
	}
	set(r, &column.Default, r.store(rel.ID, expr, where, sqlbind.Env{Type: column.Type}))
}

func identityKind(code string) string {
	if code == "a" {
		return "always"
	}
	return "by default"
}

func (r *replayer) addIdentity(rel *catalog.Relation, column *catalog.Column, kind string, options []*pg.Node) {
	if column.Identity != "" {
		refuse(partOf(rel, "column", column.Name), notInPrerequisiteState, `column "%s" of relation "%s" is already an identity column`, column.Name, rel.Name.Name)
	}
	set(r, &column.Identity, kind)
	set(r, &column.NotNull, true)
	r.addOwnedSequence(rel, column, sqlast.Option(options, "sequence_name").GetArg().GetList().GetItems())
}

func (r *replayer) addColumn(rel *catalog.Relation, cmd *pg.AlterTableCmd) (constraints []tableConstraint) {
	def := cmd.Def.GetColumnDef()
	if old := rel.Column(def.Colname); old != nil && !old.Assumed {
		if cmd.MissingOk {
			return nil
		}
		refuseDuplicate(partOf(rel, "column", old.Name), old.CreatedAt, duplicateColumn, `column "%s" of relation "%s" already exists`, old.Name, rel.Name.Name)
	}
	if rel.IsPartition {
		refuse(partOf(rel, "column", def.Colname), wrongObjectType, "cannot add column to a partition")
	}
	column := r.declareColumn(rel, def)
	constraints = r.columnConstraints(def)
	for _, c := range constraints {
		r.describeColumn(rel, c)
	}
	r.passColumnDown(rel, column)
	return slices.DeleteFunc(constraints, tableConstraint.describesColumn)
}

// alterColumn applies a change to one column of one table. where is the command's text.
func (r *replayer) alterColumn(rel *catalog.Relation, cmd *pg.AlterTableCmd, where extent) {
	column := r.column(rel, cmd.Name)
	subject := partOf(rel, "column", column.Name)
	switch cmd.Subtype {
	case pg.AlterTableType_AT_ColumnDefault:
		if column.Identity != "" {
			refuse(subject, syntaxError, `column "%s" of relation "%s" is an identity column`, column.Name, rel.Name.Name)
		}
		r.setDefault(rel, column, cmd.Def, r.exprAfter(where.start, "default"))
	case pg.AlterTableType_AT_SetNotNull:
		set(r, &column.NotNull, true)
	case pg.AlterTableType_AT_DropNotNull:
		if key := primaryKey(rel); key != nil && slices.Contains(key.Columns, column.Name) {
			refuse(subject, invalidTableDefinition, `column "%s" is in a primary key`, column.Name)
		}
		set(r, &column.NotNull, false)
	case pg.AlterTableType_AT_SetExpression:
		set(r, &column.Generated, r.storeIn(rel, cmd.Def, r.bracketedAfter(where.start, "as")))
	case pg.AlterTableType_AT_DropExpression:
		set(r, &column.Generated, nil)
	case pg.AlterTableType_AT_AlterColumnType:
		r.refuseTypeChange(rel, column)
		set(r, &column.Type, r.typeOf(rel.ID, cmd.Def.GetColumnDef().TypeName, true))
	}
}

// refuseTypeChange stops at the dependents that Postgres cannot rebuild.
func (r *replayer) refuseTypeChange(rel *catalog.Relation, column *catalog.Column) {
	reasons := map[string]string{
		"policy": "in a policy definition", "trigger": "in a trigger definition", "view": "by a view or rule",
		"function": "by a function or procedure", "column": "by a generated column",
	}
	for _, d := range r.dependents(columnTarget(rel, column)) {
		if reason := reasons[d.class]; reason != "" {
			refuse(partOf(rel, "column", column.Name), featureNotSupported, "cannot alter type of a column used %s", reason)
		}
	}
}

func (r *replayer) alterIdentity(rel *catalog.Relation, cmd *pg.AlterTableCmd) {
	column := r.column(rel, cmd.Name)
	if c := cmd.Def.GetConstraint(); c != nil {
		r.addIdentity(rel, column, identityKind(c.GeneratedWhen), c.Options)
		return
	}
	if column.Identity == "" && !column.Assumed && !cmd.MissingOk {
		refuse(partOf(rel, "column", column.Name), notInPrerequisiteState, `column "%s" of relation "%s" is not an identity column`, column.Name, rel.Name.Name)
	}
	if option := sqlast.Option(cmd.Def.GetList().GetItems(), "generated"); option != nil {
		set(r, &column.Identity, identityKind(string(option.Arg.GetInteger().GetIval())))
	}
	if cmd.Subtype == pg.AlterTableType_AT_DropIdentity && column.Identity != "" {
		set(r, &column.Identity, "")
		d := r.newDropper(true)
		d.ownedSequences(rel, column.Number)
		d.finish()
	}
}

func (r *replayer) dropColumn(rel *catalog.Relation, cmd *pg.AlterTableCmd, recurse bool) {
	column := rel.Column(cmd.Name)
	if column == nil {
		if !cmd.MissingOk {
			r.missingColumn(rel, cmd.Name)
		}
		return
	}
	if r.inheritsColumn(rel, column.Name) {
		refuse(partOf(rel, "column", column.Name), invalidTableDefinition, `cannot drop inherited column "%s"`, column.Name)
	}
	d := r.newDropper(cmd.Behavior == pg.DropBehavior_DROP_CASCADE)
	d.columnTree(rel, column, recurse)
	d.finish()
}
