package live

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

func (r *reader) readRoles() {
	for _, role := range query[catalog.Role](r, "roles") {
		role.Origin = r.roleOrigin(&role)
		r.Catalog.Roles[role.Name] = &role
	}
}

func (r *reader) readSchemas() {
	for _, row := range query[struct {
		OID uint32
		catalog.Schema
	}](r, "schemas") {
		schema, self := &row.Schema, at(classSchema, row.OID)
		schema.ID, schema.Comment, schema.ACL = r.newID(self), r.comments[self], r.acls[self]
		schema.Origin = r.schemaOrigin(self, schema)
		r.Catalog.Schemas[schema.Name] = schema
	}
}

func (r *reader) readTypes() {
	r.types, r.composites = map[uint32]*catalog.Type{}, map[uint32]*catalog.Type{}
	for _, row := range query[struct {
		qualified
		catalog.Type
		RelationOID, ArrayOID uint32
	}](r, "types") {
		t, self := &row.Type, at(classType, row.OID)
		t.ID, t.Name, t.Comment = r.newID(self), row.name(), r.comments[self]
		t.Origin = r.origin(self, t.Name, t.Owner)
		r.ids[at(classType, row.ArrayOID)] = t.ID
		r.types[row.OID], r.composites[row.RelationOID], r.Catalog.Types[t.Name] = t, t, t
	}
}

func (r *reader) readFunctions() {
	for _, row := range query[struct {
		qualified
		catalog.Function
		Config       []string
		StandardBody *string
	}](r, "functions") {
		f, self := &row.Function, at(classFunction, row.OID)
		f.ID, f.Name, f.Comment, f.ACL = r.newID(self), row.name(), r.comments[self], r.acls[self]
		f.Origin = r.origin(self, f.Name, f.Owner)
		f.Settings = settings(row.Config)
		if row.StandardBody != nil {
			f.Body, f.BodyIsBound, r.boundBodies[self] = plainBody(*row.StandardBody), true, f
		}
		r.Catalog.Functions[f.Name] = append(r.Catalog.Functions[f.Name], f)
	}
}

func settings(config []string) map[string]string {
	if len(config) == 0 {
		return nil
	}
	all := map[string]string{}
	for _, entry := range config {
		name, value, _ := strings.Cut(entry, "=")
		all[name] = value
	}
	return all
}

// plainBody turns a RETURN or BEGIN ATOMIC body into plain statements.
func plainBody(body string) string {
	if value, found := strings.CutPrefix(body, "RETURN "); found {
		return "SELECT " + value
	}
	body = strings.TrimSuffix(strings.TrimPrefix(body, "BEGIN ATOMIC"), "END")
	return strings.TrimSpace(strings.ReplaceAll(body, "\n RETURN ", "\n SELECT "))
}

// readDatabaseObjects reads the objects that lie in no schema.
func (r *reader) readDatabaseObjects() {
	for _, e := range query[catalog.Extension](r, "extensions") {
		e.Origin = r.extensionOrigin(e.Name)
		r.Catalog.Extensions[e.Name] = &e
	}
	for _, t := range query[catalog.EventTrigger](r, "event triggers") {
		r.Catalog.EventTriggers[t.Name] = &t
	}
	for _, row := range query[struct {
		catalog.Publication
		TableOIDs []uint32
	}](r, "publications") {
		row.Tables = r.relationNames(row.TableOIDs)
		slices.SortFunc(row.Tables, catalog.Name.Compare)
		r.Catalog.Publications[row.Name] = &row.Publication
	}
}
