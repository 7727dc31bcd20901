package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/connection"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/report"
)

func pingCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ping",
		Short: "Test the connection to a live database",
		Example: `  rlsvet ping
  rlsvet ping --db-env DATABASE_URL`,
		Args: noURLArgument,
	}
	db, out := s.addDatabase(cmd), s.addOutput(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		server, err := db.ping(cmd.Context())
		if err != nil {
			return err
		}
		document := struct {
			Version int `json:"version"`
			live.Server
		}{1, server}
		return out.show(document, func(w io.Writer) { describeServer(w, server) })
	}
	return cmd
}

func (d *database) ping(ctx context.Context) (live.Server, error) {
	if d.env == "" {
		target, err := d.findTarget(ctx)
		if err != nil {
			return live.Server{}, err
		}
		return target.Ping(ctx)
	}
	// A variable needs no project, so this works in any folder.
	url, err := connection.URL(ctx, "", config.Live{Env: d.env})
	if err != nil {
		return live.Server{}, err
	}
	return live.Ping(ctx, url)
}

func describeServer(w io.Writer, s live.Server) {
	yesNo := map[bool]string{true: "yes", false: "no"}
	readOnly := yesNo[s.ReadOnly]
	if s.RoleCanWrite {
		readOnly += " (the transaction is; the user could write, and one with no rights would do)"
	}
	for _, line := range [][2]string{
		{"server", "PostgreSQL " + s.Version}, {"database", s.Database}, {"user", s.User},
		{"project ref", cmp.Or(s.ProjectRef, "none in the URL")}, {"read-only", readOnly}, {"TLS", yesNo[s.TLS]},
	} {
		fmt.Fprintf(w, "%-12s %s\n", line[0]+":", report.Line(line[1]))
	}
}
