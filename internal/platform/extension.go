package platform

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
)

// StandInVersion is the extversion that marks a stand-in in pg_extension.
const StandInVersion = "stand-in"

//go:embed extension.sql
var installer string

//go:embed extensions
var standIns embed.FS

// harmless lists the extensions that can reach no file, program or network.
// PostGIS is not among them: its install script, run by a superuser, is not
// hardened against objects that a migration has planted.
var harmless = []string{
	"autoinc", "bloom", "btree_gin", "btree_gist", "citext", "cube", "dict_int", "earthdistance", "fuzzystrmatch",
	"hstore", "insert_username", "intarray", "isn", "ltree", "moddatetime", "pg_stat_statements", "pg_trgm",
	"pgcrypto", "plpgsql", "seg", "tablefunc", "tcn", "tsm_system_rows", "tsm_system_time", "unaccent",
	"uuid-ossp", "vector",
}

// fixedSchemas holds the extensions whose control file names their schema.
var fixedSchemas = map[string]string{
	"pg_cron": "pg_catalog", "pg_graphql": "graphql", "pg_tle": "pgtle", "pgmq": "pgmq",
	"pgsodium": "pgsodium", "supabase_vault": "vault",
}

// An Extension is an extension and the schema that it is asked into.
type Extension struct {
	Name, Schema string
}

// StandIn returns the objects of the extension's stand-in, unqualified. It is
// empty where a project has nothing to name, or the platform already holds it.
func (e Extension) StandIn() string {
	script, _ := standIns.ReadFile("extensions/" + e.Name + ".sql") // most have no file
	return string(script)
}

// SQL returns one statement, for a superuser, that installs the extension if it
// is harmless and available, and otherwise its stand-in. It does nothing if either is there.
func (e Extension) SQL() string {
	// Hex keeps names that come from a migration from ending the quoted block.
	const text = "pg_catalog.convert_from(pg_catalog.decode('%x', 'hex'), 'UTF8')"
	return fmt.Sprintf("do $extension$\ndeclare\n"+
		"  wanted constant name := "+text+";\n"+
		"  target constant name := "+text+";\n"+
		"  harmless constant boolean := %t;\n"+
		"  script constant text := $script$%s$script$;\n%s$extension$;\n",
		e.Name, cmp.Or(fixedSchemas[e.Name], e.Schema), slices.Contains(harmless, e.Name), e.StandIn(), installer)
}
