package replay

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqllex"
	"github.com/rlsvet/rlsvet/sqlparse"
)

// psqlState is what the backslash commands of a file have shown so far.
type psqlState struct {
	setsVariables bool
	// open has the \if blocks around the current statement.
	open []psqlBlock
}

// A psqlBlock has the chance of its current branch, and the best of the branches so far.
type psqlBlock struct{ current, best chance }

// A chance says whether the statements of a branch run.
type chance uint8

const (
	never chance = iota
	// otherwise is a branch after one that may have run. Replaying both would make them clash.
	otherwise
	perhaps
	always
)

func (b *psqlBlock) enter(condition string) {
	switch condition = strings.ToLower(condition); {
	case b.best == always, slices.Contains([]string{"false", "off", "no", "0"}, condition):
		b.current = never
	case b.best == perhaps:
		b.current = otherwise
	case slices.Contains([]string{"true", "on", "yes", "1"}, condition):
		b.current = always
	default:
		b.current = perhaps
	}
	b.best = max(b.best, b.current)
}

// psqlCommands passes over a line of backslash commands, unless one runs SQL that we do not see.
func (r *replayer) psqlCommands(line string, at source.Span) {
	state := &r.psql
	for text := range strings.SplitSeq(line, `\`) {
		command, argument, _ := strings.Cut(strings.Join(strings.Fields(text), " "), " ")
		last := len(state.open) - 1
		switch {
		case slices.Contains([]string{"i", "ir", "include", "include_relative", "gexec"}, command):
			r.unread(at, `the SQL that psql's \`+command+" runs is not followed")
		case slices.Contains([]string{"set", "gset", "getenv", "prompt"}, command):
			state.setsVariables = true
		case command == "if":
			state.open = append(state.open, psqlBlock{})
			state.open[last+1].enter(argument)
		case last < 0:
		case command == "elif":
			state.open[last].enter(argument)
		case command == "else":
			state.open[last].enter("true")
		case command == "endif":
			state.open = state.open[:last]
		}
	}
}

// runBranch replays a statement as the \if blocks around it allow. One that may
// not run can add something, which is then in doubt, but drops nothing.
func (r *replayer) runBranch(s sqlparse.Statement, sql string, at source.Span, run func()) {
	const reason = `the statement lies under psql's \if, which is not evaluated`
	runs := always
	for _, block := range r.psql.open {
		runs = min(runs, block.current)
	}
	switch {
	case runs == always:
		run()
	case runs == never:
	case runs == otherwise || s.Syntax == nil || sqllex.Next(sql, 0).Is("drop"):
		r.skipped(sql, at, reason)
	case s.Syntax.Node.GetIndexStmt() != nil || s.Syntax.Node.GetCommentStmt() != nil: // these decide no access
		run()
		r.gap(at, reason)
	default:
		run()
		r.doubtNamed(sql, at, reason)
	}
}

var psqlVariable = lazy.Compile(`^[\s(,=.]:['"]?[A-Za-z_]`)

// usesPsqlVariable reports whether a syntax error lies at :name, :'name' or :"name". A
// script that is run by hand may get the values from psql's command line.
func (r *replayer) usesPsqlVariable(sql string, offset int) bool {
	return (r.psql.setsVariables || r.project.ByHand) && offset > 0 && psqlVariable().MatchString(sql[offset-1:min(len(sql), offset+3)])
}
