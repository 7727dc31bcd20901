package rules

import (
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// An Outcome is what some rules found.
type Outcome struct {
	Findings []finding.Finding
	Gaps     []finding.Gap
}

// Run applies the rules to a project. Those about the whole repository run
// only with the first.
func Run(unit *analysis.Unit, first bool) Outcome {
	var schema, code, both, repository Outcome
	// The access model serves one goroutine, and the other rules do not ask it.
	var others errgroup.Group
	others.Go(analysis.Recovered(func() error {
		code = cached(unit, unit.CodeKey, "code rules", func() Outcome { return apply(&Pass{Unit: unit.CodeOnly()}, codeRules) })
		if first {
			repository = apply(&Pass{Unit: unit.CodeOnly()}, repositoryRules)
		}
		return nil
	}))
	relied, judged := relianceOf(unit.App), false
	schema = cached(unit, unit.SchemaKey, "schema rules "+relied.String(), func() Outcome {
		judged = true
		return apply(&Pass{Unit: unit.SchemaOnly(), code: relied, schema: watchSchema(unit, relied)}, schemaRules)
	})
	schema.Findings = withUses(schema.Findings, unit.App)
	both = apply(&Pass{Unit: unit, findings: schema.Findings}, joinedRules)
	if judged { // or else most answers went unused, and would be dropped
		unit.SaveAnswers()
	}
	if err := others.Wait(); err != nil {
		panic(err) // here the caller can recover from it
	}
	return Outcome{
		Findings: slices.Concat(both.Findings, code.Findings, repository.Findings),
		Gaps:     slices.Concat(schema.Gaps, both.Gaps, code.Gaps, repository.Gaps),
	}
}

func apply(p *Pass, rules []*Rule) Outcome {
	p.values = map[reflect.Type]any{}
	for _, p.rule = range rules {
		if p.rule.Run != nil {
			p.rule.Run(p)
		}
	}
	return Outcome{p.findings, p.gaps}
}

func cached(unit *analysis.Unit, inputs cache.Key, name string, run func() Outcome) Outcome {
	if inputs == (cache.Key{}) {
		return run()
	}
	key := inputs.With(name)
	outcome, found := cache.Get[Outcome](unit.Tree.Cache, key)
	if !found {
		outcome = run()
		cache.Put(unit.Tree.Cache, key, outcome)
	}
	return outcome
}
