package replay

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// psqlState is what the backslash commands of a file have shown so far.
type psqlState struct {
	// used says that the file is written for psql, and branches counts the open \if blocks.
	used     bool
	branches int
}

// psqlCommand passes over a backslash command, unless it runs SQL that we do not see.
func (r *replayer) psqlCommand(text string, at source.Span) {
	r.psql.used = true
	switch command := strings.Fields(text)[0]; command {
	case `\i`, `\ir`, `\include`, `\include_relative`, `\gexec`:
		r.unread(at, "the SQL that psql's "+command+" runs is not followed")
	case `\if`:
		r.psql.branches++
	case `\endif`:
		r.psql.branches = max(0, r.psql.branches-1)
	}
}

// usesPsqlVariable reports whether a syntax error lies at :name, :'name' or :"name". The
// values may come from psql's command line, but not where the Supabase CLI runs the file.
func (r *replayer) usesPsqlVariable(sql string, at source.Span, offset int) bool {
	return (r.psql.used || !strings.Contains("/"+at.File, "/supabase/")) && strings.HasPrefix(sql[offset:], ":") &&
		sqllex.Next(sql, offset+1).Start == offset+1 && !strings.HasPrefix(sql[offset:], "::") && !strings.HasPrefix(sql[offset:], ":=")
}
