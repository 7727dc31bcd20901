package describe

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Table is a table or a view.
type Table struct {
	Schema     string `json:"schema"`
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	Origin     string `json:"origin"`
	Owner      string `json:"owner"`
	RLSEnabled bool   `json:"rls_enabled"`
	RLSForced  bool   `json:"rls_forced"`
	// SecurityInvoker is nil for all but a view.
	SecurityInvoker *bool    `json:"security_invoker"`
	Columns         []string `json:"columns"`
	// ColumnsPartial says that there may be more.
	ColumnsPartial bool                `json:"columns_partial,omitempty"`
	ColumnDetails  []Column            `json:"column_details"`
	Privileges     map[string][]string `json:"privileges"`
	Constraints    []Constraint        `json:"constraints,omitempty"`
	// ReferencedBy is given only for a table that was asked for by name.
	ReferencedBy []Reference      `json:"referenced_by,omitempty"`
	Indexes      []Index          `json:"indexes,omitempty"`
	Parents      []string         `json:"parents,omitempty"`
	Query        string           `json:"query,omitempty"`
	Comment      string           `json:"comment,omitempty"`
	At           *report.Location `json:"defined_at,omitempty"`
	RLSSetAt     *report.Location `json:"rls_set_at,omitempty"`
}

// A Column belongs to a Table or a composite Type.
type Column struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	NotNull   bool   `json:"not_null"`
	Default   string `json:"default,omitempty"`
	Identity  string `json:"identity,omitempty"`
	Generated string `json:"generated,omitempty"`
	// Privileges are those granted on the column alone.
	Privileges map[string][]string `json:"privileges,omitempty"`
	Comment    string              `json:"comment,omitempty"`
	// AddedAt is given for a column that came after its table, if that was asked for by name.
	AddedAt *report.Location `json:"added_at,omitempty"`
}

// A Constraint belongs to a Table or a domain.
type Constraint struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Columns    []string `json:"columns,omitempty"`
	Check      string   `json:"check,omitempty"`
	References string   `json:"references,omitempty"`
	RefColumns []string `json:"referenced_columns,omitempty"`
	OnDelete   string   `json:"on_delete,omitempty"`
}

// A Reference is a foreign key, seen from the table that it points to.
type Reference struct {
	Table string `json:"table"`
	Constraint
}

// An Index belongs to a Table.
type Index struct {
	Name   string `json:"name"`
	Method string `json:"method"`
	Unique bool   `json:"unique"`
	// Keys are columns and expressions.
	Keys  []string `json:"keys"`
	Where string   `json:"where,omitempty"`
}

// A Policy is a row level security policy. A clause that it lacks is nil.
type Policy struct {
	Schema     string           `json:"schema"`
	Table      string           `json:"table"`
	Name       string           `json:"name"`
	Command    string           `json:"command"`
	Permissive bool             `json:"permissive"`
	Roles      []string         `json:"roles"`
	Using      *string          `json:"using"`
	WithCheck  *string          `json:"with_check"`
	At         *report.Location `json:"defined_at,omitempty"`
	// ChangedAt is the last ALTER POLICY that set a clause or the roles.
	ChangedAt *report.Location `json:"changed_at,omitempty"`
}

// A Trigger is one on a table or a view.
type Trigger struct {
	Schema   string           `json:"schema"`
	Table    string           `json:"table"`
	Name     string           `json:"name"`
	Timing   string           `json:"timing"`
	Events   []string         `json:"events"`
	PerRow   bool             `json:"per_row"`
	When     string           `json:"when,omitempty"`
	Function string           `json:"function"`
	Enabled  bool             `json:"enabled"`
	At       *report.Location `json:"defined_at,omitempty"`
}

var origins = map[catalog.Origin]string{
	catalog.FromProject: "project", catalog.FromPlatform: "platform", catalog.FromExtension: "extension", catalog.FromElsewhere: "assumed",
}

