// Package synth fills a database with two tenants: their people, and rows in
// every table.
//
// Rows come from the catalog alone and are the same on every run. They go in
// with the project's triggers on, and what those make is kept. Postgres itself
// decides which values satisfy a check.
package synth

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/project"
)

// A Side is one of the two tenants, with its people and its rows.
type Side int

// The sides. Probes aim at the rows of A.
const (
	Neither Side = iota
	A
	B
)

func (s Side) String() string { return [...]string{"x", "a", "b"}[s] }

// A World is the people and the rows in a database.
type World struct {
	Catalog *catalog.Catalog
	Model   *access.Model
	Project *project.Project
	// Tables are the project's, by name.
	Tables []*Table
	People []*Person
	// Anon is not signed in, and has no role if there are no such requests.
	// Stranger and Newcomer are signed in, and belong to neither side.
	Anon, Stranger, Newcomer *Person
	// Buckets hold the files in Supabase Storage.
	Buckets []*Bucket
	// SignUpProblem is why the sign-up triggers had to be left out, if they did.
	SignUpProblem string

	ctx  context.Context
	conn *pgx.Conn
	err  error // the first one that was not Postgres refusing a statement

	tables   map[catalog.Name]*Table
	users    *Table // auth.users, or nil on plain Postgres
	casts    [3]Cast
	code     *code
	claims   claimPlan
	deferred []deferredLink
	promised map[promise]Value
	solved   map[string][][]Value
	lookups  []lookup
	script   strings.Builder
	actor    string // the settings that the script last set
	frozen   bool
}

// Options says what to fill.
type Options struct {
	Catalog *catalog.Catalog
	Project *project.Project
	// Supplied is SQL with the user's own rows. It runs after the generated ones.
	Supplied string
	// Varied adds a row for each value of every enumerated column, and not only
	// of those that bear on access.
	Varied bool
}

// A SuppliedError is Postgres's reason for refusing Options.Supplied.
type SuppliedError struct{ *pgconn.PgError }

// Fill adds the rows, as a role that bypasses row level security. A table that
// cannot be filled is no error: it has a Problem. The World goes on using conn.
func Fill(ctx context.Context, conn *pgx.Conn, opts Options) (*World, error) {
	w := &World{
		Catalog: opts.Catalog, Project: opts.Project, Model: access.Build(opts.Catalog, opts.Project),
		ctx: ctx, conn: conn, tables: map[catalog.Name]*Table{}, promised: map[promise]Value{},
		code: readCode(opts.Catalog), solved: map[string][][]Value{},
	}
	if _, err := conn.Exec(ctx, solverSQL); err != nil {
		return nil, err
	}
	w.planTables(opts.Varied)
	w.planClaims()
	w.castPeople()
	w.signUp()
	w.fillAll()
	if opts.Supplied != "" {
		if _, refusal := w.commit(nil, opts.Supplied, triggersOn); refusal != nil {
			return nil, SuppliedError{refusal}
		}
		w.adoptSupplied()
		w.fillAll()
	}
	w.recast()
	w.fillBuckets()
	w.refresh()
	w.frozen = true
	w.issueTokens()
	return w, w.err
}

// Table returns one of the project's tables or auth.users, or nil.
func (w *World) Table(name catalog.Name) *Table { return w.tables[name] }

// Script returns SQL that adds the same rows to another database with this
// schema. It prints nothing, and must run within a transaction.
func (w *World) Script() string { return w.Portable(w.script.String()) }

// query runs SQL and returns the rows of its last result, or Postgres's refusal.
func (w *World) query(sql string) ([][]Value, *pgconn.PgError) {
	results, err := w.conn.PgConn().Exec(w.ctx, w.Literal(sql)).ReadAll()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, refusal
	}
	if err != nil {
		if w.err == nil {
			w.err = err
		}
		return nil, &pgconn.PgError{Message: err.Error()}
	}
	var rows [][]Value
	for _, result := range slices.Backward(results) {
		if len(result.FieldDescriptions) == 0 {
			continue
		}
		for _, fields := range result.Rows {
			row := make([]Value, len(fields))
			for i, field := range fields {
				row[i] = Value{Text: string(field), Null: field == nil}
			}
			rows = append(rows, row)
		}
		break
	}
	return rows, nil
}

// A mode says whether triggers, and with them foreign keys, apply to a change.
type mode bool

const (
	triggersOn  mode = true
	triggersOff mode = false
)

// Unchecked wraps a statement so that it fires no trigger and no foreign key.
func Unchecked(sql string) string {
	return "set local session_replication_role = replica;\n" + sql + ";\nset local session_replication_role = origin"
}

// commit makes a change in a person's name, and adds it to the script if it succeeds.
func (w *World) commit(by *Person, sql string, m mode, returning ...string) ([][]Value, *pgconn.PgError) {
	sent := sql
	if len(returning) > 0 {
		sent += " returning " + strings.Join(returning, ", ")
	}
	if m == triggersOff {
		sql, sent = Unchecked(sql), Unchecked(sent)
	}
	// A DO block keeps the row of set_config out of the results.
	actor := "do $claims$ begin perform" + strings.TrimPrefix(SetConfig(w.settingsOf(by)), "select") + "; end $claims$"
	rows, refusal := w.query(actor + ";\n" + sent)
	if refusal != nil {
		return nil, refusal
	}
	if actor != w.actor {
		w.actor = actor
		w.script.WriteString(actor + ";\n")
	}
	w.script.WriteString(strings.TrimRight(sql, "; \n") + terminator(sql) + "\n")
	return rows, nil
}

// terminator returns a semicolon that no comment at the end of sql can swallow.
func terminator(sql string) string {
	sql = strings.TrimSpace(sql)
	if strings.Contains(sql[strings.LastIndexByte(sql, '\n')+1:], "--") {
		return "\n;"
	}
	return ";"
}
