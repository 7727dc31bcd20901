package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// children lists the tables that inherit from rel or are its partitions.
func (r *replayer) children(rel *catalog.Relation) []*catalog.Relation {
	var children []*catalog.Relation
	for _, id := range r.Users[rel.ID] {
		if user := r.relations[id]; user != nil && slices.Contains(user.Parents, rel.Name) {
			children = append(children, user)
		}
	}
	return children
}

// family lists rel and, if recurse is set, its descendants, each once.
func (r *replayer) family(rel *catalog.Relation, recurse bool) []*catalog.Relation {
	family := []*catalog.Relation{rel}
	seen := map[*catalog.Relation]bool{}
	for i := 0; recurse && i < len(family); i++ {
		for _, child := range r.children(family[i]) {
			if !seen[child] {
				family, seen[child] = append(family, child), true
			}
		}
	}
	return family
}

// inheritsColumn reports whether a parent of rel has the column.
func (r *replayer) inheritsColumn(rel *catalog.Relation, name string) bool {
	return slices.ContainsFunc(rel.Parents, func(parent catalog.Name) bool {
		return r.Catalog.Relations[parent] != nil && r.Catalog.Relations[parent].Column(name) != nil
	})
}

// inheritAll gives a new table its parents and their columns.
func (r *replayer) inheritAll(rel *catalog.Relation, names []*pg.Node) (parents []*catalog.Relation) {
	for _, name := range names {
		parent := r.relation(name.GetRangeVar())
		r.addParent(rel, parent)
		rel.ColumnsPartial = rel.ColumnsPartial || parent.ColumnsPartial
		for _, column := range parent.Columns {
			r.inheritColumn(rel, column)
		}
		for _, column := range parent.Columns {
			r.inheritExpressions(rel, parent, column)
		}
		parents = append(parents, parent)
	}
	return parents
}

func (r *replayer) addParent(rel, parent *catalog.Relation) {
	subject := Subject{Class: "relation", Object: rel.Name}
	switch partitioned := parent.Kind == catalog.PartitionedTable; {
	case slices.Contains(r.family(rel, true), parent):
		refuse(subject, duplicateTable, "circular inheritance not allowed")
	case slices.Contains(rel.Parents, parent.Name):
		refuse(subject, duplicateTable, `relation "%s" would be inherited from more than once`, parent.Name.Name)
	case isAssumed(parent):
	case rel.IsPartition && !partitioned:
		refuse(subject, invalidObjectDefinition, `"%s" is not partitioned`, parent.Name.Name)
	case !rel.IsPartition && partitioned:
		refuse(subject, wrongObjectType, `cannot inherit from partitioned table "%s"`, parent.Name.Name)
	case !parent.IsTable() && parent.Kind != catalog.ForeignTable:
		refuse(subject, wrongObjectType, `inherited relation "%s" is not a table or foreign table`, parent.Name.Name)
	}
	push(r, &rel.Parents, parent.Name)
	r.link(rel.ID, parent.ID)
}

// inheritColumn reports whether the column is new to child.
func (r *replayer) inheritColumn(child *catalog.Relation, original *catalog.Column) bool {
	if column := child.Column(original.Name); column != nil {
		set(r, &column.NotNull, column.NotNull || original.NotNull)
		return false
	}
	column := r.appendColumn(child, &catalog.Column{Name: original.Name, Type: original.Type, NotNull: original.NotNull, Inherited: true})
	if child.IsPartition && r.project.Settings.MajorVersion >= 17 {
		column.Identity = original.Identity
	}
	return true
}

func (r *replayer) inheritExpressions(child, parent *catalog.Relation, original *catalog.Column) {
	if column := child.Column(original.Name); column.Default == nil && column.Generated == nil {
		set(r, &column.Default, r.copyExpr(original.Default, parent, child))
		set(r, &column.Generated, r.copyExpr(original.Generated, parent, child))
	}
}

func (r *replayer) passColumnDown(rel *catalog.Relation, column *catalog.Column) {
	for _, child := range r.children(rel) {
		if r.inheritColumn(child, column) {
			r.inheritExpressions(child, rel, column)
			r.passColumnDown(child, child.Column(column.Name))
		}
	}
}

