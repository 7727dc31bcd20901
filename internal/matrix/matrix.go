// Package matrix lays out who reaches what, and how that changed between two
// versions of a project. Its values are plain data that marshal to the JSON of
// the access and diff commands.
package matrix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

// A Matrix is the access to some of a project's tables, views and buckets.
type Matrix struct {
	Version int     `json:"version"`
	Tables  []Table `json:"tables"`
}

// A Table is the access to one table, view or bucket.
type Table struct {
	Object string `json:"object"`
	// Bucket is set for the part of storage.objects that is one bucket.
	Bucket string `json:"bucket,omitempty"`
	Kind   string `json:"kind"`
	// Exposed says that the API serves its schema.
	Exposed bool `json:"exposed"`
	RLS     bool `json:"rls_enabled"`
	// Intent is "private", "public" or "unclear", and Why the evidence.
	Intent        string   `json:"intent"`
	Why           string   `json:"why,omitempty"`
	UserColumns   []string `json:"user_columns,omitempty"`
	TenantColumns []string `json:"tenant_columns,omitempty"`
	Parent        string   `json:"parent,omitempty"`
	// Trusted lists the columns that policies rely on.
	Trusted []string `json:"trusted_columns,omitempty"`
	Callers []Row    `json:"callers"`
}

// A Row is what one caller can do.
type Row struct {
	Caller string `json:"caller"`
	Kind   string `json:"kind"`
	// Role is the database role, and Source the column or claim that holds the caller's own.
	Role   string `json:"role"`
	Source string `json:"source,omitempty"`
	Select Cell   `json:"select"`
	Insert Cell   `json:"insert"`
	Update Cell   `json:"update"`
	Delete Cell   `json:"delete"`
}

// Cells lists the cells in the order of catalog.RowCommands.
func (r *Row) Cells() []*Cell { return []*Cell{&r.Select, &r.Insert, &r.Update, &r.Delete} }

// A Cell is the rows that one caller reaches with one command.
type Cell struct {
	// Reach is none, own, tenant, matching, unknown or all, and Rows says it in words.
	Reach string `json:"reach"`
	Rows  string `json:"rows"`
	// Refusal says why the whole database role is refused, if it is.
	Refusal string `json:"refusal,omitempty"`
	// Withheld lists the columns that the command cannot read, set or change.
	Withheld []string `json:"withheld_columns,omitempty"`
	Policies []Policy `json:"policies,omitempty"`

	outcome access.Outcome
}

// A Policy is what one policy adds to a cell.
type Policy struct {
	Name      string `json:"name"`
	Reach     string `json:"reach"`
	Condition string `json:"condition,omitempty"`
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
}

// A subject is a relation, or one bucket of storage.objects, in one version of a project.
type subject struct {
	unit     *analysis.Unit
	relation *catalog.Relation
	bucket   *access.Bucket
}

func subjects(unit *analysis.Unit) []subject {
	var all []subject
	for _, r := range unit.Access.Relations() {
		if r.Name != access.StorageObjects || len(unit.Access.Buckets()) == 0 {
			all = append(all, subject{unit: unit, relation: r})
		}
	}
	if objects := unit.Catalog.Relations[access.StorageObjects]; objects != nil {
		for _, b := range unit.Access.Buckets() {
			all = append(all, subject{unit, objects, &b})
		}
	}
	return all
}

func (s subject) bucketID() string {
	if s.bucket == nil {
		return ""
	}
	return s.bucket.ID
}

func (s subject) reach(command catalog.Privilege, c access.Caller) access.Reach {
	if s.bucket != nil {
		return s.unit.Access.BucketReach(s.bucket.ID, command, c)
	}
	return s.unit.Access.Reach(s.relation.Name, command, c)
}

func (s subject) withheld(command catalog.Privilege, c access.Caller) []string {
	if s.bucket != nil {
		return nil
	}
	return s.unit.Access.Withheld(s.relation, command, c)
}

