// Package verify proves on a real PostgreSQL that a project keeps its tenants apart.
//
// It builds a scratch database (package scratch), fills it (synth), tries each
// kind of caller on it (isolation), and with a base revision checks that the new
// migrations keep old rows (upgrade). Its findings are only what it observed.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/pgcluster"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/scratch"
	"github.com/rlsvet/rlsvet/internal/source"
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

type session struct {
	Options
	unit *analysis.Unit
	url  string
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

// Rows are the rows that Run probes.
type Rows struct {
	Version int    `json:"version"`
	SQL     string `json:"sql"`
	// Unfilled lists the tables that got none.
	Unfilled []isolation.Untested `json:"unfilled"`
}

// Seed makes the rows, and returns the SQL that adds them to another database.
func Seed(ctx context.Context, unit *analysis.Unit, opts Options) (*Rows, error) {
	rows := &Rows{Version: 1, Unfilled: []isolation.Untested{}}
	return rows, withServer(ctx, unit, opts, func(s *session) error {
		return s.withRows(ctx, func(_ *scratch.Database, _ *pgx.Conn, world *synth.World) error {
			rows.SQL = "-- Written by rlsvet seed: two made-up tenants. Run it as the role that runs the migrations.\nbegin;\n" + world.Script() + "commit;\n"
			for _, t := range world.Tables {
				if t.Problem != "" {
					rows.Unfilled = append(rows.Unfilled, isolation.Untested{Object: t.Name.String(), Reason: t.Problem})
				}
			}
			return nil
		})
	})
}

func withServer(ctx context.Context, unit *analysis.Unit, opts Options, use func(*session) error) (err error) {
	s := &session{Options: opts, unit: unit, url: opts.ScratchURL}
	if s.Progress == nil {
		s.Progress = func(string) {}
	}
	if s.url != "" {
		if !s.AllowData {
			if err := scratch.RequireEmpty(ctx, s.url); err != nil {
				return err
			}
		}
		return use(s)
	}
	s.Progress("starting PostgreSQL")
	installation, err := pgcluster.Find(ctx, unit.Project.Settings.MajorVersion)
	if err != nil {
		return err
	}
	cluster, err := pgcluster.Start(ctx, installation, platform.Superuser)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	s.url = cluster.URL("postgres", cluster.Superuser)
	return use(s)
}

func (s *session) withDatabase(ctx context.Context, use func(*scratch.Database) error) (err error) {
	db, err := scratch.Open(ctx, s.url, s.unit.Project)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return use(db)
}

// withRows builds the whole schema and fills it.
func (s *session) withRows(ctx context.Context, use func(*scratch.Database, *pgx.Conn, *synth.World) error) error {
	return s.withDatabase(ctx, func(db *scratch.Database) error {
		s.Progress("applying the migrations")
		if err := db.Apply(ctx, s.unit.Tree, scratch.Files(s.unit.Project)); err != nil {
			if settings := s.unit.Project.Settings; db.Major < settings.MajorVersion && ctx.Err() == nil {
				return fmt.Errorf("%w\nthis was PostgreSQL %d; if the statement needs %d, install that and set %s", err, db.Major, settings.MajorVersion, pgcluster.BinVariable)
			}
			return err
		}
		owner, err := db.Connect(ctx)
		if err != nil {
			return err
		}
		defer owner.Close(ctx)
		s.Progress("adding rows")
		world, err := s.fill(ctx, db, owner, s.unit.Tree, false)
		if err != nil {
			return err
		}
		return use(db, owner, world)
	})
}

// fill takes the user's own rows from tree, whose migrations the database has run.
func (s *session) fill(ctx context.Context, db *scratch.Database, owner *pgx.Conn, tree *source.Tree, varied bool) (*synth.World, error) {
	snapshot, err := db.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	opts := synth.Options{Catalog: snapshot.Catalog, Project: s.unit.Project, Varied: varied}
	cfg := s.unit.Project.Config
	path := cfg.Resolve(cfg.Verify.Rows)
	if cfg.Verify.Rows != "" && (tree == s.unit.Tree || tree.Has(path)) {
		if opts.Supplied, err = tree.Text(path); err != nil {
			return nil, fmt.Errorf("%s, which verify.rows names: %w", path, err)
		}
	}
	world, err := synth.Fill(ctx, owner, opts)
	if _, refused := errors.AsType[synth.SuppliedError](err); refused {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return world, err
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
	result.Report.Checked = count(world.Catalog, len(s.unit.Project.Migrations))
	for _, u := range observed.Untested {
		result.Report.Gaps = append(result.Report.Gaps, finding.Gap{At: s.placeOf(u.Object), Reason: u.Object + ": " + u.Reason})
	}
	var findings []finding.Finding
	for _, f := range observed.Failures {
		findings = append(findings, s.finding(f, result))
	}
	return findings, nil
}

func count(c *catalog.Catalog, migrations int) finding.Counts {
	counts := finding.Counts{Projects: 1, Migrations: migrations}
	for _, r := range c.Relations {
		if counts.Policies += len(r.Policies); r.Origin == catalog.FromProject && r.IsTable() {
			counts.Tables++
		}
	}
	for _, f := range c.SortedFunctions() {
		if f.Origin == catalog.FromProject {
			counts.Functions++
		}
	}
	return counts
}

// PgTAP returns the checks as a test for supabase test db.
func (r *Result) PgTAP() string { return r.runner.PgTAP(r.plainChecks()) }

// Replay returns a psql script with which a superuser repeats the run on an empty server.
func (r *Result) Replay() string {
	return "-- Written by rlsvet verify --keep. Run it as a superuser of a disposable server: psql -f replay.sql\n\\set ON_ERROR_STOP on\n\\set QUIET on\n" +
		r.build + "reset all;\nset search_path = \"$user\", public, extensions;\n" + r.runner.Replay(r.plainChecks(), platform.Authenticator)
}

func (r *Result) plainChecks() []probe.Check {
	checks := make([]probe.Check, len(r.checks))
	for i, c := range r.checks {
		checks[i] = c.Check
	}
	return checks
}
