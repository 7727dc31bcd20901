package audit

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// A Row of the access matrix is one table or view.
type Row struct {
	Table string `json:"table"`
	Kind  string `json:"kind"`
	RLS   bool   `json:"rls"`
	// Exposed says that the API serves its schema.
	Exposed bool     `json:"exposed"`
	Callers []Access `json:"callers"`
	Verdict

	relation *catalog.Relation
}

// An Access is what some callers reach. Members and staff with the same reach share one.
type Access struct {
	Callers  []string `json:"callers"`
	Commands []Cell   `json:"commands"`

	kind access.CallerKind
}

// A Cell is the rows in reach of one command.
type Cell struct {
	Command string `json:"command"`
	// Extent is "none", "own", "tenant", "matching", "unknown" or "all".
	Extent string `json:"extent"`
	Text   string `json:"text"`
}

// Reaches reports whether any command gets a row.
func (a Access) Reaches() bool {
	return slices.ContainsFunc(a.Commands, func(c Cell) bool { return c.Extent != extentNames[access.None] })
}

func (s subject) anon(role string) access.Caller {
	caller := s.unit.Access.Anon()
	caller.Role = role
	return caller
}

func (s subject) row() Row {
	row := Row{
		Table: s.Name.String(), Kind: string(s.Kind), RLS: s.RLS, Exposed: s.unit.Project.Settings.Exposes(s.Name.Schema),
		Callers: []Access{}, Verdict: s.verdict(func(finding.Finding) bool { return true }), relation: s.Relation,
	}
	for _, caller := range s.unit.Access.Callers(s.Name) {
		reach := Access{Callers: []string{caller.Name}, kind: caller.Kind}
		for _, command := range catalog.RowCommands.Each() {
			reach.Commands = append(reach.Commands, s.cell(command, caller))
		}
		alike := func(a Access) bool { return a.kind == reach.kind && slices.Equal(a.Commands, reach.Commands) }
		if i := slices.IndexFunc(row.Callers, alike); i >= 0 {
			row.Callers[i].Callers = append(row.Callers[i].Callers, caller.Name)
		} else {
			row.Callers = append(row.Callers, reach)
		}
	}
	return row
}

var (
	extentNames = map[access.Extent]string{
		access.None: "none", access.Own: "own", access.Tenant: "tenant", access.Matching: "matching", access.Unknown: "unknown", access.All: "all",
	}
	extentWords = map[access.Extent]string{
		access.Own: "own rows", access.Tenant: "tenant's rows", access.Matching: "rows", access.Unknown: "unknown", access.All: "all rows",
	}
	refusalWords = map[access.Refusal]string{
		access.NoSchemaUsage: "no use of the schema", access.NoGrant: "no grant", access.Recursion: "fails: the policies recurse",
	}
)

func (s subject) cell(command catalog.Privilege, caller access.Caller) Cell {
	reach := s.unit.Access.Reach(s.Name, command, caller)
	return Cell{command.String(), extentNames[reach.Extent], describe(reach)}
}

func describe(reach access.Reach) string {
	if refusal, refused := refusalWords[reach.Refusal]; refused {
		return refusal
	}
	switch reach.Extent {
	case access.None:
		return "no rows"
	case access.All:
		return extentWords[access.All]
	}
	var parts []string
	for _, part := range reach.Parts {
		words := extentWords[part.Extent]
		switch {
		case part.Condition == "":
		case part.Extent == access.Unknown:
			words += " (" + part.Condition + ")"
		default:
			words += " where " + part.Condition
		}
		if part.Extent != access.None && !slices.Contains(parts, words) {
			parts = append(parts, words)
		}
	}
	if len(parts) == 0 {
		return extentWords[reach.Extent]
	}
	return strings.Join(parts, "; ")
}
