package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/atomicfile"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/verify"
	"github.com/rlsvet/rlsvet/lint"
)

type verification struct {
	*session
	server            *scratchServer
	out               *output
	gate              *gate
	base, keep, pgtap string
}

func verifyCommand(s *session) *cobra.Command {
	v := &verification{session: s}
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Prove isolation on a scratch PostgreSQL",
		Long: `Verify applies the migrations to a throwaway PostgreSQL, fills it with two
tenants, and tries what each kind of caller should and should not be able to do.
It never uses the saved connection or DATABASE_URL.`,
		Example: `  rlsvet verify
  rlsvet verify --base origin/main --format junit --output verify.xml
  rlsvet verify --pgtap supabase/tests/isolation.sql`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return v.run(cmd.Context()) },
	}
	v.server, v.out, v.gate = addScratchServer(cmd), s.addOutput(cmd, slices.Concat(reportFormats, []string{"junit"})...), addGate(cmd)
	cmd.Flags().StringVar(&v.base, "base", "", "also check that the migrations since the merge base with `REV` keep old rows")
	cmd.Flags().StringVar(&v.keep, "keep", "", "save a psql script that replays the run in `DIR`")
	cmd.Flags().StringVar(&v.pgtap, "pgtap", "", "write the probes to `FILE`, as a test for supabase test db")
	return cmd
}

func (v *verification) run(ctx context.Context) error {
	opts := analysis.Options{SkipCode: true, NoBaseline: true}
	if v.base != "" {
		w, err := v.workspace()
		if err == nil {
			opts.Base, err = w.MergeBase(ctx, v.base)
		}
		if err != nil {
			return err
		}
	}
	analysed, err := v.analyseWorkingTree(ctx, opts)
	if err != nil {
		return err
	}
	unit, err := analysed.Single()
	if err != nil {
		return err
	}
	var result *verify.Result
	err = v.server.use(ctx, func(ctx context.Context, opts verify.Options) (err error) {
		opts.Static = slices.DeleteFunc(lint.Judge(analysed).Findings, func(f finding.Finding) bool { return f.Project != unit.Project.Dir })
		result, err = verify.Run(ctx, unit, opts)
		return err
	})
	if err == nil {
		err = v.print(result)
	}
	if err == nil && v.pgtap != "" {
		err = v.save(v.pgtap, result.PgTAP())
	}
	if err == nil && v.keep != "" {
		err = v.save(filepath.Join(v.keep, "replay.sql"), result.Replay())
	}
	if err != nil {
		return err
	}
	return v.gate.verdict(result.Report)
}

func (v *verification) print(result *verify.Result) error {
	switch v.out.format.value {
	case "text":
		return v.out.write(func(w io.Writer) error { return result.Text(w, v.out.textOptions()) })
	case "json":
		return v.out.writeJSON(result.Document(v.start()))
	case "junit":
		failOn, _ := finding.ParseSeverity(v.gate.failOn.value) // "never" is none
		return v.out.write(func(w io.Writer) error { return result.JUnit(w, v.start(), failOn) })
	}
	return v.out.writeReport(result.Report, v.out.textOptions())
}

// save writes a script, which quotes the migrations and so may hold their secrets.
func (v *verification) save(name, sql string) error {
	path := v.userPath(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, source.Cause(err))
	}
	return atomicfile.Write(path, []byte(secrets.Redact(sql)), 0o644)
}
