// Package platform is a stand-in, in plain SQL, for what Supabase provides before
// a project's first migration: roles, auth, storage and the usual extensions.
//
// It loads on an unchanged PostgreSQL 15 or later, and nothing in it can run a
// program, read a file or open a connection.
package platform

import (
	_ "embed"
	"strings"
)

// The roles that have a part to play.
const (
	// Superuser owns the cluster. Projects never act as it.
	Superuser = "supabase_admin"
	// Migrator runs the migrations and owns what they create.
	Migrator = "postgres"
	// Authenticator is the session user of every API request.
	Authenticator = "authenticator"
)

// RolesSQL creates the roles. Roles belong to the cluster, so it runs once, as Superuser.
//
//go:embed roles.sql
var RolesSQL string

// ObjectsSQL creates the schemas, tables, functions and default privileges of one database.
//
//go:embed database.sql
var ObjectsSQL string

// Preinstalled lists the extensions that every Supabase database starts with.
var Preinstalled = []Extension{
	{"uuid-ossp", "extensions"},
	{"pgcrypto", "extensions"},
	{"pg_stat_statements", "extensions"},
	{"pgjwt", "extensions"},
	{"pg_graphql", "graphql"},
	{"supabase_vault", "vault"},
}

// DatabaseSQL returns the script that turns an empty database, owned by Migrator,
// into a Supabase one. A superuser runs it, after RolesSQL.
func DatabaseSQL() string {
	var script strings.Builder
	script.WriteString(ObjectsSQL)
	for _, extension := range Preinstalled {
		script.WriteString(extension.SQL())
	}
	return script.String()
}
