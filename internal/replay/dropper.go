package replay

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// A dropper removes objects, and then what depends on them. What the statement
// names is gone by then, so objects that depend only on each other need no CASCADE.
type dropper struct {
	r       *replayer
	cascade bool
	gone    []target
}

func (r *replayer) newDropper(cascade bool) *dropper { return &dropper{r: r, cascade: cascade} }

func (d *dropper) finish() {
	for i := 0; i < len(d.gone); i++ {
		t := d.gone[i]
		for _, dependent := range d.r.dependents(t) {
			switch {
			case d.cascade || dependent.automatic:
				dependent.drop(d)
			case !dependent.guess:
				refuse(t.Subject, dependentObjectsExist, "cannot drop %s because other objects depend on it (%s %s)", d.r.describe(t), dependent.class, dependent.label)
			}
		}
	}
}

func (d *dropper) relation(rel *catalog.Relation) {
	r := d.r
	if r.relations[rel.ID] == nil {
		return
	}
	r.unlistRelation(rel)
	r.removed(catalog.Removal{Kind: "relation", Object: rel.ID, Name: rel.Name})
	d.gone = append(d.gone, relationTarget(rel))
	for _, publication := range r.Catalog.Publications {
		pull(r, &publication.Tables, is(rel.Name))
	}
	d.ownedSequences(rel, 0)
	for _, child := range r.children(rel) {
		if child.IsPartition {
			d.relation(child)
		}
	}
}

func (d *dropper) ownedSequences(rel *catalog.Relation, column int) {
	for _, sequence := range d.r.ownedSequences(rel, column) {
		d.relation(sequence)
	}
}

func (d *dropper) column(rel *catalog.Relation, column *catalog.Column) {
	if d.r.relations[rel.ID] != nil && pull(d.r, &rel.Columns, is(column)) {
		d.r.removed(catalog.Removal{Kind: "column", Object: rel.ID, Name: rel.Name, Column: column.Name})
		d.gone = append(d.gone, columnTarget(rel, column))
		d.ownedSequences(rel, column.Number)
	}
}

// columnTree drops a column from the children that have it from rel alone.
func (d *dropper) columnTree(rel *catalog.Relation, column *catalog.Column, recurse bool) {
	d.column(rel, column)
	for _, child := range d.r.children(rel) {
		switch copied := child.Column(column.Name); {
		case copied == nil, !copied.Inherited, d.r.inheritsColumn(child, column.Name):
		case recurse:
			d.columnTree(child, copied, true)
		default:
			set(d.r, &copied.Inherited, false)
		}
	}
}

func (d *dropper) constraint(rel *catalog.Relation, c *catalog.Constraint) {
	if d.r.relations[rel.ID] == nil || !slices.Contains(rel.Constraints, c) {
		return
	}
	if index := indexNamed(rel, c.Name); index != nil && hasIndex(c.Kind) {
		d.index(rel, index)
		return
	}
	d.r.removeConstraint(rel, c)
	for _, child := range d.r.children(rel) {
		if copied := constraintNamed(child.Constraints, c.Name); copied != nil && copied.Inherited {
			d.constraint(child, copied)
		}
	}
}

// index drops the constraint that it stands behind too.
func (d *dropper) index(rel *catalog.Relation, index *catalog.Index) {
	r := d.r
	if r.relations[rel.ID] == nil || !pull(r, &rel.Indexes, is(index)) {
		return
	}
	erase(r, r.indexTables, sibling(rel, index.Name))
	r.removed(catalog.Removal{Kind: "index", Object: index.ID, Name: sibling(rel, index.Name)})
	t := indexTarget(rel, index)
	if c := constraintOf(rel, index); c != nil {
		r.removeConstraint(rel, c)
	}
	if index.Unique {
		d.gone = append(d.gone, t)
	}
	if rel.Kind != catalog.PartitionedTable {
		return
	}
	for _, partition := range r.children(rel) {
		if part := find(partition.Indexes, func(part *catalog.Index) bool { return part.Parent == index.ID }); part != nil {
			d.index(partition, part)
		}
	}
}

func (d *dropper) function(f *catalog.Function) {
	if d.r.functions[f.ID] != nil {
		d.r.unlistFunction(f)
		d.r.removed(catalog.Removal{Kind: "function", Object: f.ID, Name: f.Name, Parameters: f.Inputs()})
		d.gone = append(d.gone, functionTarget(f))
	}
}

func (d *dropper) userType(t *catalog.Type) {
	if d.r.types[t.ID] != nil {
		d.r.unlistType(t)
		d.r.removed(catalog.Removal{Kind: "type", Object: t.ID, Name: t.Name})
		d.gone = append(d.gone, typeTarget(t))
	}
}

func (d *dropper) members(m members) {
	for _, rel := range m.relations {
		d.relation(rel)
	}
	for _, f := range m.functions {
		d.function(f)
	}
	for _, t := range m.types {
		d.userType(t)
	}
}

func (d *dropper) extension(name string) {
	erase(d.r, d.r.Catalog.Extensions, name)
	d.members(d.r.ofExtension(name))
}

// schema takes the default privileges in it along, so a new one of that name starts with none.
func (d *dropper) schema(schema *catalog.Schema) {
	r, name := d.r, schema.Name
	contents := r.inSchema(name)
	if !d.cascade && !contents.isEmpty() && !slices.Contains(optionalSchemas, name) {
		refuse(global("schema", name), dependentObjectsExist, "cannot drop schema %s because other objects depend on it", name)
	}
	d.members(contents)
	for _, e := range lists.ByKey(r.Catalog.Extensions) {
		if e.Schema == name {
			d.extension(e.Name)
		}
	}
	erase(r, r.Catalog.Schemas, name)
	pull(r, &r.Catalog.DefaultPrivileges, func(defaults catalog.DefaultPrivileges) bool { return defaults.Schema == name })
	for _, publication := range r.Catalog.Publications {
		pull(r, &publication.Schemas, is(name))
	}
	r.removed(catalog.Removal{Kind: "schema", Object: schema.ID, Name: catalog.Name{Schema: name}})
}
