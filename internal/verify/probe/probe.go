// Package probe tries requests on a filled database, each rolled back.
//
// A probe runs inside one function call, in a session that logged in as the API
// does. The same function serves the scripts that replay a run, so they cannot
// disagree with it.
package probe

import (
	"context"
	_ "embed" // for harness.sql
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

//go:embed harness.sql
var harnessSQL string

// sessionSQL gives the search path of the API. A slow probe is cancelled, and counts as untested.
const sessionSQL = "set search_path = public, extensions; set statement_timeout = '10s'"

// timeout ends the run, for a project whose code lifts the server's limit.
const timeout = time.Minute

// A Kind says what a step is for.
type Kind string

// The kinds of step. A probe ends with one of the last three, which gives one value for each row at stake.
const (
	// Arrange prepares the rows, as their tables' owner.
	Arrange Kind = "arrange"
	// Prepare is something that a caller does first.
	Prepare Kind = "prepare"
	// Act is the request under test.
	Act Kind = "act"
	// Inspect reads the rows as their owner, before and after the Act.
	Inspect Kind = "inspect"
	// Look does so as a caller.
	Look Kind = "look"
	// Read is a request under test that says which rows it saw.
	Read Kind = "read"
)

// A Step is one statement.
type Step struct {
	Kind Kind
	// As gives the claims, and unless the owner takes the step, the role. It may be nil for the owner.
	As  *synth.Person
	SQL string
	// Plain is what to show a person in place of SQL.
	Plain string
}

// A Probe is steps in order.
type Probe []Step

// A Result says which rows a probe reached, counted from 0, or how it failed.
type Result struct {
	Reached []int
	Err     *Error
}

// An Error is Postgres refusing a step.
type Error struct {
	Stage         Kind
	Code, Message string
	// Functions has the lines of the error's context that name the project's functions, innermost first.
	Functions                 []string
	Schema, Table, Constraint string
}

func (e *Error) String() string { return fmt.Sprintf("%s (SQLSTATE %s)", e.Message, e.Code) }

// Raised reports whether a function raised the error on purpose.
func (e *Error) Raised() bool {
	return len(e.Functions) > 0 && strings.HasSuffix(e.Functions[0], " at RAISE")
}

// A Runner runs probes, one at a time.
type Runner struct {
	// Count is the number of probes run.
	Count int

	ctx        context.Context
	owner, api *pgx.Conn
	world      *synth.World
	callers    []*synth.Person
	names      map[*synth.Person]string
	err        error
}

// Start installs the harness through owner, which bypasses row level security. Probes then run through api.
func Start(ctx context.Context, owner, api *pgx.Conn, world *synth.World) (*Runner, error) {
	if _, err := owner.Exec(ctx, harnessSQL); err != nil {
		return nil, fmt.Errorf("installing the probes: %w", err)
	}
	_, err := api.Exec(ctx, sessionSQL)
	return &Runner{ctx: ctx, owner: owner, api: api, world: world, names: map[*synth.Person]string{}}, err
}

// Err returns the error that stopped the runner, after which every probe fails at once.
func (r *Runner) Err() error { return r.err }

// Run takes a probe's steps and rolls them back.
func (r *Runner) Run(p Probe) Result {
	ctx, cancel := context.WithTimeout(r.ctx, timeout)
	defer cancel()
	steps := make([][]string, len(p))
	for i, step := range p {
		steps[i] = []string{string(step.Kind), r.register(ctx, step.As), r.world.Literal(step.SQL)}
	}
	var reached []int
	var stage, code, message, trace, schema, table, constraint zeronull.Text
	if r.err == nil {
		r.Count++
		r.err = r.api.QueryRow(ctx, "select * from rlsvet_probe.attempt($1)", steps).
			Scan(&reached, &stage, &code, &message, &trace, &schema, &table, &constraint)
	}
	if err := r.err; err != nil {
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !r.api.IsClosed() {
			r.err, code = nil, zeronull.Text(refusal.Code)
		}
		return Result{Err: &Error{Stage: Arrange, Code: string(code), Message: err.Error()}}
	}
	if code != "" {
		return Result{Err: &Error{Kind(stage), string(code), string(message), functionsIn(string(trace)), string(schema), string(table), string(constraint)}}
	}
	for i := range reached {
		reached[i]--
	}
	return Result{Reached: reached}
}

func functionsIn(trace string) []string {
	return slices.DeleteFunc(strings.Split(trace, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "PL/pgSQL function ") && !strings.HasPrefix(line, "SQL function ") || strings.Contains(line, "rlsvet_probe.")
	})
}

// register returns the name by which steps refer to a person.
func (r *Runner) register(ctx context.Context, p *synth.Person) string {
	if _, known := r.names[p]; known || p == nil || r.err != nil {
		return r.names[p]
	}
	r.names[p] = p.Name
	if slices.ContainsFunc(r.callers, func(other *synth.Person) bool { return other.Name == p.Name }) {
		r.names[p] = fmt.Sprintf("%s_%d", p.Name, len(r.callers))
	}
	r.callers = append(r.callers, p)
	_, r.err = r.owner.Exec(ctx, r.callerSQL(p, sqlast.QuoteLiteral(r.world.Literal(synth.SetConfig(p.Settings)))))
	return r.names[p]
}

func (r *Runner) callerSQL(p *synth.Person, settings string) string {
	return fmt.Sprintf("insert into rlsvet_probe.callers values (%s, %s, %s);\n",
		sqlast.QuoteLiteral(r.names[p]), sqlast.QuoteLiteral(p.Caller.Role), settings)
}
