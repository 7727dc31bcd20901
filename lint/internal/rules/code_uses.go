package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// A reliance is all that the rules about the schema know of the code. It seldom
// changes, so their findings outlast most edits.
type reliance struct {
	// trusted holds, by table and column, a guard that tests the column.
	trusted map[catalog.Name]map[string]finding.Place
	// called marks the functions that the code calls.
	called map[catalog.Name]bool
}

func relianceOf(code *app.Model) reliance {
	r := reliance{map[catalog.Name]map[string]finding.Place{}, map[catalog.Name]bool{}}
	for _, entry := range code.Entries {
		for _, use := range entry.Uses {
			if g := use.Guard; g.Kind == app.GuardRole && g.On.Name != "" {
				if r.trusted[g.On.Table] == nil {
					r.trusted[g.On.Table] = map[string]finding.Place{}
				}
				r.trusted[g.On.Table][g.On.Name] = finding.Place{At: g.At, Message: "this check trusts " + g.On.Name}
			}
		}
	}
	for _, call := range code.Calls {
		if call.Kind == app.RPCCall {
			r.called[objectOf(call)] = true
		}
	}
	return r
}

// String is the same for equal reliances, since fmt sorts maps.
func (r reliance) String() string { return fmt.Sprint(r.trusted, r.called) }

func objectOf(call *app.Call) catalog.Name {
	return catalog.Name{Schema: cmp.Or(call.Object.Schema, "public"), Name: call.Object.Name}
}

// mostUses bounds the related locations that show code.
const mostUses = 10

// withUses adds to findings the code that uses their tables, views and functions.
func withUses(findings []finding.Finding, code *app.Model) []finding.Finding {
	uses := map[string][]finding.Place{}
	for _, call := range code.Calls {
		name, remark := objectOf(call).String(), "the code runs "+call.Operation+" on it"
		if call.Kind == app.RPCCall {
			remark = "the code calls it"
		}
		if len(uses[name]) < mostUses {
			uses[name] = append(uses[name], finding.Place{At: call.At, Message: remark})
		}
	}
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.Severity > finding.Note && f.Rule != finding.MigrationInvalid {
			findings[i].Related = slices.Concat(f.Related, uses[f.Object])
		}
	}
	return findings
}
