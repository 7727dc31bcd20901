// Package migrationfile makes the next migration of a project, named and
// wrapped as its migration tool requires.
package migrationfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// ErrNoHistory is returned for a project whose SQL files are not numbered migrations.
var ErrNoHistory = errors.New("this project's SQL files are not numbered migrations, so there is no next one to write")

// A Migration is a file that does not exist yet.
type Migration struct {
	Path, Text string
	// Journal is Drizzle's list of migrations, or "". JournalText is that list with this one in it.
	Journal, JournalText string
}

// Files maps each path to its text.
func (m Migration) Files() map[string]string {
	files := map[string]string{m.Path: m.Text}
	if m.Journal != "" {
		files[m.Journal] = m.JournalText
	}
	return files
}

const timestamp = "20060102150405"

var (
	numbered     = lazy.Compile(`^(V?)([0-9]+)`)
	gooseUp      = lazy.Compile(`(?i)^--\s*\+goose`)
	sqlMigrateUp = lazy.Compile(`(?i)^--\s*\+migrate`)
	nodeUp       = lazy.Compile(`(?i)^--\s*up migration`)
)

// Next returns a migration that runs sql after all the others. name is in snake case.
func Next(tree *source.Tree, p *project.Project, name, sql string, now time.Time) (Migration, error) {
	last, ok := lastVersioned(p)
	if !ok {
		return Migration{}, ErrNoHistory
	}
	folder, stem := path.Dir(last.Path), path.Base(last.Path)
	ownFolder := stem == "migration.sql" || stem == "up.sql" // Prisma, Drizzle 1, Diesel
	if ownFolder {
		folder, stem = path.Dir(folder), path.Base(folder)
	}
	parts := numbered.FindStringSubmatch(stem)
	if parts == nil {
		return Migration{}, ErrNoHistory
	}
	version := nextVersion(parts[2], now.UTC(), ownFolder || path.Base(p.Dir) == "supabase")

	m := Migration{Path: path.Join(folder, version+"_"+name+".sql"), Text: sql}
	switch journal := path.Join(folder, "meta/_journal.json"); {
	case ownFolder:
		m.Path = path.Join(folder, version+"_"+name, path.Base(last.Path))
	case parts[1] == "V":
		m.Path = path.Join(folder, "V"+version+"__"+name+".sql")
	case strings.HasSuffix(stem, ".up.sql"):
		m.Path = path.Join(folder, version+"_"+name+".up.sql")
	case last.Up.IsValid() && gooseUp.MatchString(tree.Slice(last.Up)):
		// Without the inner marks goose would cut a function's body at its semicolons.
		m.Text = "-- +goose Up\n-- +goose StatementBegin\n" + sql + "-- +goose StatementEnd\n"
	case last.Up.IsValid() && sqlMigrateUp.MatchString(tree.Slice(last.Up)):
		m.Text = "-- +migrate Up\n-- +migrate StatementBegin\n" + sql + "-- +migrate StatementEnd\n"
	case last.Up.IsValid() && nodeUp.MatchString(tree.Slice(last.Up)):
		m.Text = "-- Up Migration\n" + sql + "\n-- Down Migration\n"
	case last.Up.IsValid():
		m.Text = "-- migrate:up\n" + sql + "\n-- migrate:down\n"
	case tree.Has(journal):
		return m, m.addToJournal(tree, journal, strings.TrimSuffix(stem, ".sql"), now)
	}
	return m, nil
}

// lastVersioned passes over Flyway's repeatable migrations, and declarative files, which have no version.
func lastVersioned(p *project.Project) (project.Migration, bool) {
	for _, m := range slices.Backward(p.Migrations) {
		if m.Version != "" {
			return m, true
		}
	}
	return project.Migration{}, false
}

// nextVersion follows last, even when last is dated in the future. byText says
// that the tool sorts versions as text, so that 10 would come before 9.
func nextVersion(last string, now time.Time, byText bool) string {
	if len(last) >= len("20060102") && strings.HasPrefix(last, "20") {
		stamp := now.Format(timestamp) + strings.Repeat("0", max(0, len(last)-len(timestamp)))
		// Older Supabase CLIs sort whole names, and put 2026010112_ before 20260101_.
		if stamp > last && !strings.HasPrefix(stamp, last) {
			return stamp
		}
		if at, err := time.Parse(timestamp, last); err == nil {
			return at.Add(time.Second).Format(timestamp)
		}
	}
	number, _ := new(big.Int).SetString(last, 10)
	next := fmt.Sprintf("%0*d", len(last), number.Add(number, big.NewInt(1)))
	if byText && len(next) > len(last) {
		return last + "1"
	}
	return next
}

// addToJournal lists the migration, since Drizzle runs no other file.
func (m *Migration) addToJournal(tree *source.Tree, file, previous string, now time.Time) error {
	type entry struct {
		Index       int    `json:"idx"`
		Version     string `json:"version"`
		When        int64  `json:"when"`
		Tag         string `json:"tag"`
		Breakpoints bool   `json:"breakpoints"`
	}
	var journal struct{ Entries []entry }
	text, err := tree.Text(file)
	if err == nil {
		err = json.Unmarshal([]byte(text), &journal)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if len(journal.Entries) == 0 || journal.Entries[len(journal.Entries)-1].Tag != previous {
		return nil // another tool has run the files since
	}
	next := journal.Entries[len(journal.Entries)-1]
	// Drizzle skips an entry that is not newer than the last one applied.
	next.Index, next.When, next.Tag = next.Index+1, max(now.UnixMilli(), next.When+1), strings.TrimSuffix(path.Base(m.Path), ".sql")
	encoded, err := json.MarshalIndent(next, "    ", "  ")
	end := strings.LastIndex(text[:strings.LastIndex(text, "]")], "}") + 1
	m.Journal, m.JournalText = file, text[:end]+",\n    "+string(encoded)+text[end:]
	return err
}
