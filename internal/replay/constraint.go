package replay

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A tableConstraint is a constraint as it was written, on a table or on a column.
type tableConstraint struct {
	*pg.Constraint
	column     string
	end        int // where the column's next constraint starts
	deferrable bool
	only       bool // it was added to ONLY the table
}

var constraintKinds = map[pg.ConstrType]catalog.ConstraintKind{
	pg.ConstrType_CONSTR_PRIMARY:   catalog.PrimaryKey,
	pg.ConstrType_CONSTR_UNIQUE:    catalog.Unique,
	pg.ConstrType_CONSTR_EXCLUSION: catalog.Exclusion,
	pg.ConstrType_CONSTR_CHECK:     catalog.Check,
	pg.ConstrType_CONSTR_FOREIGN:   catalog.ForeignKey,
}

func (c tableConstraint) kind() catalog.ConstraintKind { return constraintKinds[c.Contype] }

func (c tableConstraint) describesColumn() bool { return c.kind() == "" }

func (c tableConstraint) columns() []string {
	if c.column != "" {
		return []string{c.column}
	}
	return sqlast.Strings(append(c.Keys, c.FkAttrs...))
}

func (c tableConstraint) entry() *catalog.Constraint {
	return &catalog.Constraint{Name: c.Conname, Kind: c.kind(), Columns: c.columns(), Deferrable: c.deferrable || c.Deferrable}
}

func hasIndex(kind catalog.ConstraintKind) bool {
	return kind == catalog.PrimaryKey || kind == catalog.Unique || kind == catalog.Exclusion
}

func constraintNamed(constraints []*catalog.Constraint, name string) *catalog.Constraint {
	return find(constraints, func(c *catalog.Constraint) bool { return c.Name == name })
}

func primaryKey(rel *catalog.Relation) *catalog.Constraint {
	return find(rel.Constraints, func(c *catalog.Constraint) bool { return c.Kind == catalog.PrimaryKey })
}

// constraint returns a constraint that a statement needs, or nil.
func (r *replayer) constraint(rel *catalog.Relation, name string) *catalog.Constraint {
	c := constraintNamed(rel.Constraints, name)
	if c == nil && !isAssumed(rel) {
		r.missing(partOf(rel, "constraint", name), undefinedObject, `constraint "%s" of relation "%s" does not exist`, name, rel.Name.Name)
	}
	return c
}

// addConstraints keeps Postgres's order, which decides who gets which name.
func (r *replayer) addConstraints(rel *catalog.Relation, all []tableConstraint, creating bool) {
	var keys []tableConstraint
	for _, c := range all {
		switch {
		case c.describesColumn():
			r.describeColumn(rel, c)
		case c.kind() == catalog.Check:
			r.addCheck(rel, c)
		case hasIndex(c.kind()):
			keys = append(keys, c)
		}
	}
	if creating || !slices.ContainsFunc(keys, func(c tableConstraint) bool { return c.column == "" }) {
		keys = distinctKeys(keys)
	}
	for _, c := range keys {
		r.addKey(rel, c)
	}
	for _, c := range all {
		if c.kind() == catalog.ForeignKey {
			r.addForeignKey(rel, c)
		}
	}
}

// distinctKeys puts the primary key first and drops a key that repeats another,
// which takes its name if it has none.
func distinctKeys(keys []tableConstraint) []tableConstraint {
	isUnique := func(c tableConstraint) bool { return c.kind() != catalog.PrimaryKey }
	keys = append(without(keys, isUnique), without(keys, func(c tableConstraint) bool { return !isUnique(c) })...)
	var distinct []tableConstraint
	for _, c := range keys {
		i := slices.IndexFunc(distinct, func(other tableConstraint) bool {
			return c.kind() == catalog.Unique && other.kind() != catalog.Exclusion && slices.Equal(c.columns(), other.columns()) &&
				slices.Equal(sqlast.Strings(c.Including), sqlast.Strings(other.Including)) &&
				c.NullsNotDistinct == other.NullsNotDistinct && c.entry().Deferrable == other.entry().Deferrable
		})
		if i < 0 {
			distinct = append(distinct, c)
		} else {
			distinct[i].Conname = cmp.Or(distinct[i].Conname, c.Conname)
		}
	}
	return distinct
}

