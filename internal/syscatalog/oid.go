package syscatalog

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

const (
	// firstUserOID is where Postgres starts to number what initdb did not make.
	firstUserOID = 16384
	firstKeyOID  = 1 << 30
)

// An oidKey identifies an object that has no ID.
type oidKey struct {
	kind  string
	owner catalog.ID
	name  string
}

// OID returns the OID of the object with an ID.
func OID(id catalog.ID) int64 { return firstUserOID + int64(id) }

func (s *System) oidOf(kind string, owner catalog.ID, name string) int64 {
	key := oidKey{kind, owner, name}
	if s.oids[key] == 0 {
		s.oids[key], s.keys = firstKeyOID+int64(len(s.keys)), append(s.keys, key)
	}
	return s.oids[key]
}

// keyOf returns the zero key for an OID of another kind.
func (s *System) keyOf(kind string, oid value) oidKey {
	if n, _ := oid.Int(); n >= firstKeyOID && n-firstKeyOID < int64(len(s.keys)) && s.keys[n-firstKeyOID].kind == kind {
		return s.keys[n-firstKeyOID]
	}
	return oidKey{}
}

func (s *System) roleOID(name string) int64 {
	if name == catalog.Public {
		return 0
	}
	return s.oidOf("role", 0, name)
}

func (s *System) schemaOID(name string) int64 { return s.oidOf("schema", 0, name) }

// typeOID takes a type as the catalog spells it.
func (s *System) typeOID(spelled string) any {
	if spelled == "" {
		return sqlvalue.Unsupported("the type of a column")
	}
	if spelled = sqlast.WithoutModifiers(spelled); spelled == "bpchar" {
		spelled = "character"
	}
	return s.oidOf("type", 0, spelled)
}

type index = part[*catalog.Index]

// Object returns the relation or the function that has an ID, or something else.
func (s *System) Object(id catalog.ID) any {
	if object := s.objectIn(s.places[id], id); object != nil || id == 0 {
		return object
	}
	s.places = map[catalog.ID]catalog.Name{}
	for name, r := range s.catalog().Relations {
		s.places[r.ID] = name
		for _, each := range r.Indexes {
			s.places[each.ID] = name
		}
	}
	for name, overloads := range s.catalog().Functions {
		for _, f := range overloads {
			s.places[f.ID] = name
		}
	}
	s.session.Spend(len(s.places) / 8)
	return s.objectIn(s.places[id], id)
}

func (s *System) objectIn(place catalog.Name, id catalog.ID) any {
	if r := s.catalog().Relations[place]; r != nil {
		if r.ID == id {
			return r
		}
		if i := slices.IndexFunc(r.Indexes, func(each *catalog.Index) bool { return each.ID == id }); i >= 0 {
			return index{r, r.Indexes[i]}
		}
	}
	for _, f := range s.catalog().Functions[place] {
		if f.ID == id {
			return f
		}
	}
	return nil
}

func (s *System) objectAt(oid value) any {
	if n, _ := oid.Int(); n >= firstUserOID && n < firstKeyOID {
		return s.Object(catalog.ID(n - firstUserOID))
	}
	return nil
}

// visible spells a name without its schema if the search path finds it.
func (s *System) visible(name catalog.Name) string {
	if slices.Contains(s.session.SearchPath(), name.Schema) {
		name.Schema = ""
	}
	return sqlast.Quoted(name)
}

func (s *System) relationName(r *catalog.Relation) string {
	if s.catalog().FindRelation("", r.Name.Name, s.session.SearchPath()) != r {
		return sqlast.Quoted(r.Name)
	}
	return sqlast.QuoteIdent(r.Name.Name)
}

// typeName is format_type.
func (s *System) typeName(spelled string) string {
	if parts, end := sqlast.DottedName(spelled, 0); len(parts) == 2 {
		return s.visible(catalog.Name{Schema: parts[0], Name: parts[1]}) + spelled[end:]
	}
	return spelled
}

var systemSchemas = []string{"pg_catalog", "information_schema", "pg_toast"}

// ClassOID returns the OID of a system catalog, such as pg_class.
func (s *System) ClassOID(name string) int64 { return s.oidOf("builtin", 0, name) }
