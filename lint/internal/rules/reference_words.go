package rules

import (
	"github.com/rlsvet/rlsvet/internal/bundle"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/reference"
)

func referenceBinder(p *Pass) *reference.Binder {
	return shared(p, func(p *Pass) *reference.Binder { return reference.NewBinder(p.Tree, p.SQL) })
}

// brokenReferences is empty when there is no schema to compare the code with.
func brokenReferences(p *Pass) []reference.Broken {
	return shared(p, func(p *Pass) []reference.Broken {
		if !p.SchemaKnown() {
			return nil
		}
		binder := referenceBinder(p)
		return binder.Broken(p.App.Calls, unclearedCalls(p, "calls whose names exist", binder.IsSound))
	})
}

func browserBundle(p *Pass) *bundle.Analysis {
	return shared(p, func(p *Pass) *bundle.Analysis { return bundle.New(p.Imports()) })
}

// maxRelated keeps a finding readable. "rlsvet usage" lists every place.
const maxRelated = 10

// causes keeps the first finding of each cause, and makes the rest its related places.
type causes struct {
	findings []finding.Finding
	index    map[string]int
}

func (c *causes) add(cause string, f finding.Finding) {
	if i, known := c.index[cause]; known {
		if first := &c.findings[i]; len(first.Related) < maxRelated {
			first.Related = append(first.Related, finding.Place{At: f.At, Message: "also here"})
		}
		return
	}
	if c.index == nil {
		c.index = map[string]int{}
	}
	c.index[cause] = len(c.findings)
	c.findings = append(c.findings, f)
}

func (c *causes) report(p *Pass) {
	for _, f := range c.findings {
		p.Report(f)
	}
}

// importChain shows the way from the file where a framework starts to the end of a path.
func importChain(path bundle.Path, end string) []finding.Place {
	var places []finding.Place
	for _, step := range path.Steps {
		message := "imports " + step.Specifier
		if step.Name != "" {
			message = "imports " + step.Name + " from " + step.Specifier
		}
		places = append(places, finding.Place{At: step.At, Message: message})
	}
	if len(places) == 0 {
		return nil
	}
	return append(places, finding.Place{At: path.End, Message: end})
}