// enterConstraint adds a constraint that has its name.
func (r *replayer) enterConstraint(rel *catalog.Relation, c *catalog.Constraint) {
	r.claimConstraintName(rel, c.Name)
	if c.Kind == catalog.PrimaryKey {
		if old := primaryKey(rel); old != nil {
			refuseDuplicate(partOf(rel, "constraint", old.Name), old.CreatedAt, invalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, rel.Name.Name)
		}
		for _, name := range c.Columns {
			set(r, &r.column(rel, name).NotNull, true)
		}
	}
	c.CreatedAt = r.at
	push(r, &rel.Constraints, c)
	r.countConstraint(sibling(rel, c.Name), 1)
}

func (r *replayer) claimConstraintName(rel *catalog.Relation, name string) {
	if old := constraintNamed(rel.Constraints, name); old != nil {
		refuseDuplicate(partOf(rel, "constraint", name), old.CreatedAt, duplicateObject, `constraint "%s" for relation "%s" already exists`, name, rel.Name.Name)
	}
}

func (r *replayer) removeConstraint(rel *catalog.Relation, c *catalog.Constraint) {
	if pull(r, &rel.Constraints, is(c)) {
		r.countConstraint(sibling(rel, c.Name), -1)
	}
}

func (r *replayer) copyConstraint(c *catalog.Constraint, from, to *catalog.Relation) *catalog.Constraint {
	copied := *c
	copied.Columns, copied.RefColumns = slices.Clone(c.Columns), slices.Clone(c.RefColumns)
	copied.Check, copied.Inherited = r.copyExpr(c.Check, from, to), false
	if target := r.Catalog.Relations[c.References]; target != nil {
		r.link(to.ID, target.ID)
	}
	return &copied
}

func (r *replayer) addCheck(rel *catalog.Relation, written tableConstraint) {
	if contains[*pg.SubLink](written.RawExpr) {
		refuse(partOf(rel, "constraint", written.Conname), featureNotSupported, "cannot use subquery in check constraint")
	}
	c := written.entry()
	c.Check, c.NoInherit = r.storeIn(rel, written.RawExpr, r.bracketedAfter(int(written.Location), "check")), written.IsNoInherit
	c.Columns = columnsIn(c.Check, rel)
	if c.Name == "" {
		var sole []string
		if len(c.Columns) == 1 {
			sole = c.Columns
		}
		c.Name = chooseName(rel.Name, sole, "check", r.constraintNameTaken)
	}
	if old := constraintNamed(rel.Constraints, c.Name); old != nil && old.Inherited && old.Kind == catalog.Check {
		set(r, &old.Inherited, rel.IsPartition) // the two are merged
		return
	}
	r.enterConstraint(rel, c)
	for _, child := range r.children(rel) {
		r.inheritConstraint(c, rel, child)
	}
}

func (r *replayer) addKey(rel *catalog.Relation, written tableConstraint) {
	c := written.entry()
	if written.Indexname != "" {
		r.addKeyUsingIndex(rel, c, written.Indexname)
		return
	}
	index := &catalog.Index{Name: c.Name, Method: cmp.Or(written.AccessMethod, "btree"), Unique: c.Kind != catalog.Exclusion}
	for _, name := range c.Columns {
		r.mentionedColumn(rel, name, quoted(name)+" named in key")
		r.addIndexKey(rel, index, &pg.IndexElem{Name: name}, extent{})
	}
	if c.Kind == catalog.Exclusion {
		extents := r.bracketedList(int(written.Location))
		for i, pair := range written.Exclusions {
			r.addIndexKey(rel, index, pair.GetList().Items[0].GetIndexElem(), extents[min(i, len(extents)-1)])
		}
		c.Columns = without(index.Columns, is(""))
		index.Where = r.storeIn(rel, written.WhereClause, r.bracketedAfter(int(written.Location), "where"))
	}
	r.includeColumns(rel, index, sqlast.Strings(written.Including))
	r.enterIndex(rel, index, c, !written.only)
}

