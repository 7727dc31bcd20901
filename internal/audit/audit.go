// Package audit sets out, for a reviewer, who can reach what in one database.
//
// Its four lists are facts of the catalog, which no ignore removes. What counts
// as a finding is for the rules to say.
package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rlsvet/rlsvet/internal/advisor"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

// Input is what an audit is made from.
type Input struct {
	Unit *analysis.Unit
	// Judged is what the rules found in Unit.
	Judged *finding.Report
	// Server is the database that the catalog was read from, or nil.
	Server  *live.Server
	Schemas []string
	// Dir is the folder that paths are relative to.
	Dir        string
	ProjectRef ProjectRef
	Commit     string
	Time       time.Time
	// Opinion is nil when the advisors were not asked.
	Opinion *advisor.Opinion
}

// A Report is an audit, in the shape of the JSON output.
type Report struct {
	report.Document
	// Source is "live" or "migrations".
	Source string       `json:"source"`
	Server *live.Server `json:"server,omitempty"`
	ProjectRef
	Time    time.Time `json:"time"`
	Commit  string    `json:"commit"`
	Schemas []string  `json:"schemas"`
	// Elsewhere counts, by schema, the errors and warnings that the audit does not cover.
	Elsewhere map[string]int `json:"findings_in_other_schemas"`

	RLSOff      []OpenTable  `json:"rls_off"`
	AlwaysTrue  []OpenPolicy `json:"always_true_policies"`
	AnonGrants  []AnonGrant  `json:"anon_grants"`
	Suggestions []Suggestion `json:"suggestions"`

	Matrix      []Row       `json:"matrix"`
	ServiceRole ServiceRole `json:"service_role"`
	Advisors    *Comparison `json:"advisors,omitempty"`
	CatalogSQL  string      `json:"catalog_sql"`

	// Covered holds the findings of Document before they were located, in the same order.
	Covered *finding.Report `json:"-"`
	unit    *analysis.Unit
}

// Build makes the audit. It fails for a schema that does not exist, whose audit would look clean.
func Build(in Input) (*Report, error) {
	known := slices.Sorted(maps.Keys(in.Unit.Catalog.Schemas))
	for _, schema := range in.Schemas {
		if !slices.Contains(known, schema) {
			return nil, fmt.Errorf("there is no schema %q%s; name the ones to audit with --schema", schema, suggest.DidYouMean(schema, known))
		}
	}
	r := &Report{
		Source: "migrations", Server: in.Server, ProjectRef: in.ProjectRef, Time: in.Time.UTC().Truncate(time.Second), Commit: in.Commit,
		Schemas: slices.Compact(slices.Sorted(slices.Values(in.Schemas))), Elsewhere: map[string]int{}, CatalogSQL: live.Queries,
		RLSOff: []OpenTable{}, AlwaysTrue: []OpenPolicy{}, AnonGrants: []AnonGrant{}, Suggestions: []Suggestion{}, Matrix: []Row{},
		ServiceRole: ServiceRole{Grants: []ServiceGrant{}}, unit: in.Unit,
	}
	if in.Server != nil {
		r.Source = "live"
	}
	r.cover(in.Judged, known)
	r.Document = report.Locate(r.Covered, in.Dir)

	about := map[string][]finding.Finding{}
	for _, f := range r.Covered.Findings {
		about[f.Object] = append(about[f.Object], f)
	}
	for _, rel := range in.Unit.Catalog.SortedRelations() {
		if rel.Kind != catalog.Sequence && slices.Contains(r.Schemas, rel.Name.Schema) {
			r.add(subject{Relation: rel, unit: in.Unit, findings: about[rel.Name.String()]})
		}
	}
	if in.Opinion != nil {
		r.Advisors = r.compare(in.Opinion, about)
	}
	return r, nil
}

// cover leaves out the findings about objects in other schemas. Those in code stay.
func (r *Report) cover(judged *finding.Report, known []string) {
	r.Covered = judged.Clone()
	r.Covered.Findings = slices.DeleteFunc(r.Covered.Findings, func(f finding.Finding) bool {
		holds := func(schema string) bool { return strings.HasPrefix(f.Object, schema+".") }
		other := slices.IndexFunc(known, holds)
		if other < 0 || slices.ContainsFunc(r.Schemas, holds) || slices.Contains(r.unit.Sources, f.At.File) {
			return false
		}
		if f.Severity > finding.Note {
			r.Elsewhere[known[other]]++
		}
		return true
	})
}

// Origin says in a phrase what was audited.
func (r *Report) Origin() string {
	if r.Server == nil {
		return "the migrations (" + report.Count(len(r.unit.Project.Migrations), "file", "files") + "); no database was read"
	}
	return fmt.Sprintf("the live database %s (PostgreSQL %s), read as %s in one read-only transaction", r.Server.Database, r.Server.Version, r.Server.User)
}

// Totals says how much was found.
func (r *Report) Totals() string {
	return strings.Join([]string{
		report.Count(r.Summary.Errors, "error", "errors"), report.Count(r.Summary.Warnings, "warning", "warnings"),
		report.Count(r.Summary.Notes, "note", "notes"), report.Count(len(r.Gaps), "gap", "gaps"),
	}, ", ")
}

// Caveats lists what a reader must know before trusting the lists.
func (r *Report) Caveats() []string {
	caveats := slices.Clone(r.Summary.Assumptions)
	for _, schema := range slices.Sorted(maps.Keys(r.Elsewhere)) {
		caveats = append(caveats, fmt.Sprintf("Not covered: %s in schema %s, which --schema adds.", report.Count(r.Elsewhere[schema], "finding", "findings"), schema))
	}
	if r.Summary.Ignored > 0 {
		caveats = append(caveats, fmt.Sprintf("Ignore comments and the config dismiss %s.", report.Count(r.Summary.Ignored, "finding", "findings")))
	}
	if r.Advisors != nil && r.Advisors.Failure != "" {
		caveats = append(caveats, "Supabase's advisors could not be read: "+r.Advisors.Failure+".")
	}
	return caveats
}
