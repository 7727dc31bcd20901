package replay

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

func (r *replayer) addType(name catalog.Name, kind string) *catalog.Type {
	r.claimTypeName(name)
	t := &catalog.Type{ID: r.newID(), Name: name, Kind: kind, Origin: r.origin, Extension: r.extension, Owner: r.current.role, CreatedAt: r.at}
	r.listType(t)
	r.did("CREATE TYPE", "type", t.ID)
	return t
}

func partOfType(t *catalog.Type, class, name string) Subject {
	return Subject{Class: class, Object: t.Name, Part: name}
}

func (r *replayer) createEnum(s *pg.CreateEnumStmt) {
	r.addType(r.newName(sqlast.SplitName(s.TypeName)), "enum").Labels = sqlast.Strings(s.Vals)
}

func (r *replayer) alterEnum(s *pg.AlterEnumStmt) {
	t := r.namedType(s.TypeName)
	if t == nil {
		return
	}
	if t.Kind != "enum" {
		refuse(Subject{Class: "type", Object: t.Name}, wrongObjectType, "%s is not an enum", t.Name.Name)
	}
	if slices.Contains(t.Labels, s.NewVal) {
		if s.SkipIfNewValExists {
			return
		}
		refuseDuplicate(partOfType(t, "label", s.NewVal), t.CreatedAt, duplicateObject, `enum label "%s" already exists`, s.NewVal)
	}
	position := len(t.Labels)
	if named := s.OldVal + s.NewValNeighbor; named != "" { // only one is set
		if i := slices.Index(t.Labels, named); i < 0 {
			r.missing(partOfType(t, "label", named), invalidParameterValue, `"%s" is not an existing enum label`, named)
		} else if position = i; s.OldVal != "" {
			r.following(typeTarget(t), func() { set(r, &t.Labels[i], s.NewVal) })
			return
		} else if s.NewValIsAfter {
			position++
		}
	}
	set(r, &t.Labels, slices.Insert(slices.Clone(t.Labels), position, s.NewVal))
}

func (r *replayer) createRange(s *pg.CreateRangeStmt) {
	t := r.addType(r.newName(sqlast.SplitName(s.TypeName)), "range")
	_, multirange := sqlast.SplitName(sqlast.Option(s.Params, "multirange_type_name").GetArg().GetTypeName().GetNames())
	if multirange == "" {
		if multirange = strings.Replace(t.Name.Name, "range", "multirange", 1); multirange == t.Name.Name {
			multirange += "_multirange"
		}
	}
	// Neither it nor the constructors are objects of their own, but SQL names them.
	r.Unsettled[multirange] |= mayExist
	r.Unsettled[t.Name.Name] |= mayExist
}

func (r *replayer) createDomain(s *pg.CreateDomainStmt) {
	base := r.typeOf(0, s.TypeName, true)
	t := r.addType(r.newName(sqlast.SplitName(s.Domainname)), "domain")
	t.BaseType = base
	r.linkType(t.ID, base)
	for _, node := range s.Constraints {
		r.addDomainConstraint(t, node.GetConstraint())
	}
}

// domainRow is what a domain's checks see.
func domainRow(t *catalog.Type) *catalog.Relation {
	return &catalog.Relation{Columns: []*catalog.Column{{Name: "value", Type: t.BaseType}}}
}

func (r *replayer) addDomainConstraint(t *catalog.Type, written *pg.Constraint) {
	switch written.Contype {
	case pg.ConstrType_CONSTR_NOTNULL:
		set(r, &t.NotNull, true)
	case pg.ConstrType_CONSTR_CHECK:
		c := &catalog.Constraint{Name: written.Conname, Kind: catalog.Check, CreatedAt: r.at}
		if c.Name == "" {
			c.Name = chooseName(t.Name, nil, "check", func(name catalog.Name) bool {
				return r.constraintNameTaken(name) || constraintNamed(t.Constraints, name.Name) != nil
			})
		} else if old := constraintNamed(t.Constraints, c.Name); old != nil {
			refuseDuplicate(partOfType(t, "constraint", c.Name), old.CreatedAt, duplicateObject, `constraint "%s" for domain "%s" already exists`, c.Name, t.Name.Name)
		}
		c.Check = r.store(t.ID, written.RawExpr, r.bracketedAfter(int(written.Location), "check"), sqlbind.Env{Table: domainRow(t)})
		c.Check.Uses = without(c.Check.Uses, is(catalog.Use{}))
		push(r, &t.Constraints, c)
	}
}

func (r *replayer) alterDomain(s *pg.AlterDomainStmt) {
	t := r.namedType(s.TypeName)
	if t == nil {
		return
	}
	switch s.Subtype {
	case "O", "N": // SET and DROP NOT NULL
		set(r, &t.NotNull, s.Subtype == "O")
	case "C":
		r.addDomainConstraint(t, s.Def.GetConstraint())
	case "X":
		if !pull(r, &t.Constraints, is(constraintNamed(t.Constraints, s.Name))) && !s.MissingOk && !t.NotNull {
			r.missing(partOfType(t, "constraint", s.Name), undefinedObject, `constraint "%s" of domain "%s" does not exist`, s.Name, t.Name.Name)
		}
	}
}
