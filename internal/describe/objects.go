package describe

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
)

// A Function is a function or a procedure.
type Function struct {
	Schema   string   `json:"schema"`
	Name     string   `json:"name"`
	Kind     string   `json:"kind"`
	Origin   string   `json:"origin"`
	Owner    string   `json:"owner"`
	ArgCount int      `json:"arg_count"`
	ArgTypes []string `json:"arg_types"`
	ArgNames []string `json:"arg_names"`
	// ArgDefaults has one entry for each of the last arguments, which a call may leave out.
	ArgDefaults     []string          `json:"arg_defaults,omitempty"`
	Returns         string            `json:"returns"`
	Language        string            `json:"language"`
	Volatility      string            `json:"volatility"`
	SecurityDefiner bool              `json:"security_definer"`
	SearchPathSet   bool              `json:"search_path_set"`
	ReturnsTrigger  bool              `json:"returns_trigger"`
	Settings        map[string]string `json:"settings,omitempty"`
	Execute         map[string]bool   `json:"execute"`
	// Body is given only for a function that was asked for by name.
	Body    string           `json:"body,omitempty"`
	Comment string           `json:"comment,omitempty"`
	At      *report.Location `json:"defined_at,omitempty"`
}

// A Type is an enum, a domain, a composite or a range.
type Type struct {
	Schema      string           `json:"schema"`
	Name        string           `json:"name"`
	Kind        string           `json:"kind"`
	Labels      []string         `json:"labels,omitempty"`
	Attributes  []Column         `json:"attributes,omitempty"`
	BaseType    string           `json:"base_type,omitempty"`
	Constraints []Constraint     `json:"constraints,omitempty"`
	At          *report.Location `json:"defined_at,omitempty"`
}

// A Schema is a namespace.
type Schema struct {
	Name       string              `json:"name"`
	Owner      string              `json:"owner"`
	Privileges map[string][]string `json:"privileges"`
}

// A Role is a database role.
type Role struct {
	Name      string   `json:"name"`
	Login     bool     `json:"login"`
	BypassRLS bool     `json:"bypass_rls"`
	MemberOf  []string `json:"member_of"`
}

// An Extension is one that a migration installs.
type Extension struct {
	Name   string `json:"name"`
	Schema string `json:"schema"`
}

// A Publication streams the changes of tables.
type Publication struct {
	Name      string   `json:"name"`
	AllTables bool     `json:"all_tables"`
	Tables    []string `json:"tables"`
	Schemas   []string `json:"schemas,omitempty"`
}

// An EventTrigger runs a function on DDL.
type EventTrigger struct {
	Name     string   `json:"name"`
	Event    string   `json:"event"`
	Tags     []string `json:"tags,omitempty"`
	Function string   `json:"function"`
	Enabled  bool     `json:"enabled"`
}

// A Bucket is a storage bucket that a migration makes or changes.
type Bucket struct {
	ID     string `json:"id"`
	Public bool   `json:"public"`
}

func (s Subject) function(f *catalog.Function) Function {
	_, pathSet := f.Settings["search_path"]
	function := Function{
		Schema: f.Name.Schema, Name: f.Name.Name, Kind: f.Kind, Origin: origins[f.Origin], Owner: f.Owner,
		ArgTypes: []string{}, ArgNames: []string{}, Returns: result(f), Language: f.Language, Volatility: f.Volatility,
		SecurityDefiner: f.SecurityDefiner, SearchPathSet: pathSet, ReturnsTrigger: f.IsTrigger(), Settings: f.Settings,
		Execute: map[string]bool{}, Comment: f.Comment, At: s.locate(f.DefinedAt),
	}
	for _, p := range f.Inputs() {
		function.ArgTypes, function.ArgNames = append(function.ArgTypes, p.Type), append(function.ArgNames, p.Name)
		function.ArgCount++
		if p.Default != "" {
			function.ArgDefaults = append(function.ArgDefaults, p.Default)
		}
	}
	for _, role := range s.Roles {
		function.Execute[role] = s.Catalog.CanExecute(role, f)
	}
	return function
}

func result(f *catalog.Function) string {
	var columns []string
	for _, p := range f.Parameters {
		if p.Mode == "table" {
			columns = append(columns, p.Name+" "+p.Type)
		}
	}
	switch {
	case columns != nil:
		return "table (" + strings.Join(columns, ", ") + ")"
	case f.ReturnsSet:
		return "setof " + f.Returns
	}
	return f.Returns
}

func (s Subject) userType(t *catalog.Type) Type {
	return Type{
		Schema: t.Name.Schema, Name: t.Name.Name, Kind: t.Kind, Labels: t.Labels, Attributes: s.columns(t.Attributes),
		BaseType: t.BaseType, Constraints: constraints(t.Constraints), At: s.locate(t.CreatedAt),
	}
}

func (s Subject) addGlobals(d *Document) {
	c := s.Catalog
	for _, schema := range lists.ByKey(c.Schemas) {
		if schema.Origin == catalog.FromProject || schema.Name == "public" {
			d.Schemas = append(d.Schemas, Schema{schema.Name, schema.Owner, s.granted(schema.ACL)})
		}
	}
	for _, role := range lists.ByKey(c.Roles) {
		if role.Origin == catalog.FromProject {
			d.Roles = append(d.Roles, Role{role.Name, role.Login, role.BypassRLS || role.Superuser, lists.OrEmpty(role.MemberOf)})
		}
	}
	for _, e := range lists.ByKey(c.Extensions) {
		if e.Origin == catalog.FromProject {
			d.Extensions = append(d.Extensions, Extension{e.Name, e.Schema})
		}
	}
	for _, p := range lists.ByKey(c.Publications) {
		publication := Publication{Name: p.Name, AllTables: p.AllTables, Tables: []string{}, Schemas: p.Schemas}
		for _, table := range p.Tables {
			publication.Tables = append(publication.Tables, table.String())
		}
		if slices.Sort(publication.Tables); p.CreatedAt.IsValid() || len(p.Tables)+len(p.Schemas) > 0 {
			d.Publications = append(d.Publications, publication)
		}
	}
	for _, t := range lists.ByKey(c.EventTriggers) {
		d.EventTriggers = append(d.EventTriggers, EventTrigger{t.Name, t.Event, t.Tags, t.Function.String(), !t.Disabled})
	}
	for _, bucket := range lists.ByKey(c.Buckets) {
		d.Buckets = append(d.Buckets, Bucket{bucket.ID, bucket.Public})
	}
}
