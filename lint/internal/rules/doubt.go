package rules

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// weighDoubts lowers a finding that a statement we could not run may have mended.
func (p *Pass) weighDoubts(f finding.Finding) finding.Finding {
	if p.rule.ReliesOn == 0 || f.Severity < finding.Warning || len(p.Catalog.Doubts) == 0 {
		return f
	}
	objects := p.objectsNamed(f.Object)
	for _, doubt := range slices.Backward(p.Catalog.Doubts) {
		if doubt.Aspects&p.rule.ReliesOn != 0 && slices.ContainsFunc(doubt.Objects, func(id catalog.ID) bool { return slices.Contains(objects, id) }) {
			f.Severity = finding.Warning
			f.Message += " (unless a statement that could not be replayed changed this)"
			f.Related = append(f.Related, finding.Place{At: doubt.At, Message: "not replayed: " + doubt.Reason})
			break
		}
	}
	return f
}

// objectsNamed tries each dot, because a schema's or an object's name may hold one.
func (p *Pass) objectsNamed(qualified string) []catalog.ID {
	var ids []catalog.ID
	for i, c := range qualified {
		if c != '.' {
			continue
		}
		name := catalog.Name{Schema: qualified[:i], Name: qualified[i+1:]}
		if r := p.Catalog.Relations[name]; r != nil {
			ids = append(ids, r.ID)
		}
		for _, function := range p.Catalog.Functions[name] {
			ids = append(ids, function.ID)
		}
	}
	return ids
}
