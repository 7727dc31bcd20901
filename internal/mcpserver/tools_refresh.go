package mcpserver

import (
	"context"
	"time"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A mark is a project's state at a refresh. It is worked out at once, since the
// files that it comes from may change.
type mark struct {
	digests   map[string]string
	inventory inventory
	findings  []finding.Finding
	at        time.Time
}

type markKey struct{ project, source string }

// mark remembers a view, and returns what it was before, or nil.
func (s *server) mark(v view, judged *finding.Report) (before, now *mark) {
	key := markKey{v.Project.Dir, v.source}
	before, now = s.marks[key], &mark{v.reading.digests(), inventoryOf(v.Catalog), judged.Findings, v.asOf}
	s.marks[key] = now
	return before, now
}

func (s *server) markStart(ctx context.Context) (err error) {
	if s.last, err = read(ctx, s.Workspace, s.Analysis, reading{}); err != nil {
		return err
	}
	for _, unit := range s.last.Units {
		v := view{unit, s.last, fromMigrations, s.last.verified}
		s.mark(v, v.judge())
	}
	return nil
}

func (s *server) refresh(ctx context.Context, in origin) (result, error) {
	if in.Offset > 0 && s.refreshed != nil {
		return *s.refreshed, nil
	}
	s.last = reading{}
	source.ForgetDigests(s.Workspace.Cache)
	v, err := s.view(ctx, in)
	if err != nil {
		return result{}, err
	}
	judged := v.judge()
	before, now := s.mark(v, judged)
	if before == nil {
		return v.answer(answer{"note": "this source had not been read before, so there is nothing to compare it with"}), nil
	}
	s.refreshed = new(v.answer(v.findingsSince(before.findings, judged), answer{
		"since":  before.at.UTC().Format(time.RFC3339),
		"files":  changes(before.digests, now.digests),
		"schema": changes(before.inventory, now.inventory),
	}))
	return *s.refreshed, nil
}

// findingsSince lists the findings that are new, and those that are gone.
func (v view) findingsSince(before []finding.Finding, now *finding.Report) answer {
	resolved := []answer{}
	for _, f := range finding.Since(now.Findings, before) {
		resolved = append(resolved, answer{"rule": f.Rule, "message": f.Message})
	}
	added := &finding.Report{Tree: now.Tree, Findings: finding.Since(before, now.Findings)}
	return answer{"new_findings": report.Locate(added, v.reading.Start).Findings, "resolved_findings": resolved}
}
