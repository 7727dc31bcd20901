package rules

import (
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// A Pass is one run of the rules over one project.
type Pass struct {
	*analysis.Unit

	rule     *Rule
	findings []finding.Finding
	gaps     []finding.Gap
}

// Report adds a finding of the running rule.
func (p *Pass) Report(f finding.Finding) {
	f.Rule = p.rule.ID
	if f.Severity == 0 {
		f.Severity = p.rule.Severity
	}
	p.findings = append(p.findings, f)
}

// Gap records something that the running rule could not judge.
func (p *Pass) Gap(g finding.Gap) { p.gaps = append(p.gaps, g) }

// Reported lists the findings so far, so that a rule can stay silent about a
// cause that an earlier one has covered.
func (p *Pass) Reported() []finding.Finding { return p.findings }

// Run applies every rule to a project.
func Run(unit *analysis.Unit) ([]finding.Finding, []finding.Gap) {
	p := &Pass{Unit: unit}
	for _, p.rule = range All() {
		if p.rule.Run != nil {
			p.rule.Run(p)
		}
	}
	return p.findings, p.gaps
}
