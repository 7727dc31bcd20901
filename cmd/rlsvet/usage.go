package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/usage"
)

func usageCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage OBJECT",
		Short: "List where a table, a column or a function is defined and used",
		Example: `  rlsvet usage invoices
  rlsvet usage invoices.total
  rlsvet usage 'billing.close_month()'`,
		Args: cobra.ExactArgs(1),
	}
	db, out := s.addLive(cmd), s.addOutput(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		index, err := usageIndex(cmd, db)
		if err != nil {
			return err
		}
		object, err := index.Find(args[0])
		if err != nil {
			return err
		}
		document := struct {
			Version int `json:"version"`
			usage.Usage
		}{1, index.Usage(object)}
		return out.show(document, func(w io.Writer) { usage.WriteUsage(w, document.Usage, out.style()) })
	}
	return cmd
}

// usageIndex needs no migrations: the code alone shows what it uses.
func usageIndex(cmd *cobra.Command, db *database) (*usage.Index, error) {
	unit, err := db.singleUnit(cmd.Context(), analysis.Options{})
	if errors.Is(err, analysis.ErrNoMigrations) && len(unit.Sources) > 0 {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	return usage.New(unit, db.session.start()), nil
}
