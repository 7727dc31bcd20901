// Package deployed joins a project to its live database: it finds the URL, and
// puts the database's catalog in the place of the replayed one.
package deployed

import (
	"context"
	"path"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/connection"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// A Target is the database of one project.
type Target struct {
	Workspace *workspace.Workspace
	Project   *project.Project
	// Env, if set, is the variable that holds the URL, whatever the config says.
	Env string
}

// IsNamed reports whether Env or the config refers to a database.
func (t Target) IsNamed() bool { return t.reference() != config.Live{} }

func (t Target) reference() config.Live {
	if t.Env != "" {
		return config.Live{Env: t.Env}
	}
	return t.Project.Config.Live
}

// Ping describes the database. It fails with connection.ErrNone if none is named.
func (t Target) Ping(ctx context.Context) (live.Server, error) {
	url, err := connection.URL(ctx, t.folder(), t.reference())
	if err != nil {
		return live.Server{}, err
	}
	return live.Ping(ctx, url)
}

// Read returns unit with the database's catalog, and all that was read. It
// fails with connection.ErrNone if no database is named.
func (t Target) Read(ctx context.Context, unit *analysis.Unit) (*analysis.Unit, *live.Snapshot, error) {
	url, err := connection.URL(ctx, t.folder(), t.reference())
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := live.Read(ctx, url)
	if err != nil {
		return nil, nil, err
	}
	return Attach(unit, snapshot), snapshot, nil
}

// Save stores url in the OS keychain, and a reference to it in the config.
func (t Target) Save(ctx context.Context, url string) error {
	reference, err := connection.Save(ctx, t.folder(), t.Project.Config.Live.Connection, url)
	if err != nil {
		return err
	}
	return connection.Record(t.Workspace.Abs(t.ConfigPath()), connection.KeyConnection, reference)
}

// SaveEnv records Env in the config.
func (t Target) SaveEnv() error {
	return connection.Record(t.Workspace.Abs(t.ConfigPath()), connection.KeyEnv, t.Env)
}

// ConfigPath returns the config that governs the project, or where one would.
func (t Target) ConfigPath() string {
	switch {
	case t.Project.Config.Path != "":
		return t.Project.Config.Path
	case t.inSupabaseFolder():
		return path.Join(t.Project.Home(), config.FileName)
	}
	return config.FileName
}

func (t Target) inSupabaseFolder() bool { return path.Base(t.Project.Dir) == "supabase" }

// folder is what a saved connection is bound to. Projects that share a config each have their own.
func (t Target) folder() string {
	if t.inSupabaseFolder() {
		return t.Workspace.Abs(t.Project.Home())
	}
	return t.Workspace.Abs(path.Dir(t.ConfigPath()))
}
