// Package baseline records the findings that a team has accepted for now, so
// that only later ones block.
//
// An entry holds what a finding is about and how bad it was, and never a line
// or a message, so the file changes only when the findings do.
package baseline

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
)

// FileName is the baseline's name, at the top of the repository.
const FileName = "rlsvet-baseline.json"

// A Baseline is a list of accepted findings. Each accounts for one finding.
type Baseline []finding.Finding

// Apply removes from a report the findings that the baseline accounts for.
func (b Baseline) Apply(r *finding.Report) {
	all := len(r.Findings)
	r.Findings = finding.Since(b, r.Findings)
	r.Baselined += all - len(r.Findings)
}

// Record returns the baseline with findings in place of the entries that were
// judged. The others belong to projects that this run left out.
func (b Baseline) Record(findings []finding.Finding, judged func(finding.Finding) bool) Baseline {
	return append(slices.DeleteFunc(slices.Clone(b), judged), findings...)
}

// Prune is Record for the findings that the baseline accounts for already. It
// drops what was mended, tightens what was partly mended, and accepts nothing new.
func (b Baseline) Prune(findings []finding.Finding, judged func(finding.Finding) bool) Baseline {
	known, fresh, unmatched := finding.Match(b, findings)
	// A finding that got worse is reported, but is not mended: its entry stays,
	// so that undoing the change is enough to pass again.
	present := map[string]int{}
	for _, f := range fresh {
		present[f.Subject()]++
	}
	for _, entry := range unmatched {
		if present[entry.Subject()]--; judged(entry) && present[entry.Subject()] >= 0 {
			known = append(known, entry)
		}
	}
	return b.Record(known, judged)
}
