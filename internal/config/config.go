// Package config reads rlsvet.toml.
package config

import (
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// FileName is the name of the config file.
const FileName = "rlsvet.toml"

// Config is the content of rlsvet.toml. The zero Config is the default.
type Config struct {
	// Path is the file that it was read from, or "" if there is none.
	Path string `toml:"-"`

	Paths    Paths                     `toml:"paths"`
	Database Database                  `toml:"database"`
	Severity map[finding.RuleID]string `toml:"severity"`
	Public   Public                    `toml:"public"`
	Access   Access                    `toml:"access"`
	Code     Code                      `toml:"code"`
	Live     Live                      `toml:"live"`
	Verify   Verify                    `toml:"verify"`
	Ignore   []Ignore                  `toml:"ignore"`
	// Expect maps a table pattern to a caller to the commands that must work.
	Expect map[string]map[string][]string `toml:"expect"`

	keys map[string]source.Span
}

// Paths says which files to read. Each is relative to the config file.
type Paths struct {
	// Migrations is a folder of migrations, or one SQL file.
	Migrations string `toml:"migrations"`
	// Layout names the tool whose conventions the migrations follow.
	Layout string `toml:"layout"`
	// Include, when set, limits the code that is checked.
	Include Patterns `toml:"include"`
	Exclude Patterns `toml:"exclude"`
}

// Database describes the server and the roles that requests run as.
type Database struct {
	// Platform is "supabase", the default, or "postgres".
	Platform       string   `toml:"platform"`
	ExposedSchemas []string `toml:"exposed_schemas"`
	// AnonRoles and UserRoles replace anon and authenticated on plain Postgres.
	AnonRoles []string `toml:"anon_roles"`
	UserRoles []string `toml:"user_roles"`
	// MigrationRole is the role that runs the migrations on plain Postgres.
	MigrationRole string `toml:"migration_role"`
}

// Public names what anybody is meant to reach.
type Public struct {
	Tables    Patterns `toml:"tables"`
	Functions Patterns `toml:"functions"`
	Routes    Patterns `toml:"routes"`
}

// Access corrects what the access model infers.
type Access struct {
	// StaffOnly says that nobody can sign up, so every signed-in user is trusted.
	StaffOnly  bool     `toml:"staff_only"`
	StaffRoles []string `toml:"staff_roles"`
	// These match schema.table.column.
	SecretColumns Patterns `toml:"secret_columns"`
	UserColumns   Patterns `toml:"user_columns"`
	TenantColumns Patterns `toml:"tenant_columns"`
}

// Code corrects what the app model infers.
type Code struct {
	// Guards names functions that stop an unauthenticated caller.
	Guards []string `toml:"guards"`
	// Verifiers names functions that return a verified identity, or nothing.
	Verifiers []string `toml:"verifiers"`
	// ServiceKeys names environment variables that hold a service key.
	ServiceKeys []string `toml:"service_keys"`
}

// Live refers to a database, and never holds its address or password.
type Live struct {
	// Env is the environment variable that holds the URL.
	Env string `toml:"env"`
	// Connection refers to an entry in the OS keychain.
	Connection string `toml:"connection"`
}

// Verify adjusts the scratch database.
type Verify struct {
	// Rows is a SQL file with rows for tables that cannot be filled otherwise.
	Rows string `toml:"rows"`
}

// An Ignore drops the findings that match every field it sets.
type Ignore struct {
	Rule   finding.RuleID `toml:"rule"`
	Object string         `toml:"object"`
	Policy string         `toml:"policy"`
	Path   string         `toml:"path"`
	Reason string         `toml:"reason"`
}
