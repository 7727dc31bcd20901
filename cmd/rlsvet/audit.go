package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/advisor"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/audit"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/lint"
)

// auditFiles are where each format goes without --output. JSON goes to standard output.
var auditFiles = map[string]string{"markdown": "rls-audit.md", "html": "rls-audit.html"}

type auditor struct {
	*session
	db           *database
	out          *output
	gate         *gate
	schemas      []string
	offline      bool
	projectRef   string
	advisorsFile string
	advisorsAPI  bool
}

func auditCommand(s *session) *cobra.Command {
	a := &auditor{session: s}
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Write a report of who can reach what, for a reviewer",
		Long: `Audit writes rls-audit.md: the tables with RLS off, the always-true policies,
what anon is granted, and a suggested policy for each. It reads the live
database if one is named or saved, and otherwise the migrations.`,
		Example: `  rlsvet audit
  rlsvet audit --db-env DATABASE_URL --schema public --schema storage
  rlsvet audit --format html`,
		Args: noURLArgument,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context()) },
	}
	a.db, a.out, a.gate = s.addLive(cmd), s.addOutput(cmd, "markdown", "html", "json"), addGate(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&a.schemas, "schema", []string{"public"}, "cover the schema `NAME`; repeat it for several")
	flags.BoolVar(&a.offline, "offline", false, "read the migrations even if a database is saved")
	flags.StringVar(&a.projectRef, "project-ref", "", "the hosted project's `REF`, if the URL does not show it")
	flags.StringVar(&a.advisorsFile, "advisors", "", "compare with the JSON of Supabase's advisors in `FILE`")
	flags.BoolVar(&a.advisorsAPI, "advisors-api", false, "ask Supabase's advisors, with SUPABASE_ACCESS_TOKEN")
	cmd.MarkFlagsMutuallyExclusive("offline", "live")
	cmd.MarkFlagsMutuallyExclusive("offline", "db-env")
	cmd.MarkFlagsMutuallyExclusive("advisors", "advisors-api")
	return cmd
}

func (a *auditor) run(ctx context.Context) error {
	in, err := a.read(ctx)
	if err != nil {
		return err
	}
	dir := in.Unit.Project.Dir
	if in.ProjectRef, err = audit.FindProjectRef(in.Server, a.projectRef, a.found.Abs(dir)); err != nil {
		return err
	}
	if a.advisorsAPI {
		in.Opinion = advisor.Ask(ctx, in.ProjectRef.Ref)
	} else if a.advisorsFile != "" {
		if in.Opinion, err = advisor.Load(a.userPath(a.advisorsFile)); err != nil {
			return err
		}
	}
	in.Commit = a.found.Commit(ctx, dir)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r, err := audit.Build(in)
	if err != nil {
		return err
	}
	if err := a.write(r); err != nil {
		return err
	}
	return a.gate.verdict(r.Covered)
}

// read judges the database or the migrations. An audit shows what a baseline would hide.
func (a *auditor) read(ctx context.Context) (audit.Input, error) {
	result, err := a.analyseWorkingTree(ctx, analysis.Options{NoBaseline: true})
	if err != nil {
		return audit.Input{}, err
	}
	unit, target, err := a.db.target(result)
	if err != nil {
		return audit.Input{}, err
	}
	in := audit.Input{Unit: unit, Schemas: a.schemas, Dir: a.start(), Time: time.Now()}
	if a.db.live || target.IsNamed() && !a.offline {
		attached, snapshot, err := target.Read(ctx, unit)
		if err != nil {
			return in, err
		}
		in.Unit, in.Server = attached, &snapshot.Server
		result.Units[slices.Index(result.Units, unit)] = attached
	} else if !unit.SchemaKnown() {
		return in, fmt.Errorf("%w, or name a database with --db-env", analysis.ErrNoMigrations)
	}
	in.Judged = lint.Judge(result)
	return in, nil
}

func (a *auditor) write(r *audit.Report) (err error) {
	if a.out.file == "" {
		a.out.file = auditFiles[a.out.format.value]
	}
	switch a.out.format.value {
	case "json":
		err = a.out.writeJSON(r)
	case "html":
		err = a.out.write(r.HTML)
	default:
		err = a.out.write(r.Markdown)
	}
	if err != nil || a.out.toStdout() {
		return err
	}
	for _, line := range append(r.Caveats(), fmt.Sprintf("Audited %s.", r.Origin()), fmt.Sprintf("Wrote %s: %s.", a.out.file, r.Totals())) {
		fmt.Fprintln(os.Stderr, report.Line(line))
	}
	return nil
}
