package audit

import (
	"slices"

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
	return slices.ContainsFunc(a.Commands, func(c Cell) bool { return c.Extent != access.None.String() })
}

func (s subject) row() Row {
	row := Row{
		Table: s.Name.String(), Kind: string(s.Kind), RLS: s.RLS, Exposed: s.unit.Access.Serves(s.Relation),
		Callers: []Access{}, Verdict: s.verdict(func(finding.Finding) bool { return true }), relation: s.Relation,
	}
	for _, caller := range s.unit.Access.Callers(s.Name) {
		reach := Access{Callers: []string{caller.Name}, kind: min(caller.Kind, access.Member)}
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

func (s subject) cell(command catalog.Privilege, caller access.Caller) Cell {
	reach := s.unit.Access.Reach(s.Name, command, caller)
	cell := Cell{command.String(), reach.Extent.String(), reach.String()}
	if reach.Refusal != access.NotRefused && reach.Refusal != access.NoPolicy {
		cell.Text = reach.Refusal.String()
	}
	return cell
}
