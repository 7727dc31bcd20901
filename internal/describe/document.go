// Package describe presents a catalog to people and to programs.
package describe

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Document lists a project's own objects. Its JSON form is the output of "rlsvet schema".
type Document struct {
	Version       int            `json:"version"`
	Tables        []Table        `json:"tables"`
	Policies      []Policy       `json:"policies"`
	Functions     []Function     `json:"functions"`
	Triggers      []Trigger      `json:"triggers"`
	Types         []Type         `json:"types"`
	Schemas       []Schema       `json:"schemas"`
	Roles         []Role         `json:"roles"`
	Extensions    []Extension    `json:"extensions"`
	Publications  []Publication  `json:"publications"`
	EventTriggers []EventTrigger `json:"event_triggers"`
	Buckets       []Bucket       `json:"buckets"`
	// Assumed names the tables that migrations use but never create.
	Assumed []string `json:"assumed"`
	Gaps    []Gap    `json:"gaps"`

	roles []string
}

// A Gap is a statement whose effect the document lacks.
type Gap struct {
	*report.Location
	Reason string `json:"reason"`
}

// A Subject is a catalog and what is needed to present it.
type Subject struct {
	Catalog *catalog.Catalog
	Gaps    []finding.Gap
	// Roles are those whose privileges are shown.
	Roles []string
	Tree  *source.Tree
	// Dir is the folder that paths are given from.
	Dir string

	live bool
}

// Of returns the subject for a project, whose paths are given from dir.
func Of(unit *analysis.Unit, dir string) Subject {
	s := Subject{Catalog: unit.Catalog, Roles: unit.Project.Settings.APIRoles(), Tree: unit.Tree, Dir: dir, live: unit.IsLive()}
	if !s.live {
		s.Gaps = unit.Replay.Gaps
	}
	return s
}

func (s Subject) newDocument() *Document {
	d := &Document{
		Version: 1, Tables: []Table{}, Policies: []Policy{}, Functions: []Function{}, Triggers: []Trigger{}, Types: []Type{},
		Schemas: []Schema{}, Roles: []Role{}, Extensions: []Extension{}, Publications: []Publication{},
		EventTriggers: []EventTrigger{}, Buckets: []Bucket{}, Assumed: []string{}, Gaps: []Gap{}, roles: s.Roles,
	}
	for _, gap := range s.Gaps {
		d.Gaps = append(d.Gaps, Gap{s.locate(gap.At), gap.Reason})
	}
	return d
}

// All describes what the project made, its policies and triggers on other tables included.
func (s Subject) All() *Document {
	d, c := s.newDocument(), s.Catalog
	for _, rel := range c.SortedRelations() {
		switch {
		case rel.Kind == catalog.Sequence:
		case rel.Origin == catalog.FromProject:
			d.Tables = append(d.Tables, s.table(rel))
		case rel.Origin == catalog.FromElsewhere:
			d.Assumed = append(d.Assumed, rel.Name.String())
		}
		if rel.Origin != catalog.FromExtension {
			s.addParts(d, rel)
		}
	}
	for _, f := range c.SortedFunctions() {
		if f.Origin == catalog.FromProject && f.Kind != "aggregate" {
			d.Functions = append(d.Functions, s.function(f))
		}
	}
	for _, t := range sortedTypes(c) {
		if t.Origin == catalog.FromProject {
			d.Types = append(d.Types, s.userType(t))
		}
	}
	s.addGlobals(d)
	return d
}

func sortedTypes(c *catalog.Catalog) []*catalog.Type {
	return slices.SortedFunc(maps.Values(c.Types), func(a, b *catalog.Type) int { return a.Name.Compare(b.Name) })
}

// locate returns nil for what has no place in the project.
func (s Subject) locate(at source.Span) *report.Location {
	if !at.IsValid() {
		return nil
	}
	location := report.At(s.Tree, s.Dir, at)
	return &location
}

// locateLater returns the last of some places that is not part of the statement at created, or nil.
func (s Subject) locateLater(created source.Span, places ...source.Span) *report.Location {
	places = lists.Filter(places, func(at source.Span) bool { return at.IsValid() && !created.Contains(at) })
	if len(places) == 0 {
		return nil
	}
	return s.locate(slices.MaxFunc(places, source.Span.Compare))
}

func sortedBy[T any](items []T, name func(T) string) []T {
	return slices.SortedFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(name(a), name(b)) })
}
