package finding

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/source"
)

// A Report is the outcome of one run.
type Report struct {
	// Tree holds the files that the findings point into.
	Tree     *source.Tree
	Findings []Finding
	Gaps     []Gap
	Checked  Counts
	// Ignored counts the findings that a comment or the config dismissed.
	Ignored int
	// Baselined counts the findings that the baseline accounts for.
	Baselined int
	// ComparedWith names the revision, when only what is new is reported.
	ComparedWith string
	// Known counts the findings left out because that revision had them.
	Known int
	// Assumptions are guesses about the project that the user should see.
	Assumptions []string
}

// Counts says how much was checked.
type Counts struct {
	Projects    int `json:"projects"`
	Migrations  int `json:"migrations"`
	Tables      int `json:"tables"`
	Policies    int `json:"policies"`
	Functions   int `json:"functions"`
	SourceFiles int `json:"source_files"`
	EntryPoints int `json:"entry_points"`
	CallSites   int `json:"call_sites"`
}

// Clone returns a report that can be narrowed without changing r.
func (r *Report) Clone() *Report {
	clone := *r
	clone.Findings, clone.Gaps = slices.Clone(r.Findings), slices.Clone(r.Gaps)
	return &clone
}

// Sort orders the findings by harm and the gaps by place, and drops repeated gaps.
func (r *Report) Sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		switch {
		case a.Severity != b.Severity:
			return cmp.Compare(b.Severity, a.Severity)
		case a.Rule != b.Rule:
			return cmp.Compare(a.Rule.harmRank(), b.Rule.harmRank())
		case a.At.Compare(b.At) != 0:
			return a.At.Compare(b.At)
		}
		return cmp.Or(cmp.Compare(a.Subject(), b.Subject()), cmp.Compare(a.Message, b.Message))
	})
	slices.SortFunc(r.Gaps, func(a, b Gap) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Reason, b.Reason)) })
	r.Gaps = slices.Compact(r.Gaps)
}

// Count returns the number of findings of one severity.
func (r *Report) Count(severity Severity) int {
	count := 0
	for _, f := range r.Findings {
		if f.Severity == severity {
			count++
		}
	}
	return count
}

// Reaches reports whether any finding is at or above a severity.
func (r *Report) Reaches(severity Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity >= severity })
}

// KeepNew leaves only the findings and gaps that an earlier report lacks.
func (r *Report) KeepNew(before *Report) {
	all := len(r.Findings)
	r.Findings = Since(before.Findings, r.Findings)
	r.Known += all - len(r.Findings)

	knownGaps := map[[2]string]int{}
	for _, g := range before.Gaps {
		knownGaps[[2]string{g.At.File, g.Reason}]++
	}
	r.Gaps = slices.DeleteFunc(r.Gaps, func(g Gap) bool {
		key := [2]string{g.At.File, g.Reason}
		knownGaps[key]--
		return knownGaps[key] >= 0
	})
}

// Narrow leaves only what lies in the given files and folders.
func (r *Report) Narrow(paths []string) {
	outside := func(at source.Span) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return source.Within(at.File, path) })
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return outside(f.At) })
	r.Gaps = slices.DeleteFunc(r.Gaps, func(g Gap) bool { return outside(g.At) })
}
