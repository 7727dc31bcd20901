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

// optionText returns the value of an option, or "".
func optionText(options []*pg.Node, name string) string {
	text, _ := sqlast.Literal(sqlast.Option(options, name).GetArg())
	return text
}

// isOn reads a boolean option as Postgres does. One with no value is on.
func isOn(option *pg.DefElem) bool {
	if option.Arg == nil {
		return true
	}
	return isTrue(optionValue(option))
}

func isTrue(text string) bool {
	return slices.Contains(trueWords, strings.ToLower(strings.TrimSpace(text)))
}

var (
	trueWords  = []string{"t", "tr", "tru", "true", "y", "ye", "yes", "on", "1"}
	falseWords = []string{"f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0"}
)

// optionValue allows for a bare word, which the grammar takes for a type's name.
func optionValue(option *pg.DefElem) string {
	text, _ := sqlast.Literal(option.Arg)
	_, word := sqlast.SplitName(option.Arg.GetTypeName().GetNames())
	return cmp.Or(text, word)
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
		if schema != tempSchema || r.current.path[0] == tempSchema {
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

// typeOf spells a type that something in user is declared with.
func (r *replayer) typeOf(user catalog.ID, name *pg.TypeName, withModifiers bool) string {
	if spelled := sqlast.BuiltinType(name, withModifiers); spelled != "" {
		return spelled
	}
	spelled, id := sqlast.SpellType(r.Catalog, r.searchPath(), name, withModifiers)
	if name.PctType {
		r.linkType(user, spelled)
		if !withModifiers {
			spelled = sqlast.WithoutModifiers(spelled)
		}
	} else if r.link(user, id); id == 0 {
		r.missingType(name.Names)
	}
	return spelled
}

// linkType notes that something in user has a type.
func (r *replayer) linkType(user catalog.ID, spelled string) {
	if name, ok := sqlast.ParseTypeSpelling(spelled); ok {
		_, id := r.Catalog.FindType(name.Schema, name.Name, nil)
		r.link(user, id)
	}
}

func (r *replayer) missingType(names []*pg.Node) {
	schema, name := sqlast.SplitName(names)
	if builtin.IsSystemRelation(schema, name) {
		return
	}
	subject := Subject{Class: "type", Object: r.likelyName(schema, name)}
	if !r.extensionMayHave(subject) {
		r.missing(subject, undefinedObject, `type "%s" does not exist`, written(schema, name))
	}
}

// findType returns a type that is not a relation's, or nil.
func (r *replayer) findType(names []*pg.Node) *catalog.Type {
	schema, name := sqlast.SplitName(names)
	full, _ := r.Catalog.FindType(schema, name, r.searchPath())
	return r.Catalog.Types[full]
}

// namedType is findType for a statement that needs the type.
func (r *replayer) namedType(names []*pg.Node) *catalog.Type {
	t := r.findType(names)
	if t == nil && r.findRelation(rangeVar(names)) == nil {
		r.missingType(names)
	}
	return t
}

// findFunction returns the function that ALTER, DROP, GRANT or COMMENT names, or nil.
func (r *replayer) findFunction(o *pg.ObjectWithArgs) *catalog.Function {
	schema, name := sqlast.SplitName(o.Objname)
	candidates := r.Catalog.FindFunctions(schema, name, r.searchPath())
	if o.ArgsUnspecified {
		if len(candidates) == 0 {
			return nil
		}
		// One in a later schema is hidden by another with the same arguments.
		if slices.ContainsFunc(candidates, func(f *catalog.Function) bool { return f.Signature() != candidates[0].Signature() }) {
			refuse(Subject{Class: "function", Object: candidates[0].Name}, ambiguousFunction, `function name "%s" is not unique`, written(schema, name))
		}
		return candidates[0]
	}
	types := r.argumentTypes(o)
	return cmp.Or(
		find(candidates, func(f *catalog.Function) bool { return sameTypes(f.Inputs(), types) }),
		// A procedure may be named with its output parameters too.
		find(candidates, func(f *catalog.Function) bool { return f.Kind == "procedure" && sameTypes(f.Parameters, types) }),
	)
}

func (r *replayer) argumentTypes(o *pg.ObjectWithArgs) []string {
	var types []string
	for _, argument := range o.Objargs {
		spelled, _ := sqlast.SpellType(r.Catalog, r.searchPath(), argument.GetTypeName(), false)
		types = append(types, sqlast.WithoutModifiers(spelled))
	}
	return types
}

func sameTypes(parameters []catalog.Parameter, types []string) bool {
	return slices.EqualFunc(parameters, types, func(p catalog.Parameter, typ string) bool { return sameType(p.Type, typ) })
}

// sameType allows for a type that is not in the catalog, and so is spelled with
// its schema in one statement and without it in another.
func sameType(a, b string) bool {
	return a == b || strings.HasSuffix(a, "."+b) && !isBuiltinSpelling(b) || strings.HasSuffix(b, "."+a) && !isBuiltinSpelling(a)
}

func isBuiltinSpelling(spelled string) bool {
	return sqlast.BuiltinType(&pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(strings.TrimSuffix(spelled, "[]"))}}, false) != ""
}

// function is findFunction for a statement that needs the function.
func (r *replayer) function(o *pg.ObjectWithArgs) *catalog.Function {
	f := r.findFunction(o)
	if f == nil {
		r.missingFunction(o.Objname, r.argumentTypes(o), o.ArgsUnspecified)
	}
	return f
}

func (r *replayer) missingFunction(names []*pg.Node, arguments []string, nameOnly bool) catalog.Name {
	schema, name := sqlast.SplitName(names)
	if _, found := builtin.Function(name); found && cmp.Or(schema, "pg_catalog") == "pg_catalog" {
		return catalog.Name{Schema: "pg_catalog", Name: name}
	}
	subject := Subject{Class: "function", Object: r.likelyName(schema, name)}
	switch {
	case r.extensionMayHave(subject):
	case nameOnly:
		r.missing(subject, undefinedFunction, `could not find a function named "%s"`, written(schema, name))
	default:
		r.missing(subject, undefinedFunction, "function %s(%s) does not exist", written(schema, name), strings.Join(arguments, ", "))
	}
	return subject.Object
}

// role returns a role that a statement needs.
func (r *replayer) role(name string) *catalog.Role {
	if role := r.Catalog.Roles[name]; role != nil {
		return role
	}
	r.missing(global("role", name), undefinedObject, `role "%s" does not exist`, name)
	role := r.addRole(name)
	role.Origin = catalog.FromElsewhere
	return role
}

// roleName resolves a role, CURRENT_USER and the like, or PUBLIC.
func (r *replayer) roleName(spec *pg.RoleSpec) string {
	switch spec.Roletype {
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return catalog.Public
	case pg.RoleSpecType_ROLESPEC_CURRENT_ROLE, pg.RoleSpecType_ROLESPEC_CURRENT_USER:
		return r.current.role
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		return r.login
	}
	return r.role(spec.Rolename).Name
}

func (r *replayer) roleNames(specs []*pg.Node) []string {
	var names []string
	for _, spec := range specs {
		names = append(names, r.roleName(spec.GetRoleSpec()))
	}
	return names
}
