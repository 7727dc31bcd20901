package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/matrix"
	"github.com/rlsvet/rlsvet/internal/project"
)

func diffCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [REV]",
		Short: "Say what a change did to access",
		Long: `Diff compares the files on disk with the last commit that HEAD shares with REV,
or with HEAD itself, and says who gained and who lost access.`,
		Example: "  rlsvet diff\n  rlsvet diff origin/main --format markdown",
		Args:    cobra.MaximumNArgs(1),
	}
	out := s.addOutput(cmd, "text", "markdown", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := s.diff(cmd.Context(), cmp.Or(strings.Join(args, ""), "HEAD"))
		if err != nil {
			return err
		}
		return out.show(d, func(w io.Writer) {
			if out.is("markdown") {
				d.Markdown(w)
			} else {
				d.Text(w, out.style())
			}
		})
	}
	return cmd
}

func (s *session) diff(ctx context.Context, rev string) (*matrix.Diff, error) {
	after, err := s.singleUnit(ctx, analysis.Options{SkipCode: true})
	if err != nil {
		return nil, err
	}
	base, err := s.found.MergeBase(ctx, rev)
	if err != nil {
		return nil, err
	}
	earlier, err := s.analyse(ctx, base, analysis.Options{SkipCode: true, Options: project.Options{Lenient: true}})
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", rev, err)
	}
	// The project is new if it had no migrations, and has moved if it had another folder.
	before, err := earlier.Single()
	if err != nil {
		before = nil
	}
	for _, unit := range earlier.Units {
		if unit.Project.Dir == after.Project.Dir {
			before = unit
		}
	}
	return matrix.Compare(before, after, rev, s.start()), nil
}