// Of returns the access to the table, view or bucket of a name or, for "", to
// all that the API serves. Paths are relative to dir.
func Of(unit *analysis.Unit, dir, name string) (*Matrix, error) {
	m := &Matrix{Version: 1, Tables: []Table{}}
	trust := unit.Access.Trust()
	var known []string
	for _, s := range subjects(unit) {
		names := []string{s.relation.Name.String(), s.relation.Name.Name, s.bucketID()}
		if known = append(known, names...); name == "" && unit.Access.Serves(s.relation) || name != "" && slices.Contains(names, strings.ReplaceAll(name, `"`, "")) {
			m.Tables = append(m.Tables, s.table(dir, trust))
		}
	}
	if name != "" && len(m.Tables) == 0 {
		return nil, fmt.Errorf("there is no table, view or bucket %q%s", name, cmp.Or(suggest.DidYouMean(name, known), `; "rlsvet access" lists them`))
	}
	return m, nil
}

func (s subject) table(dir string, trust []access.Trusted) Table {
	model, r := s.unit.Access, s.relation
	t := Table{Object: r.Name.String(), Bucket: s.bucketID(), Kind: string(r.Kind), Exposed: model.Serves(r), RLS: r.RLS, Intent: "unclear"}
	switch intent := model.Intent(r.Name); {
	case s.bucket != nil:
		if t.Kind = "bucket"; s.bucket.Public {
			t.Intent, t.Why = "public", "anyone with a file's URL can download it"
		} else if s.bucket.Declared {
			t.Intent = "private"
		}
	case r.Query != nil:
	case intent.Private:
		t.Intent, t.Why = "private", intent.Why
	case intent.Published:
		t.Intent, t.Why = "public", intent.Why
	}
	owners := model.Ownership(r.Name)
	for _, u := range owners.UserColumns {
		t.UserColumns = append(t.UserColumns, u.Column)
	}
	for _, l := range owners.TenantColumns {
		t.TenantColumns = append(t.TenantColumns, l.Column)
	}
	if owners.Parent != nil {
		t.Parent = owners.Parent.Table.String()
	}
	for _, trusted := range trust {
		if trusted.Table == r.Name {
			t.Trusted = append(t.Trusted, trusted.Column)
		}
	}
	for _, c := range model.Callers(r.Name) {
		row := Row{Caller: c.Name, Kind: c.Kind.String(), Role: c.Role, Source: c.Source()}
		for i, command := range catalog.RowCommands.Each() {
			*row.Cells()[i] = s.cell(dir, command, c)
		}
		t.Callers = append(t.Callers, row)
	}
	return t
}

func (s subject) cell(dir string, command catalog.Privilege, c access.Caller) Cell {
	reach := s.reach(command, c)
	cell := Cell{Reach: reach.Extent.String(), Rows: reach.String(), Refusal: reach.Refusal.String()}
	if cell.outcome, _ = s.unit.Access.Outcome(s.relation.Name, command, c); reach.Extent != access.None {
		cell.Withheld = s.withheld(command, c)
	}
	for _, part := range reach.Widest() {
		if p := s.policy(dir, command, part); p != nil && !slices.Contains(cell.Policies, *p) {
			cell.Policies = append(cell.Policies, *p)
		}
	}
	return cell
}

// policy returns nil for a part that no policy gives.
func (s subject) policy(dir string, command catalog.Privilege, part access.Part) *Policy {
	if part.Policy == nil {
		return nil
	}
	p := &Policy{Name: part.Policy.Name, Reach: part.Extent.String(), Condition: part.Condition}
	p.File, p.Line = locate(s.unit, dir, access.ClauseFor(command).Of(part.Policy).SetAt)
	return p
}

func locate(unit *analysis.Unit, dir string, span source.Span) (file string, line int) {
	if !span.IsValid() {
		return "", 0
	}
	at := report.At(unit.Tree, dir, span)
	return at.File, at.Line
}
