package scratch

import (
	"fmt"
	"strings"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A script records what was sent to the server.
type script struct {
	cluster           string
	setup, migrations strings.Builder
}

// Record adds SQL that the caller ran as the migration role to the Script.
func (db *Database) Record(sql string) { db.script.migrations.WriteString(sql) }

// Script returns a psql script with which a superuser builds the same database
// on an empty server. It ends as the migration role.
func (db *Database) Script() string {
	return fmt.Sprintf("%s\\connect %s\n%sset session authorization %s;\n%s",
		db.script.cluster, ownName, &db.script.setup, sqlast.QuoteIdent(db.migrator), &db.script.migrations)
}
