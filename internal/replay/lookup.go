package replay

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// written is a name as Postgres quotes it back in an error.
func written(schema, name string) string {
	if schema == "" {
		return name
	}
	return schema + "." + name
}

// rangeVar turns a dotted name into the form that most statements have it in.
func rangeVar(names []*pg.Node) *pg.RangeVar {
	schema, name := sqlast.SplitName(names)
	return &pg.RangeVar{Schemaname: schema, Relname: name}
}

// schema returns a schema that a statement needs.
func (r *replayer) schema(name string) *catalog.Schema {
	if schema := r.Catalog.Schemas[name]; schema != nil {
		return schema
	}
	if isSystemSchema(name) || name == tempSchema {
		return &catalog.Schema{Name: name}
	}
	subject := global("schema", name)
	r.missing(subject, invalidSchemaName, `schema "%s" does not exist`, name)
	schema := r.addSchema(name, r.migrator())
	schema.Origin = r.assumedOrigin(subject)
	return schema
}

func (r *replayer) assumedOrigin(s Subject) catalog.Origin {
	if e := r.Catalog.Extensions[s.Object.Schema]; e != nil && e.Schema == e.Name {
		return catalog.FromExtension // as are the queues that pgmq's functions make
	}
	if r.isForeign(s) {
		return catalog.FromPlatform
	}
	return catalog.FromElsewhere
}

// defaultSchema is where an unqualified object is created, or "".
func (r *replayer) defaultSchema() string {
	for _, schema := range r.searchPath() {
		if schema != tempSchema || slices.Index(r.current.path, tempSchema) == 0 {
			return schema
		}
	}
	return ""
}

// newName places an object that is being created.
func (r *replayer) newName(schema, name string) catalog.Name {
	if schema == "" {
		if schema = r.defaultSchema(); schema == "" {
			// A schema that the path names may have been made by hand.
			schema = cmp.Or(without(r.current.path, is("$user"))...)
		}
		if schema == "" {
			refuse(global("schema", ""), invalidSchemaName, "no schema has been selected to create in")
		}
	}
	r.hasTemp = r.hasTemp || schema == tempSchema
	return catalog.Name{Schema: r.schema(schema).Name, Name: name}
}

func (r *replayer) newRelationName(v *pg.RangeVar) catalog.Name {
	if v.Relpersistence == "t" {
		return r.newName(tempSchema, v.Relname)
	}
	return r.newName(v.Schemaname, v.Relname)
}

// likelyName is what a name that cannot be resolved was probably meant to be.
func (r *replayer) likelyName(schema, name string) catalog.Name {
	if schema != "" {
		r.schema(schema)
	}
	return catalog.Name{Schema: cmp.Or(schema, r.defaultSchema(), "public"), Name: name}
}

func (r *replayer) findRelation(v *pg.RangeVar) *catalog.Relation {
	if v.Schemaname != "" {
		return r.Catalog.FindRelation(v.Schemaname, v.Relname, nil)
	}
	return r.Catalog.FindRelation("", v.Relname, r.searchPath())
}

// relation returns a table or view that a statement needs.
func (r *replayer) relation(v *pg.RangeVar) *catalog.Relation {
	return r.relationOfKind(v, catalog.Table)
}

// relationOfKind is relation, with the kind to assume if no migration made it.
func (r *replayer) relationOfKind(v *pg.RangeVar, kind catalog.RelationKind) *catalog.Relation {
	if rel := r.findRelation(v); rel != nil {
		return rel
	}
	if builtin.IsSystemRelation(v.Schemaname, v.Relname) {
		// What is done to it is forgotten.
		name := catalog.Name{Schema: "pg_catalog", Name: v.Relname}
		return &catalog.Relation{Name: name, Kind: kind, Origin: catalog.FromPlatform, ColumnsPartial: true}
	}
	subject := r.missingRelation(v, "relation")
	if rel := r.Catalog.Relations[subject.Object]; rel != nil {
		return rel // it is off the search path
	}
	rel := r.addRelation(subject.Object, kind)
	rel.Origin, rel.ColumnsPartial = r.assumedOrigin(subject), true
	return rel
}

