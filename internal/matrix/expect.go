package matrix

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
)

var (
	bareKey = lazy.Compile(`^[A-Za-z0-9_-]+$`)
	// globEscaper keeps a table's name from being read as a pattern.
	globEscaper = strings.NewReplacer("*", `\*`, "?", `\?`, "{", `\{`, "}", `\}`)
)

// TOML writes today's access as [expect] tables for rlsvet.toml.
func (m *Matrix) TOML(w io.Writer) {
	tables := lists.Filter(m.Tables, func(t Table) bool { return t.Bucket == "" })
	for i, t := range tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "[expect.%s]\n", strconv.Quote(report.Line(globEscaper.Replace(t.Object))))
		var written []string
		for _, row := range t.Callers {
			commands, partly := row.expected()
			implied := len(commands) == 0 && (row.Caller == "anon" || row.Caller == "stranger")
			if implied || slices.Contains(written, row.Caller) {
				continue
			}
			key := row.Caller
			if written = append(written, key); !bareKey.MatchString(key) {
				key = strconv.Quote(report.Line(key))
			}
			fmt.Fprintf(w, "%s = [%s]", key, strings.Join(commands, ", "))
			if len(partly) > 0 {
				fmt.Fprintf(w, " # %s: only some rows", strings.Join(partly, ", "))
			}
			fmt.Fprintln(w)
		}
	}
}

// expected lists, quoted, the commands that work, and apart those that work on some rows only.
func (r *Row) expected() (commands, partly []string) {
	for i, command := range catalog.RowCommands.Each() {
		outcome := r.Cells()[i].outcome
		if outcome == access.Works || outcome == access.Depends {
			commands = append(commands, strconv.Quote(command.String()))
		}
		if outcome == access.Depends {
			partly = append(partly, command.String())
		}
	}
	return commands, partly
}
