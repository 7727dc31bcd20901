package verify

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/scratch"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/verify/upgrade"
)

const notNullViolation = "23502"

// touched matches the columns that a trigger is meant to set on every update.
var touched = lazy.Compile(`(?i)^(last_?)?(updated|modified)(_?(at|on|by))?$`)

// upgrade fills the base revision's schema, and runs the new migrations over it.
func (s *session) upgrade(ctx context.Context, report *finding.Report) ([]finding.Finding, error) {
	var findings []finding.Finding
	// A database that has run a migration never runs it again, so the edit is not tested by anything.
	for _, f := range s.Static {
		if f.Rule == finding.MigrationEdited {
			f.Severity = finding.Error
			findings = append(findings, f)
		}
	}
	base := s.unit.Committed
	added := slices.DeleteFunc(slices.Clone(s.unit.Project.Migrations), func(m project.Migration) bool {
		return slices.ContainsFunc(base.Project.Migrations, func(old project.Migration) bool {
			return old.Path == m.Path || old.Version != "" && old.Version == m.Version
		})
	})
	if len(added) == 0 || len(base.Project.Migrations) == 0 || s.unit.Project.Declarative {
		return findings, nil
	}
	s.Progress("checking that old rows are kept")
	watch, err := s.migrate(ctx, added, true)
	if _, failed := errors.AsType[*scratch.MigrationError](err); failed && watch != nil {
		// The migration may rightly count on some state not being in use.
		watch, err = s.migrate(ctx, added, false)
	}
	// The same files ran on an empty database, so a failure now is about rows, or about the base.
	switch failure, isMigration := errors.AsType[*scratch.MigrationError](err); {
	case err != nil && !isMigration:
		return nil, err
	case isMigration && watch == nil:
		report.Gaps = append(report.Gaps, finding.Gap{At: source.Span{File: added[0].Path}, Reason: "old rows were not checked: at the base revision, " + failure.Error()})
		return findings, nil
	case isMigration && failure.Code == notNullViolation && addsColumn.MatchString(s.unit.Tree.Slice(failure.At)):
		findings = append(findings, finding.Finding{
			Rule: finding.OperationBroken, Severity: finding.Error, At: failure.At,
			Message:  "This migration fails on a table that has any rows: " + failure.Message,
			Help:     "give the column a default, or add it as nullable, fill it in, and then set not null",
			Identity: finding.Identity{Object: failure.Table.String(), Operation: "migrate", Detail: path.Base(failure.At.File)},
		})
	case isMigration:
		report.Gaps = append(report.Gaps, finding.Gap{At: failure.At, Reason: "old rows were checked only up to this statement, which fails on our made-up ones: " + failure.Message})
	}
	for _, change := range watch.Changes() {
		findings = append(findings, describeChange(change))
	}
	return findings, nil
}

var addsColumn = lazy.Compile(`(?is)^alter\s+table\b.*\badd\b.*\bnot\s+null\b`)

// migrate returns no Watch if the base revision could not be built.
func (s *session) migrate(ctx context.Context, added []project.Migration, varied bool) (watch *upgrade.Watch, err error) {
	err = s.withDatabase(ctx, func(db *scratch.Database) (err error) {
		if watch, err = s.fillBase(ctx, db, varied); err != nil {
			return err
		}
		db.AfterStatement = watch.After
		return db.Apply(ctx, s.unit.Tree, added)
	})
	return watch, err
}

func (s *session) fillBase(ctx context.Context, db *scratch.Database, varied bool) (*upgrade.Watch, error) {
	base := s.unit.Committed
	if err := db.Apply(ctx, base.Tree, scratch.Files(base.Project)); err != nil {
		return nil, err
	}
	snapshot, err := db.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	skipped := []string{scratch.SandboxSchema}
	for name, schema := range snapshot.Catalog.Schemas {
		if schema.Origin != catalog.FromProject && name != "public" {
			skipped = append(skipped, name)
		}
	}
	owner, err := db.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer owner.Close(ctx)
	return upgrade.Start(ctx, owner, skipped, func() error {
		_, err := s.fill(ctx, db, owner, base.Tree, varied)
		return err
	})
}

func describeChange(c upgrade.Change) finding.Finding {
	f := finding.Finding{
		Rule: finding.DataChanged, Severity: finding.Error, At: c.At,
		Help:     "keep the data, or if the change is meant, say so above the statement: -- rlsvet-ignore data-changed: REASON",
		Identity: finding.Identity{Object: c.Now.String(), Operation: string(c.Kind), Detail: path.Base(c.At.File) + " " + c.Column},
	}
	switch c.Kind {
	case upgrade.TableDropped:
		f.Message = fmt.Sprintf("This migration drops %s, and the rows in it are lost", c.Table)
	case upgrade.RowsDeleted:
		f.Message = fmt.Sprintf("This migration deletes %d of the %d rows that %s had", c.Rows, c.Of, c.Table)
	case upgrade.ColumnDropped:
		f.Message = fmt.Sprintf("This migration drops the column %s of %s, and its values are lost", c.Column, c.Table)
	case upgrade.ValuesChanged:
		f.Message = fmt.Sprintf("This migration changes %s in %d of the %d rows that %s had: %.80s became %.80s", c.Column, c.Rows, c.Of, c.Table, c.Was, c.Is)
		if touched.MatchString(c.Column) {
			f.Severity = finding.Warning
		}
	}
	return f
}
