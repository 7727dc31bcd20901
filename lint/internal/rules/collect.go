package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// collected findings are merged before they are reported.
type collected struct{ findings []finding.Finding }

func (c *collected) report(p *Pass) {
	for _, f := range c.findings {
		p.Report(f)
	}
}

// maxRelated keeps a finding readable. "rlsvet usage" lists every place.
const maxRelated = 10

// causes keeps the first finding of each cause, and makes the rest its related places.
type causes struct {
	collected
	index map[string]int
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

// worstAt keeps one finding for each place: the most severe, and of those the first.
type worstAt struct {
	collected
	index map[source.Span]int
}

func (w *worstAt) add(f finding.Finding) {
	if w.index == nil {
		w.index = map[source.Span]int{}
	}
	if i, seen := w.index[f.At]; !seen {
		w.index[f.At], w.findings = len(w.findings), append(w.findings, f)
	} else if f.Severity > w.findings[i].Severity {
		w.findings[i] = f
	}
}

const skippedCheck = "the check of the caller can be skipped"

// lapses keeps one warning for each way around a check, however much lies behind it.
type lapses struct{ causes }

// take reports whether a finding is such a warning.
func (l *lapses) take(f finding.Finding, guard app.Guard) bool {
	if f.Severity != finding.Warning || !guard.Lapses() {
		return false
	}
	f.Help = "refuse the request when the list is empty, and let only NODE_ENV or the like switch a check off for development"
	l.add(fmt.Sprint(guard.Doubt), f)
	return true
}
