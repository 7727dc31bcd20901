package finding

import (
	"slices"
	"strings"
)

// Since returns the findings that known does not account for.
func Since(known, findings []Finding) []Finding {
	_, fresh, _ := Match(known, findings)
	return fresh
}

// Match parts findings into those that known accounts for and the rest, and
// returns what is left of known. Each known finding accounts for one: on the
// same subject, and no worse than it was.
func Match(known, findings []Finding) (old, fresh, unmatched []Finding) {
	same := func(k, f *Finding) bool { return k.covers(*f) && f.covers(*k) }
	covers := func(k, f *Finding) bool { return k.covers(*f) }
	used, accounted := make([]bool, len(known)), make([]bool, len(findings))
	// The closest matches go first, so that of two alike findings the one that
	// is reported is the one that was added.
	for _, round := range []struct {
		key     func(Finding) string
		matches func(k, f *Finding) bool
	}{
		{Finding.Subject, func(k, f *Finding) bool { return k.At == f.At && same(k, f) }},
		{Finding.Subject, func(k, f *Finding) bool { return k.At.File == f.At.File && same(k, f) }},
		{Finding.Subject, same},
		{Finding.Subject, covers},
		{Finding.movedSubject, covers},
	} {
		candidates := map[string][]int{}
		for i, k := range known {
			if !used[i] {
				key := round.key(k)
				candidates[key] = append(candidates[key], i)
			}
		}
		for j := range findings {
			if accounted[j] || len(candidates) == 0 {
				continue
			}
			alike := candidates[round.key(findings[j])]
			if at := slices.IndexFunc(alike, func(i int) bool { return !used[i] && round.matches(&known[i], &findings[j]) }); at >= 0 {
				used[alike[at]], accounted[j] = true, true
			}
		}
	}
	return marked(findings, accounted, true), marked(findings, accounted, false), marked(known, used, false)
}

func marked(findings []Finding, marks []bool, mark bool) []Finding {
	var kept []Finding
	for i, f := range findings {
		if marks[i] == mark {
			kept = append(slices.Grow(kept, len(findings)-i), f)
		}
	}
	return kept
}

// covers reports whether f, on the same subject, is at least as bad as other.
func (f Finding) covers(other Finding) bool {
	return f.Severity >= other.Severity && f.Reach >= other.Reach &&
		includes(f.Callers, other.Callers) && includes(f.Commands, other.Commands)
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// movedSubject is Subject without the name of the finding's file, which a
// server action's entry point and some details hold.
func (f Finding) movedSubject() string {
	if f.At.File == "" {
		return f.Subject()
	}
	return strings.ReplaceAll(f.Subject(), f.At.File, "\x02")
}
