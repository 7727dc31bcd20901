package mcpserver

import (
	"context"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/matrix"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/report"
)

func (s *server) rls(ctx context.Context, in tableArguments) (result, error) {
	v, name, err := s.table(ctx, in)
	subject := name.String()
	if err != nil && v.Unit != nil && v.Catalog.Relations[access.StorageObjects] != nil && slices.ContainsFunc(v.Access.Buckets(), func(b access.Bucket) bool { return b.ID == in.Table }) {
		name, subject, err = access.StorageObjects, in.Table, nil
	}
	if err != nil {
		return result{}, err
	}
	about := v.judge().Clone()
	about.Findings = slices.DeleteFunc(about.Findings, func(f finding.Finding) bool { return f.Object != name.String() })
	found := answer{"findings": report.Locate(about, v.reading.Start).Findings, "overlaps": v.overlaps(v.Catalog.Relations[name])}
	// The matrix leaves out those of the platform's tables that no request reaches.
	if reach, err := matrix.Of(v.Unit, v.reading.Start, subject); err == nil {
		found["access"] = condense(reach.Tables)
	}
	return v.answer(v.policiesOf(name), found), nil
}

func (v view) policiesOf(name catalog.Name) answer {
	document := v.describe(name)
	table := document.Tables[0]
	return answer{
		"table": name.String(), "defined_at": table.At, "rls_enabled": table.RLSEnabled, "rls_forced": table.RLSForced,
		"security_invoker": table.SecurityInvoker, "policies": document.Policies,
	}
}

// longestCondition keeps the answer short for a policy with dozens of ways to pass. The policy itself is given whole.
const longestCondition = 300

// condense lists each policy once for each reach in a cell, with its conditions joined.
func condense(tables []matrix.Table) []matrix.Table {
	brief := func(text string) string { return phrase.Shorten(report.Line(text), longestCondition) }
	for _, table := range tables {
		for i := range table.Callers {
			for _, cell := range table.Callers[i].Cells() {
				cell.Rows, cell.Policies = brief(cell.Rows), joinConditions(cell.Policies)
				for n, p := range cell.Policies {
					cell.Policies[n].Condition = brief(p.Condition)
				}
			}
		}
	}
	return tables
}

func joinConditions(policies []matrix.Policy) []matrix.Policy {
	var joined []matrix.Policy
	for _, p := range policies {
		same := func(other matrix.Policy) bool {
			return other.Name == p.Name && other.Reach == p.Reach && other.Condition != "" && p.Condition != ""
		}
		if i := slices.IndexFunc(joined, same); i >= 0 {
			joined[i].Condition += " or " + p.Condition
		} else {
			joined = append(joined, p)
		}
	}
	return joined
}

// An overlap is permissive policies that apply together, so that a row need pass only one.
type overlap struct {
	Command  string   `json:"command"`
	Roles    []string `json:"roles"`
	Policies []string `json:"policies"`
}

func (v view) overlaps(table *catalog.Relation) []overlap {
	all := []overlap{}
	for _, command := range catalog.RowCommands.Each() {
		for _, role := range v.Access.Roles() {
			next := overlap{Command: command.String(), Roles: []string{role}}
			for _, p := range table.Policies {
				if p.Permissive && v.Access.Applies(p, role, command) {
					next.Policies = append(next.Policies, p.Name)
				}
			}
			if i := slices.IndexFunc(all, func(o overlap) bool { return o.Command == next.Command && slices.Equal(o.Policies, next.Policies) }); i >= 0 {
				all[i].Roles = append(all[i].Roles, role)
			} else if len(next.Policies) > 1 {
				all = append(all, next)
			}
		}
	}
	return all
}
