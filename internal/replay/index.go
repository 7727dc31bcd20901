package replay

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

func indexNamed(rel *catalog.Relation, name string) *catalog.Index {
	return find(rel.Indexes, func(index *catalog.Index) bool { return index.Name == name })
}

// constraintOf returns the constraint that an index stands behind, or nil.
func constraintOf(rel *catalog.Relation, index *catalog.Index) *catalog.Constraint {
	if c := constraintNamed(rel.Constraints, index.Name); c != nil && hasIndex(c.Kind) {
		return c
	}
	return nil
}

func (r *replayer) createIndex(s *pg.IndexStmt) {
	rel := r.relation(s.Relation)
	if !rel.IsTable() && rel.Kind != catalog.MaterializedView && !isAssumed(rel) {
		refuse(Subject{Class: "relation", Object: rel.Name}, wrongObjectType, `cannot create index on relation "%s"`, rel.Name.Name)
	}
	index := &catalog.Index{Name: s.Idxname, Method: s.AccessMethod, Unique: s.Unique}
	extents := r.bracketedList(int(s.Relation.Location))
	for i, key := range s.IndexParams {
		r.addIndexKey(rel, index, key.GetIndexElem(), extents[min(i, len(extents)-1)])
	}
	for _, included := range s.IndexIncludingParams {
		r.includeColumns(rel, index, []string{included.GetIndexElem().Name})
	}
	index.Where = r.storeIn(rel, s.WhereClause, r.exprAfter(int(s.Relation.Location), "where"))
	if s.IfNotExists && r.relationNameTaken(sibling(rel, s.Idxname)) {
		return
	}
	r.enterIndex(rel, index, nil, s.Relation.Inh)
	r.did("CREATE INDEX", "index", index.ID)
}

// addIndexKey takes a column or an expression. where covers it with its options.
func (r *replayer) addIndexKey(rel *catalog.Relation, index *catalog.Index, key *pg.IndexElem, where extent) {
	name := key.Name
	if ref := key.Expr.GetColumnRef(); ref != nil {
		_, name = sqlast.SplitName(ref.Fields)
	}
	if name != "" {
		index.Columns = append(index.Columns, r.mentionedColumn(rel, name, quoted(name)).Name)
	} else {
		index.Columns = append(index.Columns, "")
		index.Expressions = append(index.Expressions, r.storeIn(rel, key.Expr, r.firstTerm(where)))
	}
	index.NameParts = append(index.NameParts, cmp.Or(name, sqlast.ExprName(key.Expr), "expr"))
}

// firstTerm cuts an index key after its closing bracket, where the options start.
func (r *replayer) firstTerm(where extent) extent {
	depth := 0
	for t := sqllex.Next(r.text, where.start); t.Start < where.end; t = sqllex.Next(r.text, t.End()) {
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			if depth--; depth == 0 {
				return extent{where.start, t.End()}
			}
		}
	}
	return where
}

func (r *replayer) includeColumns(rel *catalog.Relation, index *catalog.Index, names []string) {
	for _, name := range names {
		index.Include = append(index.Include, r.column(rel, name).Name)
		index.NameParts = append(index.NameParts, name)
	}
}

// enterIndex names and adds an index, with the constraint that it stands behind, if any.
func (r *replayer) enterIndex(rel *catalog.Relation, index *catalog.Index, c *catalog.Constraint, recurse bool) {
	index.NameParts = distinctNames(index.NameParts)
	if index.Name == "" {
		index.Name = r.chooseIndexName(rel, index, c)
	}
	if c != nil {
		c.Name = index.Name
		if c.Kind != catalog.PrimaryKey || primaryKey(rel) == nil {
			r.claimRelationName(sibling(rel, index.Name))
		}
		r.enterConstraint(rel, c)
	}
	r.claimRelationName(sibling(rel, index.Name))
	index.ID, index.CreatedAt = r.newID(), r.at
	push(r, &rel.Indexes, index)
	put(r, r.indexTables, sibling(rel, index.Name), rel)
	if recurse && rel.Kind == catalog.PartitionedTable {
		for _, partition := range r.children(rel) {
			r.inheritIndex(index, rel, partition)
		}
	}
}

func (r *replayer) chooseIndexName(rel *catalog.Relation, index *catalog.Index, c *catalog.Constraint) string {
	taken := func(name catalog.Name) bool {
		return r.relationNameTaken(name) || c != nil && r.constraintNameTaken(name)
	}
	switch {
	case c == nil:
		return chooseName(rel.Name, index.NameParts, "idx", taken)
	case c.Kind == catalog.PrimaryKey:
		return chooseName(rel.Name, nil, "pkey", taken)
	case c.Kind == catalog.Exclusion:
		return chooseName(rel.Name, index.NameParts, "excl", taken)
	}
	return chooseName(rel.Name, index.NameParts, "key", taken)
}

// copyIndex gives a table the index of another, under a name of its own.
func (r *replayer) copyIndex(index *catalog.Index, from, to *catalog.Relation) *catalog.Index {
	copied := &catalog.Index{
		Method: index.Method, Unique: index.Unique, Columns: slices.Clone(index.Columns), Include: slices.Clone(index.Include),
		NameParts: index.NameParts, Where: r.copyExpr(index.Where, from, to),
	}
	for _, e := range index.Expressions {
		copied.Expressions = append(copied.Expressions, r.copyExpr(e, from, to))
	}
	c := constraintOf(from, index)
	if c != nil {
		c = r.copyConstraint(c, from, to)
	}
	r.enterIndex(to, copied, c, true)
	return copied
}

func (r *replayer) alterIndex(rel *catalog.Relation, index *catalog.Index, s *pg.AlterTableStmt) {
	if index == nil {
		if !s.MissingOk {
			r.missingIndex(s.Relation)
		}
		return
	}
	for _, node := range s.Cmds {
		if cmd := node.GetAlterTableCmd(); cmd.Subtype == pg.AlterTableType_AT_AttachPartition {
			if partition, part := r.findIndex(cmd.Def.GetPartitionCmd().Name); part != nil && slices.Contains(partition.Parents, rel.Name) {
				r.setIndexParent(partition, part, index.ID)
			}
		}
	}
}

func (r *replayer) setIndexParent(rel *catalog.Relation, index *catalog.Index, parent catalog.ID) {
	set(r, &index.Parent, parent)
	if c := constraintOf(rel, index); c != nil {
		set(r, &c.Inherited, parent != 0)
	}
}

// renameIndex renames the constraint that the index stands behind too.
func (r *replayer) renameIndex(rel *catalog.Relation, index *catalog.Index, name string) {
	r.claimRelationName(sibling(rel, name))
	if c := constraintOf(rel, index); c != nil {
		r.setConstraintName(rel, c, name)
	}
	r.removed(catalog.Removal{Kind: "index", Object: index.ID, Name: sibling(rel, index.Name), NewName: sibling(rel, name)})
	erase(r, r.indexTables, sibling(rel, index.Name))
	set(r, &index.Name, name)
	put(r, r.indexTables, sibling(rel, name), rel)
}

func (r *replayer) setConstraintName(rel *catalog.Relation, c *catalog.Constraint, name string) {
	r.claimConstraintName(rel, name)
	r.countConstraint(sibling(rel, c.Name), -1)
	set(r, &c.Name, name)
	r.countConstraint(sibling(rel, name), 1)
}
