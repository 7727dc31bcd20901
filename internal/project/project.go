// Package project finds the projects in a tree of files: their migrations in
// order, and the settings that say what their API exposes.
package project

import (
	"path"
	"slices"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Project is one database and the settings around it.
type Project struct {
	// Dir is the supabase folder, or for another layout the migrations' folder.
	// It is "" for code that has no migrations at all.
	Dir    string
	Config *config.Config
	// Supabase is false on plain Postgres, which has no platform underneath.
	Supabase bool
	Settings Settings

	// RolesFile is supabase/roles.sql, which runs before the migrations, or "".
	RolesFile string
	// Migrations are in the order in which they run.
	Migrations []Migration
	// Declarative says that the files describe a state and not a history, so a
	// statement may use an object that a later one creates.
	Declarative bool
	// ByHand says that the files were found by their names alone, with no sign of a tool that runs them.
	ByHand  bool
	Skipped []SkippedFile
	// Assumptions are the guesses made in finding it, for the user to see.
	Assumptions []string
	// Stray marks a folder with no migrations, or with no config and no package
	// around it. Being near it does not show that code uses its database.
	Stray bool
}

// Home returns the folder that holds Dir.
func (p *Project) Home() string { return path.Dir(p.Dir) }

// Frame returns a copy of the project without its files, which stays the same as they come and go.
func (p *Project) Frame() *Project {
	return &Project{Dir: p.Dir, Config: p.Config, Supabase: p.Supabase, Settings: p.Settings, Declarative: p.Declarative}
}

// A Migration is one SQL file of the history.
type Migration struct {
	Path    string
	Version string
	// Up is the part of the file that runs forward. It is nowhere when all does.
	Up source.Span
	// HostedOnly says that an app builder ran it on the hosted project, and that the Supabase CLI skips it.
	HostedOnly bool
}

// A SkippedFile looks like a migration, but the migration tool never runs it.
type SkippedFile struct {
	Path, Reason string
}

// Settings is what matters to access in the Supabase config, with rlsvet.toml
// and the defaults applied.
type Settings struct {
	// Path is the Supabase config file, or "".
	Path           string
	ExposedSchemas []string
	// AnonRoles and UserRoles are the roles of requests without and with a user.
	AnonRoles, UserRoles []string
	// ExplicitGrants says that new tables are not granted to the API roles.
	ExplicitGrants bool
	// GrantsInDoubt says that the config leaves that open, and was written by a
	// version of the CLI for which this meant that they are not.
	GrantsInDoubt    bool
	SignupOpen       bool
	AnonymousSignIns bool
	MajorVersion     int
	// Buckets says for each bucket declared in the config whether it is public.
	Buckets   map[string]bool
	Functions map[string]EdgeFunction

	schemaPaths []string // where the declarative files are
	everySchema bool     // no API stands between the application and its database
}

// An EdgeFunction is the config of one function. One that has none verifies JWTs.
type EdgeFunction struct {
	Disabled bool
	SkipsJWT bool
	// Entrypoint and ImportMap are paths in the tree, or "".
	Entrypoint, ImportMap string
}

// Exposes reports whether the API serves a schema.
func (s Settings) Exposes(schema string) bool {
	return s.everySchema || slices.Contains(s.ExposedSchemas, schema)
}

// APIRoles lists the roles that requests run as and that RLS binds.
func (s Settings) APIRoles() []string { return slices.Concat(s.AnonRoles, s.UserRoles) }

// DefaultSettings returns the settings of a Supabase project with no config.
func DefaultSettings() Settings {
	return Settings{
		ExposedSchemas: []string{"public", "graphql_public"},
		AnonRoles:      []string{"anon"},
		UserRoles:      []string{"authenticated"},
		SignupOpen:     true,
		MajorVersion:   17,
	}
}
