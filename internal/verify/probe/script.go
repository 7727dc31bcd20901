package probe

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// A Check is a probe with the outcome that it should have.
type Check struct {
	// Object is the table, view or function, and Name says what should hold.
	Object, Name string
	Probe        Probe
	// Rows are those of the probe's that count, from 0.
	Rows []int
	// Allowed says that one of them must be reached. Otherwise none may be.
	Allowed bool
}

func (c Check) want() string {
	if c.Allowed {
		return "'allowed'"
	}
	return "'refused'"
}

// Reproduction returns a few lines that repeat a probe on a database with the same rows.
func (r *Runner) Reproduction(p Probe) string {
	lines := []string{"begin;"}
	var claims *synth.Person
	role := ""
	for _, step := range p {
		if step.Kind == Inspect {
			continue
		}
		wanted := ""
		if step.Kind != Arrange {
			wanted = step.As.Caller.Role
		}
		if wanted != role && role != "" {
			lines = append(lines, "reset role;")
		}
		if step.As != nil && step.As != claims {
			claims = step.As
			lines = append(lines, r.world.Portable(synth.SetConfig(claims.Settings))+"; -- "+claims.Name)
		}
		if wanted != role && wanted != "" {
			lines = append(lines, "set local role "+sqlast.QuoteIdent(wanted)+";")
		}
		role = wanted
		lines = append(lines, r.world.Literal(cmp.Or(step.Plain, step.SQL))+";")
	}
	return strings.Join(append(lines, "rollback;"), "\n")
}

// PgTAP returns a test that adds the rows, makes the checks and rolls everything back.
func (r *Runner) PgTAP(checks []Check) string {
	var out strings.Builder
	out.WriteString("-- Written by rlsvet verify --pgtap. Write it again when the schema changes.\nbegin;\n")
	out.WriteString("create extension if not exists pgtap;\n")
	fmt.Fprintf(&out, "select plan(%d);\n\n%s\n%s\n", len(checks), r.world.Script(), r.setup())
	for _, c := range checks {
		fmt.Fprintf(&out, "select is(%s, %s, %s);\n", r.verdictSQL(c), c.want(), sqlast.QuoteLiteral(c.Object+": "+c.Name))
	}
	out.WriteString("\nselect * from finish();\nrollback;\n")
	return out.String()
}

// Replay returns the end of a psql script that has built the database and is
// its tables' owner. It prints a line for each check.
func (r *Runner) Replay(checks []Check, apiLogin string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "begin;\n%scommit;\n%s", r.world.Script(), r.setup())
	fmt.Fprintf(&out, "create table rlsvet_probe.checks (n serial, name text, want text, at_stake integer[], steps text[]);\n")
	for _, c := range checks {
		fmt.Fprintf(&out, "insert into rlsvet_probe.checks (name, want, at_stake, steps) values (%s, %s, %s);\n",
			sqlast.QuoteLiteral(c.Object+": "+c.Name), c.want(), r.arguments(c))
	}
	fmt.Fprintf(&out, `alter table rlsvet_probe.checks disable row level security;
grant select on rlsvet_probe.checks to public;
set session authorization %s;
%s;
set statement_timeout = 0;
select case got when want then 'ok' else 'FAILED' end as result, name, got
from rlsvet_probe.checks, rlsvet_probe.verdict(at_stake, steps) as got order by n;
`, sqlast.QuoteIdent(apiLogin), sessionSQL)
	return out.String()
}

func (r *Runner) setup() string {
	sql := harnessSQL
	for _, p := range r.callers {
		sql += r.callerSQL(p, r.textSQL(synth.SetConfig(p.Settings)))
	}
	return sql
}

func (r *Runner) verdictSQL(c Check) string { return "rlsvet_probe.verdict(" + r.arguments(c) + ")" }

func (r *Runner) arguments(c Check) string {
	var rows, steps []string
	for _, row := range c.Rows {
		rows = append(rows, strconv.Itoa(row+1))
	}
	for _, step := range c.Probe {
		steps = append(steps, fmt.Sprintf("\n  ['%s', %s, %s]", step.Kind, sqlast.QuoteLiteral(r.names[step.As]), r.textSQL(step.SQL)))
	}
	return fmt.Sprintf("'{%s}', array[%s]", strings.Join(rows, ","), strings.Join(steps, ","))
}

// textSQL returns an expression for a statement's text. Keys that the database
// chose are looked up beforehand, because a caller might not see their rows.
func (r *Runner) textSQL(sql string) string {
	const cut = "\x00"
	var queries []string
	pieces := strings.Split(r.world.Expand(sql, func(_, query string) string {
		queries = append(queries, r.world.Portable(query))
		return cut
	}), cut)
	text := dollarQuote(pieces[0])
	for i, query := range queries {
		text += fmt.Sprintf(" || quote_nullable((%s)::text) || %s", query, dollarQuote(pieces[i+1]))
	}
	return text
}

func dollarQuote(text string) string {
	if strings.Contains(text, "$") {
		return sqlast.QuoteLiteral(text)
	}
	return "$$" + text + "$$"
}
