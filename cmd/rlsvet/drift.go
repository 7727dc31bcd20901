package main

import (
	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/drift"
)

func driftCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift",
		Short: "Show where a live database has left the migrations",
		Long: `Drift compares the live database with what the migrations build, by meaning
and not by text. A difference that leaves the database more open is an error.`,
		Example: `  rlsvet drift
  rlsvet drift --db-env DATABASE_URL --fail-on warning`,
		Args: noURLArgument,
	}
	db, out, gate := s.addDatabase(cmd), s.addOutput(cmd, reportFormats...), addGate(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := s.analyseWorkingTree(cmd.Context(), analysis.Options{SkipCode: true})
		if err != nil {
			return err
		}
		migrations, target, err := db.target(result)
		if err != nil {
			return err
		}
		if !migrations.SchemaKnown() {
			return analysis.ErrNoMigrations
		}
		database, snapshot, err := target.Read(cmd.Context(), migrations)
		if err != nil {
			return err
		}
		r := drift.Compare(migrations, database, snapshot)
		if err := out.writeReport(r, out.textOptions()); err != nil {
			return err
		}
		return gate.verdict(r)
	}
	return cmd
}
