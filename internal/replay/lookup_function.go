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

func isRoutine(objectType pg.ObjectType) bool {
	return objectType == pg.ObjectType_OBJECT_FUNCTION || objectType == pg.ObjectType_OBJECT_PROCEDURE ||
		objectType == pg.ObjectType_OBJECT_ROUTINE || objectType == pg.ObjectType_OBJECT_AGGREGATE
}

// routineIs reports whether FUNCTION, PROCEDURE or ROUTINE can name f.
func routineIs(f *catalog.Function, objectType pg.ObjectType) bool {
	return objectType == pg.ObjectType_OBJECT_ROUTINE || (f.Kind == "procedure") == (objectType == pg.ObjectType_OBJECT_PROCEDURE)
}

// routine returns a function or procedure that a statement needs, or nil.
func (r *replayer) routine(o *pg.ObjectWithArgs, objectType pg.ObjectType) *catalog.Function {
	f := r.function(o)
	if f != nil && !routineIs(f, objectType) {
		wanted := strings.ToLower(strings.TrimPrefix(objectType.String(), "OBJECT_"))
		refuse(Subject{Class: "function", Object: f.Name}, wrongObjectType, "%s(%s) is not a %s", f.Name.Name, f.Signature(), wanted)
	}
	return f
}