func (s Subject) table(rel *catalog.Relation) Table {
	t := Table{
		Schema: rel.Name.Schema, Name: rel.Name.Name, Kind: string(rel.Kind), Origin: origins[rel.Origin], Owner: rel.Owner,
		RLSEnabled: rel.RLS, RLSForced: rel.RLSForced, Columns: []string{}, ColumnsPartial: rel.ColumnsPartial,
		ColumnDetails: s.columns(rel.Columns), Privileges: map[string][]string{}, Constraints: constraints(rel.Constraints),
		Query: sqlOf(rel.Query), Comment: rel.Comment, At: s.locate(rel.CreatedAt), RLSSetAt: s.locate(rel.RLSSetAt),
	}
	if rel.Kind == catalog.View {
		t.SecurityInvoker = new(rel.SecurityInvoker)
	}
	for _, column := range rel.Columns {
		t.Columns = append(t.Columns, column.Name)
	}
	for _, role := range s.Roles {
		t.Privileges[role] = upperNames(s.Catalog.RelationPrivileges(role, rel) & (catalog.RowCommands | catalog.Truncate))
	}
	for _, index := range rel.Indexes {
		t.Indexes = append(t.Indexes, Index{index.Name, index.Method, index.Unique, indexKeys(index), sqlOf(index.Where)})
	}
	for _, parent := range rel.Parents {
		t.Parents = append(t.Parents, parent.String())
	}
	return t
}

func (s Subject) columns(columns []*catalog.Column) []Column {
	all := []Column{}
	for _, c := range columns {
		column := Column{
			Name: c.Name, Type: c.Type, NotNull: c.NotNull, Default: sqlOf(c.Default), Identity: c.Identity,
			Generated: sqlOf(c.Generated), Comment: c.Comment,
		}
		if len(c.ACL) > 0 {
			column.Privileges = s.granted(c.ACL)
		}
		all = append(all, column)
	}
	return all
}

func (s Subject) granted(acl catalog.ACL) map[string][]string {
	privileges := map[string][]string{}
	for _, role := range s.Roles {
		privileges[role] = upperNames(s.Catalog.Granted(role, acl))
	}
	return privileges
}

func constraints(all []*catalog.Constraint) (described []Constraint) {
	for _, c := range all {
		constraint := Constraint{Name: c.Name, Kind: string(c.Kind), Columns: c.Columns, Check: sqlOf(c.Check)}
		if c.Kind == catalog.ForeignKey {
			constraint.References, constraint.RefColumns, constraint.OnDelete = c.References.String(), c.RefColumns, c.OnDelete
		}
		described = append(described, constraint)
	}
	return described
}

func indexKeys(index *catalog.Index) []string {
	keys, expressions := lists.OrEmpty(index.Columns), index.Expressions
	for i, key := range keys {
		if key == "" && len(expressions) > 0 {
			keys[i], expressions = expressions[0].SQL, expressions[1:]
		}
	}
	return keys
}

// addParts leaves out the copies that partitions have of their parents' triggers.
func (s Subject) addParts(d *Document, rel *catalog.Relation) {
	for _, p := range sortedBy(rel.Policies, func(p *catalog.Policy) string { return p.Name }) {
		policy := Policy{
			Schema: rel.Name.Schema, Table: rel.Name.Name, Name: p.Name, Command: "ALL", Permissive: p.Permissive,
			Roles: p.Roles, Using: clause(p.Using), WithCheck: clause(p.WithCheck), At: s.locate(p.CreatedAt),
			ChangedAt: s.locateLater(p.CreatedAt, p.RolesSetAt, setAt(p.Using), setAt(p.WithCheck)),
		}
		if p.Commands != catalog.RowCommands {
			policy.Command = strings.ToUpper(p.Commands.String())
		}
		d.Policies = append(d.Policies, policy)
	}
	for _, t := range sortedBy(rel.Triggers, func(t *catalog.Trigger) string { return t.Name }) {
		if !t.Inherited {
			d.Triggers = append(d.Triggers, Trigger{
				Schema: rel.Name.Schema, Table: rel.Name.Name, Name: t.Name, Timing: t.Timing, Events: upperNames(t.Events),
				PerRow: t.PerRow, When: sqlOf(t.When), Function: t.Function.String(), Enabled: !t.Disabled, At: s.locate(t.CreatedAt),
			})
		}
	}
}

func clause(e *catalog.Expr) *string {
	if e == nil {
		return nil
	}
	return new(e.SQL)
}

func setAt(e *catalog.Expr) source.Span {
	if e == nil {
		return source.Span{}
	}
	return e.SetAt
}

func sqlOf(e *catalog.Expr) string {
	if e == nil {
		return ""
	}
	return e.SQL
}

func upperNames(privileges catalog.Privilege) []string {
	names := lists.OrEmpty(privileges.Names())
	for i, name := range names {
		names[i] = strings.ToUpper(name)
	}
	return names
}
