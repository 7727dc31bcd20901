package rules

import (
	"maps"
	"reflect"
	"slices"
	"sync"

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
	var code, names, repository Outcome
	// The access model serves one goroutine, and the other rules do not ask it.
	naming := newPass(unit.WithoutAccess())
	waitForNames := inBackground(func() { names = naming.apply(nameRules) })
	waitForCode := inBackground(func() {
		code = cached(unit, unit.CodeKey, "code rules", func() Outcome { return newPass(unit.CodeOnly()).apply(codeRules) })
		if first {
			repository = newPass(unit.CodeOnly()).apply(repositoryRules)
		}
	})
	relied, judged := relianceOf(unit.App), false
	judgeSchema := sync.OnceValue(func() Outcome {
		p := newPass(unit.SchemaOnly())
		p.code, p.schema, judged = relied, watchSchema(unit, relied), true
		return p.apply(schemaRules)
	})
	if unit.AnswersLag { // or every edit to the code would work the same ones out again
		judgeSchema()
	}
	schema := cached(unit, unit.SchemaKey, "schema rules "+relied.String(), judgeSchema)
	schema = weighScripts(unit, schema)
	joining := newPass(unit)
	joining.findings, joining.asksAll = withUses(schema.Findings, unit.App), judged
	joining.apply(joinedRules)
	waitForNames()
	maps.Copy(joining.values, naming.values)
	joined := joining.apply(lastRules)
	unit.SaveSQLNames()
	if judged { // or else most answers went unused, and would be dropped
		unit.SaveAnswers()
	}
	waitForCode()
	return Outcome{
		Findings: slices.Concat(joined.Findings, names.Findings, code.Findings, repository.Findings),
		Gaps:     slices.Concat(schema.Gaps, joined.Gaps, names.Gaps, code.Gaps, repository.Gaps),
	}
}

// inBackground starts some work. If that panics, so does wait, where the caller can recover from it.
func inBackground(work func()) (wait func()) {
	var group errgroup.Group
	group.Go(analysis.Recovered(func() error {
		work()
		return nil
	}))
	return func() {
		if err := group.Wait(); err != nil {
			panic(err)
		}
	}
}

func newPass(unit *analysis.Unit) *Pass { return &Pass{Unit: unit, values: map[reflect.Type]any{}} }

// apply runs more rules, and returns all that the pass has found.
func (p *Pass) apply(rules []*Rule) Outcome {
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
