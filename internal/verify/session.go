package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/pgcluster"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/scratch"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

type session struct {
	Options
	unit *analysis.Unit
	url  string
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
