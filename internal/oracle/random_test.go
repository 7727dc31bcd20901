package oracle

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

var histories = flag.Int("histories", 12, "how many random histories to try")

// certain lists the SQLSTATEs that follow from names and dependencies alone, so that replay must foresee them.
var certain = []string{
	"42P06", "42P07", "42701", "42710", "42723", // it exists already
	"2BP01", // others depend on it
}

func TestRandomHistories(t *testing.T) {
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			steps := history(seed)
			problem := firstProblem(t, steps, false)
			if problem == nil {
				return
			}
			problem = shrink(t, firstProblem(t, steps, true))
			t.Errorf("%s\nafter:\n%s;", problem.text, strings.Join(problem.steps, ";\n"))
		})
	}
}

// A problem is a history whose last step replay and Postgres disagree on.
type problem struct {
	steps []string
	text  string
}

// firstProblem runs steps, and forgets those that Postgres refuses. It compares
// the catalogs at the end, or after every step.
func firstProblem(t *testing.T, steps []string, everyStep bool) (found *problem) {
	// A subtest would drop the database sooner, but shrinking needs only a few.
	conn := pgtest.Supabase(t).Connect(platform.Migrator)
	defer conn.Close(t.Context())
	var accepted []string
	for i, step := range steps {
		tried := append(slices.Clone(accepted), step)
		_, err := conn.Exec(t.Context(), step)
		pgtest.Exec(t, conn, "rollback", "reset all")
		unit := replaySteps(t, tried)
		refusals := unit.Replay.Problems
		if refusal, refused := errors.AsType[*pgconn.PgError](err); refused {
			if len(refusals) == 0 && slices.Contains(certain, refusal.Code) && len(unit.Catalog.Doubts) == 0 {
				return &problem{tried, fmt.Sprintf("replay accepts what Postgres refuses: %s (%s)", refusal.Message, refusal.Code)}
			}
			continue
		}
		if len(refusals) > 0 {
			return &problem{tried, "replay refuses what Postgres accepts: " + refusals[0].Reason}
		}
		if accepted = tried; everyStep && i >= len(prelude)-1 || i == len(steps)-1 {
			snapshot, err := live.ReadConn(t.Context(), conn)
			if err != nil {
				t.Fatal(err)
			}
			if wrong, _ := differences(unit.Catalog, snapshot.Catalog); len(wrong) > 0 {
				return &problem{tried, strings.Join(wrong, "\n")}
			}
		}
	}
	return nil
}

// shrink drops every step that the problem can do without.
func shrink(t *testing.T, p *problem) *problem {
	for size := len(p.steps) / 2; size > 0; size /= 2 {
		for end := len(p.steps) - 1; end >= size; end -= size {
			if smaller := firstProblem(t, slices.Delete(slices.Clone(p.steps), end-size, end), false); smaller != nil && smaller.text == p.text {
				p = smaller
				end = min(end, len(p.steps)-1+size)
			}
		}
	}
	return p
}

// replaySteps gives each step a migration of its own.
func replaySteps(t *testing.T, steps []string) *analysis.Unit {
	files := fstest.MapFS{}
	for i, step := range steps {
		files[fmt.Sprintf("supabase/migrations/%03d_step.sql", i)] = &fstest.MapFile{Data: []byte(step + ";")}
	}
	return analyse(t, files)[0]
}
