package verify

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/scratch"
	"github.com/rlsvet/rlsvet/internal/verify/isolation"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// Rows are the rows that Run probes.
type Rows struct {
	Version int    `json:"version"`
	SQL     string `json:"sql"`
	// Unfilled lists the tables that got none.
	Unfilled []isolation.Untested `json:"unfilled"`
}

// Seed makes the rows, and returns the SQL that adds them to another database.
func Seed(ctx context.Context, unit *analysis.Unit, opts Options) (*Rows, error) {
	rows := &Rows{Version: 1, Unfilled: []isolation.Untested{}}
	return rows, withServer(ctx, unit, opts, func(s *session) error {
		return s.withRows(ctx, func(_ *scratch.Database, _ *pgx.Conn, world *synth.World) error {
			rows.SQL = "-- Written by rlsvet seed: two made-up tenants. Run it as the role that runs the migrations.\nbegin;\n" + world.Script() + "commit;\n"
			for _, t := range world.Tables {
				if t.Problem != "" {
					rows.Unfilled = append(rows.Unfilled, isolation.Untested{Object: t.Name.String(), Reason: t.Problem})
				}
			}
			return nil
		})
	})
}
