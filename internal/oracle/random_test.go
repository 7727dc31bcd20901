package oracle

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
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

var (
	histories = flag.Int("histories", 20, "how many random histories to try")
	shrinks   = flag.Bool("shrink", false, "make each failing history as short as it can be")
)

// certain lists the SQLSTATEs that follow from names and dependencies alone, so that replay must foresee them.
var certain = []string{
	"42P06", "42P07", "42701", "42710", "42723", // it exists already
	"3F000", "42P01", "42703", "42704", // it does not exist
	"2BP01", "42601", // others depend on it; the clause is illegal
}

// unchecked finds the steps whose missing names replay lets pass: the dashboard
// adds tables to publications, and bodies and strings are not searched for names.
var unchecked = regexp.MustCompile(`publication|return exists|nextval|exception when`)

func isCertain(step string, refusal *pgconn.PgError) bool {
	return slices.Contains(certain, refusal.Code) && !unchecked.MatchString(step)
}

func TestRandomHistories(t *testing.T) {
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if p := firstProblem(t, history(seed)); p != nil {
				p = shrink(t, p)
				t.Errorf("%s\nafter:\n%s;", p.text, strings.Join(p.steps, ";\n"))
			}
		})
	}
}

// A problem is a history on which replay and Postgres disagree.
type problem struct {
	steps []string
	text  string
}

// firstProblem runs steps, and forgets each one that Postgres refuses once replay has refused it too.
func firstProblem(t *testing.T, steps []string) *problem {
	conn := pgtest.Supabase(t).Connect(platform.Migrator)
	defer conn.Close(t.Context())
	var accepted []string
	var missed *problem
	for _, step := range steps {
		tried := append(slices.Clip(accepted), step)
		_, err := conn.Exec(t.Context(), step)
		pgtest.Exec(t, conn, "rollback; reset all")
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		if !refused {
			accepted = tried
		} else if isCertain(step, refusal) && missed == nil {
			if replayed := replaySteps(t, tried).Replay; len(replayed.Problems)+len(replayed.Gaps) == 0 {
				missed = &problem{tried, fmt.Sprintf("replay accepts what Postgres refuses: %s (%s)", refusal.Message, refusal.Code)}
			}
		}
	}
	replayed := replaySteps(t, accepted).Replay
	if len(replayed.Problems) > 0 {
		return &problem{accepted, "replay refuses what Postgres accepts: " + replayed.Problems[0].Reason}
	}
	snapshot, err := live.ReadConn(t.Context(), conn)
	if err != nil {
		t.Fatal(err)
	}
	if wrong, _ := differences(replayed.Catalog, snapshot.Catalog); len(wrong) > 0 {
		return &problem{accepted, wrong[0]}
	}
	return missed
}

// shrink drops the steps that the problem can do without. Each try takes a database, so it is done on request.
func shrink(t *testing.T, p *problem) *problem {
	for size := len(p.steps) / 2; size > 0 && *shrinks; size /= 2 {
		for end := len(p.steps); end >= size; end = min(end-size, len(p.steps)) {
			if smaller := firstProblem(t, slices.Delete(slices.Clone(p.steps), end-size, end)); smaller != nil && smaller.text == p.text {
				p = smaller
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
