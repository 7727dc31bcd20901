package replay

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// comment keeps the comments on schemas, relations, columns, functions and
// types. Of a relation's other parts it checks that they exist.
func (r *replayer) comment(s *pg.CommentStmt) {
	names := objectNames(s.Object)
	switch kind := relationKinds[s.Objtype]; {
	case kind != "":
		rel := r.relationOfKind(rangeVar(names), kind)
		requireKind(rel, kind)
		set(r, &rel.Comment, s.Comment)
	case isRoutine(s.Objtype):
		if f := r.routine(s.Object.GetObjectWithArgs(), s.Objtype); f != nil {
			set(r, &f.Comment, s.Comment)
		}
	case isType(s.Objtype):
		if t := r.namedType(names); t != nil {
			set(r, &t.Comment, s.Comment)
		}
	case s.Objtype == pg.ObjectType_OBJECT_SCHEMA:
		set(r, &r.schema(s.Object.GetString_().Sval).Comment, s.Comment)
	case s.Objtype == pg.ObjectType_OBJECT_COLUMN:
		if column := r.commentedColumn(names); column != nil {
			set(r, &column.Comment, s.Comment)
		}
	case s.Objtype == pg.ObjectType_OBJECT_POLICY:
		if rel, name := r.partName(names); policyNamed(rel, name) == nil {
			r.missingPart(rel, "policy", name)
		}
	case s.Objtype == pg.ObjectType_OBJECT_TRIGGER:
		if rel, name := r.partName(names); triggerNamed(rel, name) == nil {
			r.missingPart(rel, "trigger", name)
		}
	case s.Objtype == pg.ObjectType_OBJECT_TABCONSTRAINT:
		r.constraint(r.partName(names))
	}
}

func (r *replayer) commentedColumn(names []*pg.Node) *catalog.Column {
	last := len(names) - 1
	if last == 0 {
		refuse(Subject{}, syntaxError, "column name must be qualified")
	}
	if t := r.findType(names[:last]); t != nil {
		return attributeNamed(t, names[last].GetString_().GetSval())
	}
	return r.column(r.partName(names))
}
