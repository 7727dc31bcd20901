package replay

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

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
		_, id := catalog.FindType(r.Catalog, name.Schema, name.Name, nil)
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
	full, _ := catalog.FindType(r.Catalog, schema, name, r.searchPath())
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

func isType(objectType pg.ObjectType) bool {
	return objectType == pg.ObjectType_OBJECT_TYPE || objectType == pg.ObjectType_OBJECT_DOMAIN
}