func (r *replayer) addKeyUsingIndex(rel *catalog.Relation, c *catalog.Constraint, name string) {
	index := indexNamed(rel, name)
	if index == nil {
		r.missingIndex(&pg.RangeVar{Schemaname: rel.Name.Schema, Relname: name})
		return
	}
	if old := constraintOf(rel, index); old != nil {
		refuseDuplicate(partOf(rel, "constraint", name), old.CreatedAt, notInPrerequisiteState, `index "%s" is already associated with a constraint`, name)
	}
	c.Name, c.Columns = cmp.Or(c.Name, name), slices.Clone(index.Columns)
	if c.Name != name {
		r.renameIndex(rel, index, c.Name)
	}
	r.enterConstraint(rel, c)
}

var referentialActions = map[string]string{"a": "no action", "r": "restrict", "c": "cascade", "n": "set null", "d": "set default"}

func (r *replayer) addForeignKey(rel *catalog.Relation, written tableConstraint) {
	c := written.entry()
	if c.Name == "" {
		c.Name = chooseName(rel.Name, c.Columns, "fkey", r.constraintNameTaken)
	}
	r.claimConstraintName(rel, c.Name)
	subject := partOf(rel, "constraint", c.Name)
	target := r.relation(written.Pktable)
	if !target.IsTable() && !isAssumed(target) {
		refuse(subject, wrongObjectType, `referenced relation "%s" is not a table`, target.Name.Name)
	}
	c.References, c.RefColumns = target.Name, sqlast.Strings(written.PkAttrs)
	c.OnDelete, c.OnUpdate = referentialActions[written.FkDelAction], referentialActions[written.FkUpdAction]
	for _, name := range c.Columns {
		r.column(rel, name)
	}
	certain := target.Origin == catalog.FromProject && !target.ColumnsPartial
	for _, name := range c.RefColumns {
		certain = !r.column(target, name).Assumed && certain
	}
	index := referencedIndex(target, c.RefColumns)
	switch {
	case index != nil:
		if c.RefIndex = index.ID; c.RefColumns == nil {
			c.RefColumns = slices.Clone(index.Columns)
		}
	case certain && c.RefColumns == nil:
		r.missing(partOf(target, "key", ""), undefinedObject, `there is no primary key for referenced table "%s"`, target.Name.Name)
	case certain:
		r.missing(partOf(target, "key", ""), invalidForeignKey, `there is no unique constraint matching given keys for referenced table "%s"`, target.Name.Name)
	}
	if c.RefColumns == nil { // the key was made by hand, so go by convention
		if c.RefColumns = slices.Clone(c.Columns); len(c.Columns) == 1 {
			c.RefColumns = []string{"id"}
		}
	}
	if len(c.RefColumns) != len(c.Columns) {
		refuse(subject, invalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	r.link(rel.ID, target.ID)
	r.enterConstraint(rel, c)
	if !written.only {
		for _, child := range r.children(rel) {
			r.inheritConstraint(c, rel, child)
		}
	}
}

// referencedIndex finds the unique index on some columns, or with none that of the primary key.
func referencedIndex(target *catalog.Relation, columns []string) *catalog.Index {
	if columns == nil {
		if key := primaryKey(target); key != nil {
			return indexNamed(target, key.Name)
		}
		return nil
	}
	sorted := slices.Sorted(slices.Values(columns))
	return find(target.Indexes, func(index *catalog.Index) bool {
		return index.Unique && index.Where == nil && slices.Equal(sorted, slices.Sorted(slices.Values(index.Columns)))
	})
}

func (r *replayer) dropConstraint(rel *catalog.Relation, cmd *pg.AlterTableCmd, recurse bool) {
	if cmd.MissingOk && constraintNamed(rel.Constraints, cmd.Name) == nil {
		return
	}
	c := r.constraint(rel, cmd.Name)
	if c == nil {
		return
	}
	if c.Inherited {
		refuse(partOf(rel, "constraint", c.Name), invalidTableDefinition, `cannot drop inherited constraint "%s" of relation "%s"`, c.Name, rel.Name.Name)
	}
	if !recurse && rel.Kind != catalog.PartitionedTable {
		for _, child := range r.children(rel) {
			if copied := constraintNamed(child.Constraints, c.Name); copied != nil {
				set(r, &copied.Inherited, false)
			}
		}
	}
	d := r.newDropper(cmd.Behavior == pg.DropBehavior_DROP_CASCADE)
	d.constraint(rel, c)
	d.finish()
}