// inheritParts gives a child the checks of its parent, and a partition the keys,
// indexes and row triggers too. Neither gets policies, grants or row level security.
func (r *replayer) inheritParts(child, parent *catalog.Relation) {
	if child.IsPartition {
		for _, index := range parent.Indexes {
			r.inheritIndex(index, parent, child)
		}
		for _, trigger := range parent.Triggers {
			r.inheritTrigger(trigger, parent, child)
		}
	}
	for _, c := range parent.Constraints {
		r.inheritConstraint(c, parent, child)
	}
}

func (r *replayer) inheritConstraint(c *catalog.Constraint, parent, child *catalog.Relation) {
	if c.Kind == catalog.Check && c.NoInherit || c.Kind == catalog.ForeignKey && !child.IsPartition || hasIndex(c.Kind) {
		return
	}
	own := find(child.Constraints, func(other *catalog.Constraint) bool {
		sameKey := c.Kind == catalog.ForeignKey && !other.Inherited && other.References == c.References && slices.Equal(other.Columns, c.Columns)
		return other.Name == c.Name || sameKey
	})
	if own != nil {
		set(r, &own.Inherited, own.Inherited || child.IsPartition)
		return
	}
	copied := r.copyConstraint(c, parent, child)
	copied.Inherited = true
	r.enterConstraint(child, copied)
	for _, grandchild := range r.children(child) {
		r.inheritConstraint(copied, child, grandchild)
	}
}

// inheritIndex takes an equal index of the partition for its part, or makes one.
func (r *replayer) inheritIndex(index *catalog.Index, parent, partition *catalog.Relation) {
	if partition.Kind == catalog.ForeignTable {
		return
	}
	sameSQL := func(a, b *catalog.Expr) bool { return (a == nil) == (b == nil) && (a == nil || a.SQL == b.SQL) }
	part := find(partition.Indexes, func(own *catalog.Index) bool {
		return own.Parent == 0 && own.Unique == index.Unique && own.Method == index.Method && slices.Equal(own.Columns, index.Columns) &&
			slices.Equal(own.Include, index.Include) && slices.EqualFunc(own.Expressions, index.Expressions, sameSQL) &&
			sameSQL(own.Where, index.Where) && (constraintOf(parent, index) == nil || constraintOf(partition, own) != nil)
	})
	if part == nil {
		part = r.copyIndex(index, parent, partition)
	}
	r.setIndexParent(partition, part, index.ID)
}

func (r *replayer) inheritTrigger(trigger *catalog.Trigger, parent, partition *catalog.Relation) {
	if !trigger.PerRow || !partition.IsPartition {
		return
	}
	copied := *trigger
	copied.Columns, copied.When, copied.Inherited = slices.Clone(trigger.Columns), r.copyExpr(trigger.When, parent, partition), true
	old := triggerNamed(partition, trigger.Name)
	r.enterTrigger(partition, &copied, old != nil && old.Inherited)
}

// attach makes an existing table a child or a partition.
func (r *replayer) attach(child, parent *catalog.Relation, asPartition bool) {
	if child.IsPartition {
		refuse(Subject{Class: "relation", Object: child.Name}, wrongObjectType, `"%s" is already a partition`, child.Name.Name)
	}
	set(r, &child.IsPartition, asPartition)
	r.addParent(child, parent)
	for _, original := range parent.Columns {
		column := r.column(child, original.Name)
		set(r, &column.Inherited, column.Inherited || asPartition)
	}
	r.inheritParts(child, parent)
}

// detach leaves a table with what it had inherited as its own, except for triggers.
func (r *replayer) detach(child, parent *catalog.Relation) {
	if !pull(r, &child.Parents, is(parent.Name)) && !isAssumed(child) {
		refuse(Subject{Class: "relation", Object: child.Name}, undefinedTable, `relation "%s" is not a parent of relation "%s"`, parent.Name.Name, child.Name.Name)
	}
	set(r, &child.IsPartition, false)
	for _, column := range child.Columns {
		set(r, &column.Inherited, column.Inherited && r.inheritsColumn(child, column.Name))
	}
	for _, c := range child.Constraints {
		set(r, &c.Inherited, c.Inherited && len(child.Parents) > 0 && constraintNamed(parent.Constraints, c.Name) == nil)
	}
	for _, index := range child.Indexes {
		set(r, &index.Parent, 0)
	}
	for _, trigger := range child.Triggers {
		if trigger.Inherited {
			r.removeTrigger(child, trigger)
		}
	}
}
