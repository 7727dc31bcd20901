package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/connection"
	"github.com/rlsvet/rlsvet/internal/deployed"
)

// A database holds the flags that name a live database.
type database struct {
	session *session
	live    bool
	env     string
}

// addDatabase adds --db-env, for a command that always connects.
func (s *session) addDatabase(cmd *cobra.Command) *database {
	d := &database{session: s}
	cmd.Flags().StringVar(&d.env, "db-env", "", "read the database whose URL is in the environment variable `NAME`")
	// The flag parser would repeat a bad value, which may be the URL itself.
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("db-env") {
			return connection.CheckVariable(d.env)
		}
		return nil
	}
	return d
}

// addLive adds --live and --db-env, for a command that otherwise reads the migrations.
func (s *session) addLive(cmd *cobra.Command) *database {
	d := s.addDatabase(cmd)
	cmd.Flags().BoolVar(&d.live, "live", false, "read the saved database in place of the migrations")
	return d
}

func (d *database) wanted() bool { return d.live || d.env != "" }

// singleUnit is session.singleUnit, with the live catalog if the flags ask for it.
func (d *database) singleUnit(ctx context.Context, opts analysis.Options) (*analysis.Unit, error) {
	if !d.wanted() {
		return d.session.singleUnit(ctx, opts)
	}
	result, err := d.session.analyseWorkingTree(ctx, opts)
	if err != nil {
		return nil, err
	}
	unit, target, err := d.target(result)
	if err != nil {
		return nil, err
	}
	unit, _, err = target.Read(ctx, unit)
	return unit, err
}

// attach gives the one project of result its live catalog.
func (d *database) attach(ctx context.Context, result *analysis.Result) error {
	unit, target, err := d.target(result)
	if err != nil {
		return err
	}
	result.Units[slices.Index(result.Units, unit)], _, err = target.Read(ctx, unit)
	return err
}

// target returns the one project of result, which needs no migrations, and its database.
func (d *database) target(result *analysis.Result) (*analysis.Unit, deployed.Target, error) {
	unit, err := result.Single()
	if err != nil && !errors.Is(err, analysis.ErrNoMigrations) {
		return nil, deployed.Target{}, err
	}
	return unit, deployed.Target{Workspace: d.session.found, Project: unit.Project, Env: d.env}, nil
}

// findTarget is target for a command that needs no models.
func (d *database) findTarget(ctx context.Context) (deployed.Target, error) {
	result, err := d.session.analyseWorkingTree(ctx, analysis.Options{SkipCode: true})
	if err != nil {
		return deployed.Target{}, err
	}
	_, target, err := d.target(result)
	return target, err
}
