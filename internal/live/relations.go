package live

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// qualified is the start of a row that describes an object in a schema.
type qualified struct {
	OID               uint32
	Schema, LocalName string
}

func (q qualified) name() catalog.Name { return catalog.Name{Schema: q.Schema, Name: q.LocalName} }

// part is the start of a row that describes something attached to a relation.
type part struct {
	OID, RelationOID uint32
	ColumnNumbers    []int
}

func (r *reader) readRelations() {
	rows := query[struct {
		qualified
		catalog.Relation
		ParentOIDs []uint32
		QuerySQL   *string
	}](r, "relations")
	r.relations = make(map[uint32]*catalog.Relation, len(rows))
	for _, row := range rows {
		rel, self := &row.Relation, at(classRelation, row.OID)
		rel.ID, rel.Name, rel.Comment, rel.ACL = r.newID(self), row.name(), r.comments[self], r.acls[self]
		rel.Origin = r.origin(self, rel.Name, rel.Owner)
		if row.QuerySQL != nil {
			rel.Query = r.expr(self, new(strings.TrimSuffix(strings.TrimSpace(*row.QuerySQL), ";")))
		}
		r.relations[row.OID], r.Catalog.Relations[rel.Name] = rel, rel
	}
	for _, row := range rows {
		r.relations[row.OID].Parents = r.relationNames(row.ParentOIDs)
	}
}

func (r *reader) relationNames(oids []uint32) []catalog.Name {
	var names []catalog.Name
	for _, oid := range oids {
		if rel := r.relations[oid]; rel != nil {
			names = append(names, rel.Name)
		}
	}
	return names
}

// nullDefault is what Postgres keeps of DEFAULT NULL, if the type has a length. It means no default.
var nullDefault = lazy.Compile(`^NULL::[\w ."]+(\([\d,]+\))?[\w ]*(\[\])?$`)

func (r *reader) readColumns() {
	for _, row := range query[struct {
		catalog.Column
		RelationOID, DefaultOID uint32
		DefaultSQL              *string
		IsGenerated             bool
	}](r, "columns") {
		column, self := &row.Column, address{classRelation, row.RelationOID, row.Number}
		column.Comment, column.ACL = r.comments[self], r.acls[self]
		if e := r.expr(at(classDefault, row.DefaultOID), row.DefaultSQL); row.IsGenerated {
			column.Generated = e
		} else if e != nil && !nullDefault.MatchString(e.SQL) {
			column.Default = e
		}
		if rel := r.relations[row.RelationOID]; rel != nil {
			rel.Columns = append(rel.Columns, column)
		} else if t := r.composites[row.RelationOID]; t != nil {
			t.Attributes = append(t.Attributes, column)
		}
	}
}

// columnNames names columns by number. An expression, numbered 0, has the name "".
func columnNames(rel *catalog.Relation, numbers []int) []string {
	var names []string
	for _, number := range numbers {
		name := ""
		if i := slices.IndexFunc(rel.Columns, func(c *catalog.Column) bool { return c.Number == number }); i >= 0 {
			name = rel.Columns[i].Name
		}
		names = append(names, name)
	}
	return names
}

func (r *reader) readConstraints() {
	for _, row := range query[struct {
		part
		catalog.Constraint
		TypeOID, ReferencedOID uint32
		ReferencedNumbers      []int
		CheckSQL               *string
	}](r, "constraints") {
		c := &row.Constraint
		c.Check = r.expr(at(classConstraint, row.OID), row.CheckSQL)
		if target := r.relations[row.ReferencedOID]; target != nil {
			c.References, c.RefColumns = target.Name, columnNames(target, row.ReferencedNumbers)
		}
		if rel := r.relations[row.RelationOID]; rel != nil {
			c.Columns = columnNames(rel, row.ColumnNumbers)
			rel.Constraints = append(rel.Constraints, c)
		} else if domain := r.types[row.TypeOID]; domain != nil {
			domain.Constraints = append(domain.Constraints, c)
		}
	}
}

func (r *reader) readIndexes() {
	for _, row := range query[struct {
		part
		catalog.Index
		WhereSQL *string
	}](r, "indexes") {
		if rel := r.relations[row.RelationOID]; rel != nil {
			row.Columns, row.Where = columnNames(rel, row.ColumnNumbers), r.expr(at(classRelation, row.OID), row.WhereSQL)
			rel.Indexes = append(rel.Indexes, &row.Index)
		}
	}
}

func (r *reader) readPolicies() {
	commands := map[string]catalog.Privilege{
		"r": catalog.Select, "a": catalog.Insert, "w": catalog.Update, "d": catalog.Delete, "*": catalog.RowCommands,
	}
	for _, row := range query[struct {
		part
		catalog.Policy
		Command                string
		UsingSQL, WithCheckSQL *string
	}](r, "policies") {
		if rel := r.relations[row.RelationOID]; rel != nil {
			self := at(classPolicy, row.OID)
			row.Commands, row.Using, row.WithCheck = commands[row.Command], r.expr(self, row.UsingSQL), r.expr(self, row.WithCheckSQL)
			rel.Policies = append(rel.Policies, &row.Policy)
		}
	}
}
