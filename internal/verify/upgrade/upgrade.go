// Package upgrade checks that new migrations keep the data that was there before them.
//
// Tables and columns are followed by their numbers, so a rename loses nothing,
// and nor does a copy to a new column or table. Only rows that were added after
// the old migrations count: what those seeded is theirs to change.
package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A Change is a loss, and the statement that caused it.
type Change struct {
	Loss
	At source.Span
}

// A Watch follows a database's rows through migrations.
type Watch struct {
	skipped []string
	before  snapshot
	// changes holds the steps that led to each loss that still stands.
	changes []Change
}

// Start notes the rows that fill adds, in all but some schemas.
func Start(ctx context.Context, conn *pgx.Conn, skippedSchemas []string, fill func() error) (*Watch, error) {
	seeded, err := read(ctx, conn, skippedSchemas)
	if err == nil {
		err = fill()
	}
	if err != nil {
		return nil, err
	}
	w := &Watch{skipped: skippedSchemas}
	if w.before, err = read(ctx, conn, skippedSchemas); err != nil {
		return nil, err
	}
	w.before.dropRowsOf(seeded)
	return w, nil
}

// After compares the rows once a statement has run. It uses the migration's own
// session, whose transaction may still be open.
func (w *Watch) After(ctx context.Context, conn *pgx.Conn, at source.Span, sql string) error {
	if !mayLoseData(sql) {
		return nil
	}
	open, undo := "savepoint rlsvet_watch", "rollback to rlsvet_watch; release rlsvet_watch"
	if conn.PgConn().TxStatus() == 'I' {
		open, undo = "begin", "rollback"
	}
	if _, err := conn.Exec(ctx, open+"; set local role none; set local timezone = 'UTC'; set local datestyle = 'ISO'; set local row_security = off"); err != nil {
		return err
	}
	now, err := read(ctx, conn, w.skipped)
	if err != nil {
		return fmt.Errorf("reading the rows back: %w", err)
	}
	losses := compare(w.before, now)
	// A later statement can put back what an earlier one took away.
	w.changes = slices.DeleteFunc(w.changes, func(c Change) bool {
		return !slices.ContainsFunc(losses, func(l Loss) bool { return l.sameData(c.Loss) || l.Table == c.Table && l.Column == "" })
	})
	for _, loss := range losses {
		known := false
		for i := range w.changes {
			if c := &w.changes[i]; c.Table == loss.Table {
				c.Now = loss.Now
				known = known || c.Loss == loss || c.sameData(loss) && c.Kind == loss.Kind && loss.Kind != RowsDeleted && c.Rows > loss.Rows
			}
		}
		if !known {
			w.changes = append(w.changes, Change{loss, at})
		}
	}
	_, err = conn.Exec(ctx, undo)
	return err
}

// Changes lists what the statements so far have lost, in order.
func (w *Watch) Changes() []Change { return w.changes }

// mayLoseData spares most statements a comparison.
func mayLoseData(sql string) bool {
	first := sqllex.Next(sql, 0)
	switch second := sqllex.Next(sql, first.End()); {
	case first.Is("alter"):
		lower := strings.ToLower(sql)
		return second.Is("table") && slices.ContainsFunc([]string{"drop", "type", "detach", "rename"}, func(word string) bool { return strings.Contains(lower, word) })
	case first.Is("drop"):
		return !second.IsAny("policy", "trigger", "index", "view")
	case first.Is("create"):
		return second.Is("table") // it may be the copy
	}
	return !first.IsAny("grant", "revoke", "comment", "set", "reset", "begin", "start", "commit", "end", "notify", "savepoint", "release", "lock")
}
