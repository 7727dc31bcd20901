// Package verify proves on a real PostgreSQL that a project keeps its tenants apart.
//
// It builds a scratch database (package scratch), fills it (synth), tries each
// kind of caller on it (isolation), and with a base revision checks that the new
// migrations keep old rows (upgrade). Its findings are only what it observed.
package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/scratch"
	"github.com/rlsvet/rlsvet/internal/suppress"
	"github.com/rlsvet/rlsvet/internal/verify/isolation"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// Options says where and how to run.
type Options struct {
	// ScratchURL is a disposable server. Without it, a throwaway cluster is started.
	ScratchURL string
	// AllowData accepts a ScratchURL whose server holds other data.
	AllowData bool
	// Static holds the findings of check, to be confirmed or refuted.
	Static []finding.Finding
	// Progress, if set, is told what is being done.
	Progress func(status string)
}

// A Result is the outcome of a run.
type Result struct {
	// Report holds what was observed. Its gaps are what could not be tested.
	Report   *finding.Report
	Static   []Static
	Matrix   []isolation.Access
	Untested []isolation.Untested
	Database Database

	// checks are those that passed, and those whose failure is an error of the Report.
	checks []isolation.Check
	runner *probe.Runner
	build  string
}

// Database describes the scratch database and the work done on it.
type Database struct {
	Major int `json:"major_version"`
	// StandIns names the extensions that were inert, and SkippedIndexes what needed them.
	StandIns       []string `json:"stand_ins"`
	SkippedIndexes []string `json:"skipped_indexes"`
	Tables         int      `json:"tables"`
	Filled         int      `json:"tables_with_rows"`
	Probes         int      `json:"probes"`
}

// Run verifies one project, and its upgrade from unit.Committed if that is set.
// It leaves nothing behind, whether it succeeds, fails or is cancelled.
func Run(ctx context.Context, unit *analysis.Unit, opts Options) (*Result, error) {
	result := &Result{Report: &finding.Report{Tree: unit.Tree, Assumptions: unit.Project.Assumptions}}
	var findings []finding.Finding
	err := withServer(ctx, unit, opts, func(s *session) error {
		err := s.withRows(ctx, func(db *scratch.Database, owner *pgx.Conn, world *synth.World) (err error) {
			findings, err = s.isolate(ctx, result, db, owner, world)
			return err
		})
		if err != nil || unit.Committed == nil {
			return err
		}
		changed, err := s.upgrade(ctx, result.Report)
		findings = append(findings, changed...)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i := range findings {
		findings[i].Project = unit.Project.Dir
	}
	suppress.Read(unit.Tree, unit.Files()).Apply(result.Report, findings, unit.Project.Config)
	result.Report.Sort()
	result.checks = slices.DeleteFunc(result.checks, func(c isolation.Check) bool {
		return c.Failure != nil && !slices.ContainsFunc(result.Report.Findings, func(f finding.Finding) bool {
			return f.Severity == finding.Error && f.Rule == c.Failure.Rule && f.Object == c.Failure.Object.String() && f.Detail == detail(c.Failure)
		})
	})
	return result, nil
}

func (s *session) isolate(ctx context.Context, result *Result, db *scratch.Database, owner *pgx.Conn, world *synth.World) ([]finding.Finding, error) {
	standIns, err := db.StandIns(ctx)
	if err != nil {
		return nil, err
	}
	api, err := db.ConnectAPI(ctx)
	if err != nil {
		return nil, err
	}
	defer api.Close(ctx)
	if result.runner, err = probe.Start(ctx, owner, api, world); err != nil {
		return nil, err
	}
	observed, err := isolation.Run(world, result.runner, isolation.Options{
		StandIns: len(standIns) > 0, Progress: func(object string) { s.Progress("probing " + object) },
	})
	if err != nil {
		return nil, fmt.Errorf("probing: %w", err)
	}
	result.Matrix, result.Untested, result.checks, result.build = observed.Matrix, observed.Untested, observed.Checks, db.Script()
	result.Static = compare(s.Static, observed)
	result.Database = Database{Major: db.Major, StandIns: standIns, SkippedIndexes: db.SkippedIndexes, Tables: len(world.Tables), Probes: result.runner.Count}
	for _, t := range world.Tables {
		if t.Problem == "" {
			result.Database.Filled++
		}
	}
	checked := &result.Report.Checked
	checked.Projects, checked.Migrations = 1, len(s.unit.Project.Migrations)
	checked.Tables, checked.Policies, checked.Functions = world.Catalog.Census()
	for _, u := range observed.Untested {
		result.Report.Gaps = append(result.Report.Gaps, finding.Gap{At: s.placeOf(u.Object), Reason: u.Object + ": " + u.Reason})
	}
	var findings []finding.Finding
	for _, f := range observed.Failures {
		findings = append(findings, s.finding(f, result))
	}
	return findings, nil
}
