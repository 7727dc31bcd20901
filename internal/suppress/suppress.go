// Package suppress applies ignore comments and the config's ignores and
// severities, and reports the ignores that are malformed or no longer needed.
package suppress

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Set is the ignores of one run. It remembers which were used.
type Set struct {
	comments
	used map[use]bool
}

type use struct {
	at   source.Span
	rule finding.RuleID
}

// Read collects the ignore comments of SQL and source files.
func Read(tree *source.Tree, files []string) *Set {
	s := &Set{used: map[use]bool{}}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		// The stage that needs an unreadable file reports it.
		found, _ := source.Fact(tree, "ignore comments", file, func(text string) comments { return readComments(file, text) })
		s.valid, s.invalid = append(s.valid, found.valid...), append(s.invalid, found.invalid...)
	}
	return s
}

// Apply adds to a report the findings that nothing dismisses, each at the
// severity that cfg gives its rule.
func (s *Set) Apply(report *finding.Report, findings []finding.Finding, cfg *config.Config) {
	for _, f := range findings {
		if name, set := cfg.Severity[f.Rule]; set {
			// A note says that the thing is harmless, which raising the rule must not undo.
			if severity, _ := finding.ParseSeverity(name); severity < f.Severity || f.Severity > finding.Note {
				f.Severity = severity
			}
		}
		if s.dismisses(f, cfg) {
			report.Ignored++
		} else if f.Severity != 0 {
			report.Findings = append(report.Findings, f)
		}
	}
}

func (s *Set) dismisses(f finding.Finding, cfg *config.Config) bool {
	dismissed := false
	for _, c := range s.valid {
		if c.rule == f.Rule && (c.covers.Contains(f.At) || f.At.Contains(c.at)) {
			s.used[use{c.at, c.rule}], dismissed = true, true
		}
	}
	for i, ignore := range cfg.Ignore {
		if ignore.Rule == f.Rule &&
			(ignore.Object == "" || config.Patterns{ignore.Object}.MatchObject(f.Object)) &&
			(ignore.Policy == "" || ignore.Policy == f.Policy) &&
			(ignore.Path == "" || config.Patterns{ignore.Path}.MatchPath(cfg.Relative(f.At.File))) {
			s.used[entryUse(cfg, i)], dismissed = true, true
		}
	}
	return dismissed
}

func entryUse(cfg *config.Config, i int) use {
	return use{cfg.Locate("ignore", strconv.Itoa(i)), cfg.Ignore[i].Rule}
}

// Problems returns the malformed ignores, and those of the comments and of
// configs that dismissed nothing. Only rules that ran can show that.
func (s *Set) Problems(configs []*config.Config, ran func(finding.RuleID) bool) []finding.Finding {
	var all []use
	for _, c := range s.valid {
		all = append(all, use{c.at, c.rule})
	}
	for _, cfg := range configs {
		for i := range cfg.Ignore {
			all = append(all, entryUse(cfg, i))
		}
	}
	problems := slices.Clone(s.invalid)
	for _, u := range all {
		if !s.used[u] && ran(u.rule) {
			problems = append(problems, finding.Finding{
				Rule: finding.IgnoreUnused, Severity: finding.Warning, At: u.at,
				Message:  fmt.Sprintf("This ignore dismisses nothing: %s has no finding that it covers", u.rule),
				Help:     "remove it, so that it cannot hide a later finding",
				Identity: finding.Identity{Operation: string(u.rule), Detail: u.at.File},
			})
		}
	}
	return problems
}
