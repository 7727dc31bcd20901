package scratch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/sqlparse"
)

// statementTimeout is enforced here, because a migration can lift the server's limit.
const statementTimeout = 2 * time.Minute

// needsAutocommit lists the errors that a statement gets only for sharing a
// transaction: CONCURRENTLY, a new enum value, pending trigger events, COMMIT in a DO block.
var needsAutocommit = []string{"25001", "55P04", "55006", "2D000"}

// A MigrationError is a statement that Postgres refused.
type MigrationError struct {
	// At is the statement, and Line the line within it that Postgres points to.
	At      source.Span
	Line    int
	Code    string // the SQLSTATE
	Message string
	// Table is the one that Postgres names, if any.
	Table catalog.Name
}

func (e *MigrationError) Error() string {
	return fmt.Sprintf("%s:%d: %s", e.At.File, e.Line, e.Message)
}

// A statement is one statement of a file, as written.
type statement struct {
	at   source.Span
	sql  string
	rows string // the data of a COPY ... FROM stdin
}

// A session applies files on one connection, as the migration tools do.
type session struct {
	*Database
	tree *source.Tree
	conn *pgx.Conn
	sent strings.Builder
}

// Files lists all that a project runs on an empty database, in order.
func Files(p *project.Project) []project.Migration {
	if p.RolesFile == "" {
		return p.Migrations
	}
	return slices.Concat([]project.Migration{{Path: p.RolesFile}}, p.Migrations)
}

// Apply runs files of tree in order. It stops at the first statement that fails,
// with a *MigrationError, and may be called again with later files.
func (db *Database) Apply(ctx context.Context, tree *source.Tree, files []project.Migration) (err error) {
	s := &session{Database: db, tree: tree}
	config := db.login(db.migrator)
	config.OnNotice = db.noteSkippedIndex
	if s.conn, err = pgx.ConnectConfig(ctx, config); err != nil {
		return err
	}
	defer s.conn.Close(ctx)

	var unordered []statement
	for _, file := range files {
		statements, err := readStatements(tree, file)
		if err != nil {
			return err
		}
		if db.project.Declarative {
			unordered = append(unordered, statements...)
		} else if err := s.applyFile(ctx, statements); err != nil {
			return err
		}
	}
	return s.applyInAnyOrder(ctx, unordered)
}

func readStatements(tree *source.Tree, file project.Migration) ([]statement, error) {
	text, err := tree.Text(file.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	offset := 0
	if file.Up.IsValid() {
		offset, text = file.Up.Start, tree.Slice(file.Up)
	}
	var statements []statement
	unended := false
	for s := range sqlparse.Statements(text) {
		if unended && !s.Psql {
			// The parser reads on past a missing semicolon, but Postgres must see the text as it is.
			last := len(statements) - 1
			s.Start, statements = statements[last].at.Start-offset, statements[:last]
		}
		if unended = !s.Psql && s.Err != nil && text[s.End-1] != ';'; !s.Psql {
			at := source.Span{File: file.Path, Start: offset + s.Start, End: offset + s.End}
			statements = append(statements, statement{at, text[s.Start:s.End], text[s.Rows.Start:s.Rows.End]})
		}
	}
	return statements, nil
}

// applyFile gives a file one transaction, unless it manages its own or cannot run in one.
func (s *session) applyFile(ctx context.Context, statements []statement) error {
	if len(statements) == 0 {
		return nil
	}
	own := func(sql string) []statement { return []statement{{at: statements[len(statements)-1].at, sql: sql}} }
	// The Supabase CLI resets the session before each file.
	reset, commit := own("reset all; "+s.searchPath()), own("commit;")
	if !slices.ContainsFunc(statements, controlsTransaction) {
		err := s.run(ctx, slices.Concat(reset, own("begin;"), statements, commit))
		if failure, ok := errors.AsType[*MigrationError](err); !ok || !slices.Contains(needsAutocommit, failure.Code) {
			return err
		}
		if _, err := s.conn.Exec(ctx, "rollback"); err != nil {
			return err
		}
	}
	if err := s.run(ctx, slices.Concat(reset, statements)); err != nil || s.conn.PgConn().TxStatus() == 'I' {
		return err
	}
	return s.run(ctx, commit)
}

// searchPath repeats the role's own setting, which a replay under SET SESSION AUTHORIZATION would lack.
func (s *session) searchPath() string {
	if s.project.Supabase {
		return `set search_path = "$user", public, extensions;`
	}
	return ""
}

// applyInAnyOrder retries the statements that fail for as long as others succeed.
func (s *session) applyInAnyOrder(ctx context.Context, pending []statement) error {
	pending = slices.DeleteFunc(pending, controlsTransaction)
	for len(pending) > 0 {
		var failed []statement
		var first error
		for _, next := range pending {
			err := s.run(ctx, []statement{next})
			if err != nil && s.conn.IsClosed() {
				return err
			}
			if err != nil {
				failed, first = append(failed, next), cmp.Or(first, err)
			}
		}
		if len(failed) == len(pending) {
			return first
		}
		pending = failed
	}
	return nil
}

// run sends statements until one fails, and records them if none does.
func (s *session) run(ctx context.Context, statements []statement) error {
	s.sent.Reset()
	for _, next := range statements {
		sql, err := s.rewrite(ctx, s.translate(next.sql))
		if err == nil {
			err = s.send(ctx, sql, next.rows)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return s.explain(next, sql, err)
		}
		if s.AfterStatement != nil {
			if err := s.AfterStatement(ctx, s.conn, next.at, next.sql); err != nil {
				return err
			}
		}
	}
	s.Record(s.sent.String())
	return nil
}

func (s *session) send(ctx context.Context, sql, rows string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	s.sent.WriteString(sql)
	if !strings.HasSuffix(sql, ";") {
		s.sent.WriteString("\n;")
	}
	s.sent.WriteString("\n")
	if copiesFromClient(sql) {
		s.sent.WriteString(rows + "\\.\n")
		_, err = s.conn.PgConn().CopyFrom(ctx, strings.NewReader(rows), sql)
		return err
	}
	// Close reads and drops any rows, so a large result takes no memory.
	return s.conn.PgConn().Exec(ctx, sql).Close()
}

func (s *session) explain(failed statement, sent string, err error) *MigrationError {
	failure := &MigrationError{At: failed.at, Message: err.Error()}
	offset := failed.at.Start
	if pgconn.Timeout(err) {
		failure.Message = fmt.Sprintf("the statement did not finish in %s", statementTimeout)
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		failure.Code, failure.Message = pgErr.Code, fmt.Sprintf("%s (SQLSTATE %s)", pgErr.Message, pgErr.Code)
		failure.Table = catalog.Name{Schema: pgErr.SchemaName, Name: pgErr.TableName}
		// Postgres counts characters, from 1.
		if characters := []rune(sent); sent == failed.sql && pgErr.Position > 0 && int(pgErr.Position) <= len(characters) {
			offset += len(string(characters[:pgErr.Position-1]))
		}
	}
	failure.Line = s.tree.Position(failed.at.File, offset).Line
	return failure
}
