package rules

import (
	"path"
	"reflect"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Pass is one run of some rules over one project.
type Pass struct {
	*analysis.Unit

	// code and schema are set for the rules about the schema, which have no app model.
	code   reliance
	schema *watchedSchema
	// asksAll says that the access model's answers will be saved, so each that a later run may need must be asked for.
	asksAll bool
	// rule is nil in the narrow pass of perTable, whose findings are completed later.
	rule     *Rule
	findings []finding.Finding
	gaps     []finding.Gap
	values   map[reflect.Type]any
}

// Report adds a finding of the running rule.
func (p *Pass) Report(f finding.Finding) {
	if p.rule == nil {
		p.findings = append(p.findings, f)
		return
	}
	f.Rule = p.rule.ID
	if f.Severity == 0 {
		f.Severity = p.rule.Severity
	}
	if !p.rule.Once {
		f.Project = p.Project.Dir
	} else if p.outOfScope(f.At.File) {
		return
	}
	p.findings = append(p.findings, p.weighDoubts(f))
}

func (p *Pass) outOfScope(file string) bool {
	cfg := p.Project.Config
	return cfg.Excludes(file) || !cfg.Includes(file) && !source.Within(file, path.Dir(cfg.Path))
}

// Gap records something that the running rule could not judge.
func (p *Pass) Gap(g finding.Gap) { p.gaps = append(p.gaps, g) }

// Reported lists the findings so far, so that a rule can stay silent about a
// cause that an earlier one has covered.
func (p *Pass) Reported() []finding.Finding { return p.findings }

// shared builds a costly value once for all the rules that ask for its type.
func shared[T any](p *Pass, build func(*Pass) T) T {
	key := reflect.TypeFor[T]()
	if _, built := p.values[key]; !built {
		p.values[key] = build(p)
	}
	return p.values[key].(T)
}
