package fix

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/atomicfile"
	"github.com/rlsvet/rlsvet/internal/baseline"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/migrationfile"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// Options says what to mend.
type Options struct {
	// Rules, if set, limits the draft to their findings.
	Rules  []finding.RuleID
	DryRun bool
	// Now dates the migration.
	Now time.Time
}

// An Outcome is the result of "rlsvet fix".
type Outcome struct {
	Version int `json:"version"`
	// File is the new migration, or "" if there is none to write.
	File    string `json:"file"`
	Written bool   `json:"written"`
	SQL     string `json:"sql"`

	Mended    []report.Finding `json:"mended"`
	Undecided []report.Finding `json:"undecided"`
	Elsewhere []report.Finding `json:"elsewhere"`

	dryRun, hasBaseline bool
}

// Run drafts a project's migration and, if it mends anything, writes it.
func Run(ctx context.Context, w *workspace.Workspace, unit *analysis.Unit, opts Options) (*Outcome, error) {
	d, err := plan(ctx, unit, opts.Rules)
	if err != nil {
		return nil, err
	}
	locate := func(findings []finding.Finding) []report.Finding {
		return report.Locate(&finding.Report{Tree: unit.Tree, Findings: findings}, w.Start).Findings
	}
	o := &Outcome{
		Version: 1, SQL: d.sql, Mended: locate(d.mended), Undecided: locate(d.undecided), Elsewhere: locate(d.elsewhere),
		dryRun: opts.DryRun, hasBaseline: baseline.Exists(unit.Tree),
	}
	if len(d.mended) == 0 {
		return o, nil
	}
	next, err := migrationfile.Next(unit.Tree, unit.Project, "rlsvet_fix", d.sql, opts.Now)
	switch {
	case errors.Is(err, migrationfile.ErrNoHistory) && opts.DryRun:
		return o, nil
	case errors.Is(err, migrationfile.ErrNoHistory):
		return nil, fmt.Errorf(`%w; "rlsvet fix --dry-run" prints the SQL for you to place`, err)
	case err != nil:
		return nil, err
	}
	if o.File, o.SQL, o.Written = source.Relative(w.Start, next.Path), next.Text, !opts.DryRun; opts.DryRun {
		return o, nil
	}
	return o, save(w, next)
}

// save leaves no migration behind that Drizzle's journal does not list.
func save(w *workspace.Workspace, m migrationfile.Migration) error {
	if _, err := os.Lstat(w.Abs(m.Path)); err == nil {
		return fmt.Errorf("%s exists, but is not one of the migrations; is it ignored by git?", m.Path)
	}
	if err := atomicfile.Write(w.Abs(m.Path), []byte(m.Text), 0o644); err != nil || m.Journal == "" {
		return err
	}
	if err := atomicfile.Write(w.Abs(m.Journal), []byte(m.JournalText), 0o644); err != nil {
		return errors.Join(err, os.Remove(w.Abs(m.Path)))
	}
	return nil
}

// Describe says what was done and what is left, for a person.
func (o *Outcome) Describe(w io.Writer) {
	mended := report.Count(len(o.Mended), "finding", "findings")
	switch {
	case o.Written:
		fmt.Fprintf(w, "Wrote %s, which mends %s. Read it, then \"rlsvet verify\" tries it on a scratch database.\n", report.Line(o.File), mended)
	case len(o.Mended) > 0:
		fmt.Fprintf(w, "This mends %s. Nothing was written.\n", mended)
	case len(o.Undecided)+len(o.Elsewhere) > 0:
		fmt.Fprintln(w, "No finding has one right answer, so there is no migration to write.")
	default:
		fmt.Fprintln(w, "There is nothing to mend.")
	}
	if n := len(o.Undecided); n > 0 {
		where := `"rlsvet fix --dry-run" prints the suggestions`
		if o.Written || o.dryRun {
			where = "see the comments at the end"
		}
		fmt.Fprintf(w, "%s a decision: %s.\n", report.Count(n, "finding needs", "findings need"), where)
	}
	if n := len(o.Elsewhere); n > 0 {
		fmt.Fprintf(w, "%s not for a new migration to mend: \"rlsvet check --no-baseline\" says how.\n", report.Count(n, "finding is", "findings are"))
	}
	if i := slices.IndexFunc(o.Elsewhere, func(f report.Finding) bool {
		return f.Rule == finding.MigrationInvalid && f.Severity == finding.Error
	}); i >= 0 && len(o.Mended) > 0 {
		fmt.Fprintf(w, "On an empty database %s fails first, and the new migration is not reached.\n", report.Line(o.Elsewhere[i].FileLine()))
	}
	if o.Written && o.hasBaseline {
		fmt.Fprintln(w, `"rlsvet baseline --prune" drops the mended findings from the baseline, so that they cannot return.`)
	}
}