func (r *replayer) missingRelation(v *pg.RangeVar, noun string) Subject {
	subject := Subject{Class: "relation", Object: r.likelyName(v.Schemaname, v.Relname)}
	r.missing(subject, undefinedTable, `%s "%s" does not exist`, noun, written(v.Schemaname, v.Relname))
	return subject
}

// isAssumed reports whether a relation's definition was never seen.
func isAssumed(rel *catalog.Relation) bool {
	return rel.Origin == catalog.FromElsewhere || rel.Origin != catalog.FromProject && rel.ColumnsPartial
}

// column returns a column that a statement needs.
func (r *replayer) column(rel *catalog.Relation, name string) *catalog.Column {
	if rel.Column(name) == nil {
		r.missingColumn(rel, name)
	}
	return r.assumeColumn(rel, name)
}

// mentionedColumn is column where Postgres's message does not name the relation.
// shown is how it names the column.
func (r *replayer) mentionedColumn(rel *catalog.Relation, name, shown string) *catalog.Column {
	if rel.Column(name) == nil && !rel.ColumnsPartial {
		r.missing(partOf(rel, "column", name), undefinedColumn, "column %s does not exist in %s", shown, rel.Name)
	}
	return r.assumeColumn(rel, name)
}

func (r *replayer) assumeColumn(rel *catalog.Relation, name string) *catalog.Column {
	if column := rel.Column(name); column != nil {
		return column
	}
	return r.appendColumn(rel, &catalog.Column{Name: name, Assumed: true})
}

func quoted(name string) string { return `"` + name + `"` }

func (r *replayer) missingColumn(rel *catalog.Relation, name string) {
	if !rel.ColumnsPartial {
		r.missing(partOf(rel, "column", name), undefinedColumn, `column "%s" of relation "%s" does not exist`, name, rel.Name.Name)
	}
}

// missingPart reports a policy, a trigger or a constraint that a relation lacks.
func (r *replayer) missingPart(rel *catalog.Relation, class, name string) {
	if !isAssumed(rel) {
		r.missing(partOf(rel, class, name), undefinedObject, `%s "%s" for table "%s" does not exist`, class, name, rel.Name.Name)
	}
}

func (r *replayer) findIndex(v *pg.RangeVar) (*catalog.Relation, *catalog.Index) {
	path := []string{v.Schemaname}
	if v.Schemaname == "" {
		path = r.searchPath()
	}
	for _, schema := range path {
		if rel := r.indexTables[catalog.Name{Schema: schema, Name: v.Relname}]; rel != nil {
			return rel, indexNamed(rel, v.Relname)
		}
	}
	return nil, nil
}

func (r *replayer) missingIndex(v *pg.RangeVar) {
	name := r.likelyName(v.Schemaname, v.Relname)
	// It may stand on a table that was made by hand, which has its own warning.
	if r.strict || len(oldestFirst(r.relations, func(rel *catalog.Relation) bool { return isAssumed(rel) && strings.Contains(name.Name, rel.Name.Name) })) == 0 {
		r.missing(Subject{Class: "index", Object: name}, undefinedObject, `index "%s" does not exist`, v.Relname)
	}
}

// objectNames returns a dotted name in either form that the grammar gives it.
func objectNames(object *pg.Node) []*pg.Node {
	return append(object.GetTypeName().GetNames(), object.GetList().GetItems()...)
}

// partName resolves the name of a relation's column, policy, trigger or constraint.
func (r *replayer) partName(names []*pg.Node) (rel *catalog.Relation, part string) {
	last := len(names) - 1
	return r.relation(rangeVar(names[:last])), names[last].GetString_().GetSval()
}

func dotted(v *pg.RangeVar) []*pg.Node {
	if v.Schemaname == "" {
		return []*pg.Node{pg.MakeStrNode(v.Relname)}
	}
	return []*pg.Node{pg.MakeStrNode(v.Schemaname), pg.MakeStrNode(v.Relname)}
}
